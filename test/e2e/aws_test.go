package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/moto"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/tools"
)

// awsSite is a cluster of three hosts, whose machines and in-cluster resources the real providers manage.
type awsSite struct {
	*world
	aws *moto.Server
	// code is the root module, and values are its variables as HCL.
	code, values string
}

const awsRegion = "eu-west-1"

func newAWSSite(t *testing.T) *awsSite {
	w := newWorld(t, 3, lab.ClusterOptions{NoRancher: true, NoMachines: true})
	s := &awsSite{world: w, aws: moto.Start(t)}
	s.code = tools.AddKubeProvider(t, s.aws.PluginDir, s.aws.Provider(awsRegion)) + contents(t, "testdata/aws/main.tf")
	addresses := lists.Map(w.Hosts, func(h *lab.Host) string { return `"` + h.Address + `"` })
	s.values = fmt.Sprintf("nodes = 3\naddresses = [%s]\nkubeconfig = %q\n", strings.Join(addresses, ", "), w.Kubernetes.Kubeconfig)

	rc := w.WriteFile("terraformrc", fmt.Sprintf("provider_installation {\n  filesystem_mirror { path = %q }\n}\n", s.aws.PluginDir))
	path := []string{filepath.Dir(tools.Need(t, tools.Terraform)), filepath.Dir(tools.Need(t, tools.Terragrunt)), tools.Need(t, tools.Kubernetes134), os.Getenv("PATH")}
	w.Vars = append(w.Vars, "PATH="+strings.Join(path, ":"), "TF_CLI_CONFIG_FILE="+rc, "CHECKPOINT_DISABLE=1", "AWS_EC2_METADATA_DISABLED=true")
	w.Patience = 3 * operator.Patience // the provider sleeps between its calls
	return s
}

func (s *awsSite) exec(tool tools.Tool, args ...string) string {
	s.T.Helper()
	return s.Spawn(exec.Command(tools.Need(s.T, tool), args...)).Wait().Exits(0).Stdout
}

func (s *awsSite) edit(name, old, with string) {
	s.T.Helper()
	text := contents(s.T.(*testing.T), filepath.Join(s.Dir, name))
	require.Contains(s.T, text, old)
	s.WriteFile(name, strings.Replace(text, old, with, 1))
}

// assertLeft checks all that moto lists, beside what is not the cluster's.
func (s *awsSite) assertLeft(names ...string) {
	s.T.Helper()
	bystanders := []string{"bastion", "bastion.example.com.", "example.com.", "office-subnet", "office-vpc"}
	require.ElementsMatch(s.T, slices.Concat(bystanders, names), s.aws.Named(awsRegion))
}

func (s *awsSite) configMaps() map[string]string {
	list, err := s.Kubernetes.Client.CoreV1().ConfigMaps("default").List(s.T.Context(), metav1.ListOptions{})
	require.NoError(s.T, err)
	found := map[string]string{}
	for _, m := range list.Items {
		if m.Name != "kube-root-ca.crt" {
			found[m.Name] = m.Data["nodes"]
		}
	}
	return found
}

