package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/eks"
	"github.com/sundown/sundown/test/lab/moto"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/tools"
)

// eksTF installs the controllers itself, so destroying what is in the cluster first would leave nothing to release the rest.
// The provider aws.store stands for that of a service in the cluster, which is reached through the shop's load balancer.
const eksTF = `
provider "kubernetes" { config_path = "kubeconfig" }

resource "aws_vpc" "main" { cidr_block = "198.51.100.0/24" }

resource "aws_subnet" "private" {
  vpc_id     = aws_vpc.main.id
  cidr_block = "198.51.100.128/26"
}

resource "aws_subnet" "public" {
  count             = 2
  vpc_id            = aws_vpc.main.id
  cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 2, count.index)
  availability_zone = ["eu-west-1a", "eu-west-1b"][count.index]
  tags              = { "kubernetes.io/role/elb" = 1 }
  timeouts { delete = "5s" }
}

resource "aws_eks_cluster" "this" {
  name     = "shop"
  role_arn = "arn:aws:iam::123456789012:role/cluster"
  vpc_config { subnet_ids = [aws_subnet.private.id] }
  bootstrap_self_managed_addons = false
}

resource "aws_eks_node_group" "main" {
  cluster_name    = aws_eks_cluster.this.name
  node_group_name = "main"
  node_role_arn   = "arn:aws:iam::123456789012:role/node"
  subnet_ids      = [aws_subnet.private.id]
  scaling_config {
    desired_size = 1
    min_size     = 1
    max_size     = 1
  }
}

resource "kubernetes_pod_v1" "controller" {
  for_each   = toset(["aws-load-balancer-controller", "karpenter", "csi-provisioner"])
  depends_on = [aws_eks_node_group.main]
  metadata {
    name      = each.key
    namespace = "kube-system"
    labels    = { "app.kubernetes.io/name" = each.key }
  }
  spec {
    node_selector = { "eks.amazonaws.com/nodegroup" = "main" }
    container {
      name  = "controller"
      image = "registry.example.com/${each.key}"
    }
  }
}

resource "kubernetes_service_v1" "store" {
  depends_on = [aws_eks_node_group.main]
  metadata { name = "store" }
  spec {
    port { port = 443 }
  }
}

resource "aws_eip" "in_store" {
  provider   = aws.store
  depends_on = [kubernetes_service_v1.store]
  provisioner "local-exec" {
    when    = destroy
    command = "kubectl --kubeconfig kubeconfig get ingress web"
  }
}
`

// eksWorld is a cluster whose nodes are no hosts, with its Terraform folder as the shell's.
type eksWorld struct {
	*eks.Cluster
	*operator.Shell
	aws *moto.Server
}

func newEKSWorld(t *testing.T) *eksWorld {
	t.Parallel()
	l := lab.New(t)
	k, aws := l.Kubernetes(nil, lab.KubernetesOptions{}), moto.Start(t)
	w := &eksWorld{aws: aws, Cluster: eks.Start(t, k, aws, awsRegion, "main"), Shell: operator.NewShell(t, filepath.Join(l.Dir, "infra"),
		"CHECKPOINT_DISABLE=1", "AWS_EC2_METADATA_DISABLED=true", "PATH="+filepath.Dir(tools.Need(t, tools.Terraform))+":"+tools.Need(t, tools.Kubernetes134)+":"+os.Getenv("PATH"))}
	t.Cleanup(func() { w.AssertNoSecrets(l.Secrets()) })

	// As in the kubeconfig of `aws eks update-kubeconfig`, a plugin gives the token.
	credential := l.WriteFile("credential", `{"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": {"token": "`+k.Config.BearerToken+`"}}`)
	config, err := clientcmd.LoadFromFile(k.Kubeconfig)
	require.NoError(t, err)
	config.AuthInfos["admin"] = &api.AuthInfo{Exec: &api.ExecConfig{APIVersion: "client.authentication.k8s.io/v1beta1", Command: "cat", Args: []string{credential}}}
	require.NoError(t, clientcmd.WriteToFile(*config, filepath.Join(w.Home, "kubeconfig")))

	providers := aws.WithEKS(awsRegion, k.CA.PEM).Provider(awsRegion)
	_, settings, _ := strings.Cut(providers, `provider "aws" {`)
	w.Write("store.tf", "provider \"aws\" {\n  alias = \"store\""+settings)
	w.Write("providers.tf", tools.AddKubeProvider(t, aws.PluginDir, providers))
	w.Write("main.tf", eksTF)
	w.terraform("init", "-plugin-dir="+aws.PluginDir).Exits(0)
	return w
}

func (w *eksWorld) terraform(args ...string) operator.Result {
	return w.Spawn(exec.Command(tools.Need(w.T, tools.Terraform), append(args, "-no-color")...)).Wait()
}