// liveItsLife takes the applied folder "infra" from a first spec to its teardown. The file holds its variables.
func (s *awsSite) liveItsLife(valuesFile string) {
	node := func(n int) []string {
		return []string{fmt.Sprint("node", n), fmt.Sprintf("node%d.example.com.", n), fmt.Sprintf("volume%d (attached)", n)}
	}
	network := []string{"vpc", "subnet"}
	bystander := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "bystander"}}
	_, err := s.Kubernetes.Client.CoreV1().ConfigMaps("default").Create(s.T.Context(), bystander, metav1.CreateOptions{})
	require.NoError(s.T, err)
	s.assertLeft(slices.Concat(network, node(1), node(2), node(3))...)

	draft := s.Run("init", "--from", "infra", "--name", lab.ClusterName).Exits(0)
	s.assertLeft(slices.Concat(network, node(1), node(2), node(3))...)
	require.Contains(s.T, draft.Stdout, "# - aws_instance.bastion")
	s.Write("sundown.yaml", regexp.MustCompile(`(?m)^( *kubeconfig:).*$`).ReplaceAllString(draft.Stdout, "$1 "+s.Kubernetes.Kubeconfig)+
		fmt.Sprintf("ssh: {user: rke, keyFile: %s, knownHosts: %s}\n", s.KeyFile, s.KnownHosts))
	s.edit("sundown.yaml", "# - aws_instance.node", "- aws_instance.node")

	s.Run("remove-node", "node3", "--yes").Exits(0)
	s.assertLeft(slices.Concat(network, node(1), node(2), []string{"volume3"})...)
	assert.Equal(s.T, []string{"node1", "node2"}, s.Kubernetes.Nodes())
	s.assertPurged(s.Hosts[2])
	assert.Contains(s.T, s.configMaps(), "shop")

	s.edit(valuesFile, "nodes = 3", "nodes = 1")
	s.Run("apply", "--yes").Exits(0)
	s.assertLeft(slices.Concat(network, node(1))...)
	assert.Equal(s.T, []string{"node1"}, s.Kubernetes.Nodes())
	s.assertPurged(s.Hosts[1])
	assert.Equal(s.T, map[string]string{"bystander": "", "shop": s.Hosts[0].Address}, s.configMaps())

	s.edit("sundown.yaml", "- aws_instance.node", "[aws_instance.node, aws_vpc.cluster, aws_subnet.nodes, aws_ebs_volume.data, "+
		"aws_volume_attachment.node, aws_route53_record.node, kubernetes_config_map_v1.shop, terraform_data.catalogue]")
	report := s.Run("destroy", "--yes", "--json").Exits(0).Report()
	s.assertLeft()
	s.assertPurged()
	assert.Equal(s.T, map[string]string{"bystander": ""}, s.configMaps())
	assert.Equal(s.T, "2 destroyed", stepOf(report, spec.StepRelease, "").Detail)
	assert.Equal(s.T, "6 destroyed", stepOf(report, spec.StepDestroy, "").Detail)
}

func TestAClusterOnAWSLosesExactlyWhatEachCommandSays(t *testing.T) {
	s := newAWSSite(t)
	s.WriteFile("infra/main.tf", s.code)
	s.WriteFile("infra/terraform.tfvars", s.values)
	s.exec(tools.Terraform, "-chdir=infra", "init")
	s.exec(tools.Terraform, "-chdir=infra", "apply", "-auto-approve", "-parallelism=30")

	s.liveItsLife("infra/terraform.tfvars")
}

const rootWithS3 = `
remote_state {
  backend  = "s3"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config = {
    bucket                      = "states"
    key                         = "${path_relative_to_include()}/terraform.tfstate"
    region                      = "us-east-1"
    endpoints                   = { s3 = %[1]q, sts = %[1]q, iam = %[1]q, dynamodb = %[1]q }
    access_key                  = "testing"
    secret_key                  = "testing"
    use_path_style              = true
    use_lockfile                = true
    skip_credentials_validation = true
    skip_metadata_api_check     = true
    skip_requesting_account_id  = true
  }
}
terraform_binary = "terraform"
`

func TestAClusterOnAWSLosesTheSameThroughATerragruntUnit(t *testing.T) {
	s := newAWSSite(t)
	s.aws.CreateBucket("states")
	s.WriteFile("root.hcl", fmt.Sprintf(rootWithS3, s.aws.URL))
	s.WriteFile("modules/cluster/main.tf", s.code)
	s.WriteFile("infra/terragrunt.hcl", `include "root" { path = find_in_parent_folders("root.hcl") }
terraform { source = "../modules/cluster" }
inputs = {
`+s.values+"}\n")
	s.exec(tools.Terragrunt, "run", "--working-dir", "infra", "--", "apply", "-auto-approve", "-parallelism=30")
	require.NoError(t, os.RemoveAll(filepath.Join(s.Dir, "infra/.terragrunt-cache"))) // as in a fresh checkout

	s.liveItsLife("infra/terragrunt.hcl")

	assert.Equal(t, []string{"infra/terraform.tfstate"}, s.aws.Objects("states"), "no lock is left")
	assert.Equal(t, []string{"aws_instance.bastion", "aws_route53_record.bastion", "aws_route53_zone.site", "aws_subnet.office", "aws_vpc.office"},
		strings.Fields(s.exec(tools.Terragrunt, "run", "--working-dir", "infra", "--", "state", "list")))
}