// inAWS lists what moto has of each kind that the cluster has.
func (w *eksWorld) inAWS() []string {
	all := append(w.aws.Instances(awsRegion), w.aws.EKSClusters(awsRegion)...)
	for _, b := range w.aws.LoadBalancers(awsRegion) {
		all = append(all, b.Name)
	}
	for _, kind := range []string{"Vpcs", "Subnets", "Addresses"} {
		all = append(all, networkID.FindAllString(string(w.aws.Query(awsRegion, "ec2", "Action=Describe"+kind)), -1)...)
	}
	return append(all, networkID.FindAllString(string(w.aws.Query(awsRegion, "ec2", "Action=DescribeVolumes&Filter.1.Name=status&Filter.1.Value.1=available")), -1)...)
}

var networkID = regexp.MustCompile(`\b(vpc|subnet|eipalloc|vol)-[0-9a-f]{8,}`)

// deployShop runs an application for which the controllers make a machine and a load balancer, and its database with a disk.
func (w *eksWorld) deployShop() {
	ctx, create, labels := w.T.Context(), metav1.CreateOptions{}, map[string]string{"app": "web"}
	w.AddNodePool("default")
	_, err := w.Client.AppsV1().Deployments("default").Create(ctx, &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{NodeSelector: map[string]string{"karpenter.sh/nodepool": "default"}, Containers: []corev1.Container{{Name: "web", Image: "web"}}},
		}},
	}, create)
	require.NoError(w.T, err)
	_, err = w.Client.NetworkingV1().Ingresses("default").Create(ctx, &networkingv1.Ingress{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec:       networkingv1.IngressSpec{IngressClassName: new("alb"), Rules: []networkingv1.IngressRule{{Host: "shop.example.com"}}},
	}, create)
	require.NoError(w.T, err)
	w.Disk("default", "db")
	db := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "db"}, Spec: corev1.PodSpec{NodeName: w.Nodes()[0], Containers: []corev1.Container{{Name: "db", Image: "db"}}}}
	lab.Mounting("db")(db)
	_, err = w.Client.CoreV1().Pods("default").Create(ctx, db, create)
	require.NoError(w.T, err)
	operator.Eventually(w.T, "the shop's machine and load balancer", func() bool {
		return len(w.Pods("default")) == 2 && len(w.aws.LoadBalancers(awsRegion)) == 2
	})
}

func TestASweepTakesAnEKSClusterWithoutSSH(t *testing.T) {
	w := newEKSWorld(t)
	theirs := networkID.FindString(strings.SplitN(string(w.aws.Query(awsRegion, "ec2", "Action=DescribeSubnets")), "<subnetId>", 2)[1])
	w.aws.ELB(awsRegion, "Action=CreateLoadBalancer&Name=bystander&Subnets.member.1="+theirs)
	w.aws.Query(awsRegion, "ec2", "Action=RunInstances&ImageId=ami-12345678&MinCount=1&MaxCount=1&SubnetId="+theirs)
	w.Disk("office", "ledger")
	_, err := w.Client.CoreV1().PersistentVolumes().Patch(t.Context(), "pv-ledger", types.MergePatchType,
		[]byte(`{"spec": {"persistentVolumeReclaimPolicy": "Retain"}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	bystanders := w.inAWS()
	w.terraform("apply", "-auto-approve").Exits(0)
	w.deployShop()
	assert.Contains(t, w.terraform("destroy", "-auto-approve", "-target=aws_subnet.public[1]").Exits(1).Stderr, "DependencyViolation")

	draft := w.Run("init", "--from", ".").Exits(0).Stdout
	s, err := spec.Parse([]byte(draft), "", w.Home)
	require.NoError(t, err, draft)
	assert.Equal(t, []string{"aws_eks_cluster.this", "aws_eks_node_group.main", "kubernetes_pod_v1.controller", "kubernetes_service_v1.store"}, s.Terraform.Targets)
	s.Terraform.Targets, s.Terraform.All, s.Expires = nil, true, spec.Time(time.Now())
	s.Terraform.Keep, s.Drain.DeleteVolumes = nil, true

	team := operator.NewTeam(w.Shell, filepath.Join(w.Home, "specs"))
	team.Put("shop", s)
	team.Worker()
	require.Equal(t, map[string]spec.Verdict{"shop": spec.VerdictStarted}, verdicts(team.Run("sweep", "--execute", "--json")))
	report := returned(team.Temporal("workflow", "result", "-w", "sundown/shop", "-o", "json"))

	assert.ElementsMatch(t, bystanders, w.inAWS())
	assert.Empty(t, w.terraform("state", "list").Exits(0).Stdout)
	assert.Equal(t, "Ingress default/web", report.Outside.LoadBalancers.Removed[0].Name)
	for step, destroyed := range map[spec.Step]string{spec.StepServices: "1", spec.StepRelease: "1", spec.StepStorage: "3", spec.StepDestroy: "6"} {
		assert.Equal(t, destroyed+" destroyed", stepOf(report, step, "").Detail, step)
	}
	assert.Equal(t, 1, report.Outside.Machines.RemovedTotal)
	for i, by := range []string{"Terraform destroys", "Karpenter terminates"} {
		assert.Equal(t, "not examined: all that it holds goes with the machine, which "+by, report.Nodes[i].Lost[0].Reason)
	}

	w.StopAPIServer()
	assert.Contains(t, team.Run("destroy", "--yes", "--cluster", "shop").Exits(0).Stdout, "nothing is left of shop")
}
