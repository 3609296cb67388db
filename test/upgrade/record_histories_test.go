package upgrade_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/fakerancher"
	"github.com/sundown/sundown/test/lab/fakerke"
	"github.com/sundown/sundown/test/lab/moto"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/tools"
	"github.com/sundown/sundown/workflows"
)

// unready fails on each node until /tmp/ready is there.
var unready = spec.Hook{Name: "leave", Before: spec.BeforePurge, Run: "test -e /tmp/ready"}

// teardown takes a whole cluster through every phase, and every turn that a run can take.
func (r *recorder) teardown(t *testing.T) {
	c := lab.New(t).Cluster(2, lab.ClusterOptions{})
	c.Kubernetes.Balancer("shop", "web", "203.0.113.7")
	c.Kubernetes.Volume("shop", "db")
	c.Kubernetes.Pod("shop", "web", c.Hosts[1])
	c.Kubernetes.Karpenter().AddNodePool("default")
	c.EditSpec(func(s *spec.Spec) { s.Hooks, s.Drain.DeleteVolumes = []spec.Hook{unready}, true })
	m := r.newTeam(t, c.Lab, c.Env)

	m.Run("preflight").Exits(0)
	m.Run("plan").Exits(0)
	m.Run("destroy", "--yes", "--expect", "another").Exits(3)
	declined := askedToApprove(m.Shell)
	declined.TypeLine("no")
	declined.Wait().Exits(5)

	askedToApprove(m.Shell).Kill()
	m.saveInFlight(spec.StatusWaiting)
	approve := m.Start("approve", lab.ClusterName, "--yes")
	approve.Until("the balancer's release", func() bool { return c.Kubernetes.ReleaseBalancer("shop", "web") })
	approve.Until("the volume's deletion", func() bool { return c.Kubernetes.ReclaimVolume("shop", "db") })
	approve.Wait().Exits(4)
	m.saveInFlight(spec.StatusBlocked)

	c.Hosts[0].Run("touch /tmp/ready")
	c.EditSpec(func(s *spec.Spec) { s.Terraform.Workspace = "default" }) // another name for the same state
	m.Run("destroy", "--yes").Exits(4)
	m.update(workflows.UpdateSkip, `{"skip": ["leave:node2"]}`)
	m.saveEnded(5)
}

// inClusterTF has a resource for each part of the release. The AWS provider stands for that of a service in the cluster.
const inClusterTF = `
provider "kubernetes" { config_path = %q }
resource "kubernetes_service_v1" "store" {
  metadata {
    name      = "store"
    namespace = "shop"
  }
  spec {
    port { port = 443 }
  }
}
resource "aws_eip" "in_store" { depends_on = [kubernetes_service_v1.store] }
resource "kubernetes_config_map_v1" "driver" {
  metadata {
    name      = "settings"
    namespace = "openebs"
  }
}
`

// controllers is a teardown whose release is in three parts, around Karpenter and a storage driver.
func (r *recorder) controllers(t *testing.T) {
	c, aws := lab.New(t).Cluster(1, lab.ClusterOptions{NoRancher: true}), moto.Start(t)
	c.Kubernetes.Volume("shop", "db")
	c.Kubernetes.Pod("openebs", "driver", c.Hosts[0])
	c.Kubernetes.Karpenter().AddNodePool("default")
	config := tools.AddKubeProvider(t, aws.PluginDir, aws.Provider("eu-west-1")) + fmt.Sprintf(inClusterTF, c.Kubernetes.Kubeconfig)
	require.NoError(t, os.WriteFile(filepath.Join(c.Machines.Dir, "in_cluster.tf"), []byte(config), 0o600))
	c.Machines.Run("init", "-plugin-dir="+aws.PluginDir)
	c.Machines.Run("apply", "-auto-approve")
	c.EditSpec(func(s *spec.Spec) { s.Terraform.Targets, s.Terraform.All, s.Drain.DeleteVolumes = nil, true, true })
	m := r.newTeam(t, c.Lab, append(c.Env, "AWS_EC2_METADATA_DISABLED=true"))
	m.Patience = 3 * operator.Patience // the provider sleeps between its calls

	destroy := m.Start("destroy", "--yes", "--json")
	destroy.Until("the volume's deletion", func() bool { return c.Kubernetes.ReclaimVolume("shop", "db") })
	taken := lists.Map(destroy.Wait().Exits(0).Report().Steps, func(s spec.StepReport) spec.Step { return s.Step })
	require.Subset(t, taken, []spec.Step{spec.StepServices, spec.StepRelease, spec.StepStorage})
	m.saveEnded(1)
}

// signed is a teardown that waits for a signature, and takes a backup that it first fails to find.
func (r *recorder) signed(t *testing.T) {
	c := lab.New(t).Cluster(1, lab.ClusterOptions{})
	signers := c.WriteFile("allowed_signers", "on-call "+c.PublicKey)
	c.EditSpec(func(s *spec.Spec) {
		s.Approval, s.Rescue = &spec.Signatures{Signers: signers}, &spec.Rescue{Dir: "backups"}
		s.Hooks = []spec.Hook{{Name: "snapshot", Before: spec.BeforeStart, Role: spec.RoleEtcd, Once: true, Run: "true"}}
	})
	m := r.newTeam(t, c.Lab, c.Env)

	m.Run("destroy", "--detach", "--reason", "the project has ended").Exits(0)
	m.saveInFlight(spec.StatusWaiting)
	m.Run("approve", lab.ClusterName, "--yes", "--identity", c.KeyFile).Exits(4)
	m.saveInFlight(spec.StatusBlocked)
	c.Hosts[0].Run("mkdir -p /opt/rke/etcd-snapshots && echo data >/opt/rke/etcd-snapshots/final.db")
	m.Run("destroy", "--yes").Exits(0)
	m.saveEnded(1)
}

// retirement takes one node away with remove-node, and another with apply.
func (r *recorder) retirement(t *testing.T) {
	machines := func(nodes ...int) (config string) {
		for _, n := range nodes {
			config += fmt.Sprintf("resource \"terraform_data\" \"node%d\" { input = var.hosts[%d] }\n", n, n-1)
		}
		return config
	}
	c := lab.New(t).Cluster(3, lab.ClusterOptions{NoRancher: true, MachinesOptions: lab.MachinesOptions{Config: machines(1, 2, 3)}})
	c.Kubernetes.Etcd(c.Hosts[:2]...)
	c.Kubernetes.Pod("shop", "db", c.Hosts[1])
	c.Kubernetes.Budget("shop", "db", 1)
	c.EditSpec(func(s *spec.Spec) { s.Nodes, s.Drain.Timeout = nil, spec.Duration(time.Second) })
	m := r.newTeam(t, c.Lab, c.Env)

	m.Run("remove-node", "node9", "--yes").Exits(3)
	m.Run("remove-node", "node2", "--yes").Exits(4)
	m.saveInFlight(spec.StatusBlocked)
	m.Run("cancel", lab.ClusterName).Exits(0)

	require.NoError(t, c.Kubernetes.Client.PolicyV1().PodDisruptionBudgets("shop").Delete(t.Context(), "db", metav1.DeleteOptions{}))
	c.EditSpec(func(s *spec.Spec) { s.Drain.Timeout = 0 })
	m.Run("remove-node", "node2", "--yes").Exits(0)
	c.Machines.Configure(machines(1))
	m.Run("apply", "--yes").Exits(0)
	m.saveEnded(4)
}

// rkeCluster has one node on a new machine, with that user.
const rkeCluster = `
resource "terraform_data" "vm" { input = var.hosts[0] }
resource "rke_cluster" "staging" {
  nodes {
    address = terraform_data.vm.output.address
    user    = %q
  }
}`

// gate makes a cluster with apply, whose plan changes after its approval.
func (r *recorder) gate(t *testing.T) {
	l := lab.New(t)
	hosts := l.Hosts(1)
	machines, plugins := l.Machines(hosts, lab.MachinesOptions{Config: "\n"}), filepath.Join(l.Dir, "plugins")
	logIn := func(user string) { machines.Configure(fakerke.Requirement + fmt.Sprintf(rkeCluster, user)) }
	logIn("nodocker")
	require.NoError(t, fakerke.Install(plugins))
	machines.Run("init", "-plugin-dir="+plugins)
	m := r.newTeam(t, l, []string{"PATH=" + filepath.Dir(machines.Binary) + ":" + os.Getenv("PATH")})
	s := spec.Spec{Name: lab.ClusterName, SSH: login(l), Terraform: &spec.Terraform{Dir: machines.Dir}}
	m.Put(s.Name, s)

	m.Run("apply", "--cluster", s.Name, "--yes").Exits(4)
	m.saveInFlight(spec.StatusBlocked)
	logIn("rke")
	m.Run("apply", "--cluster", s.Name, "--yes").Exits(4)
	m.saveInFlight(spec.StatusWaiting)
	m.Run("approve", s.Name, "--yes").Exits(0)

	s.NodesFrom = l.WriteFile("cluster.yml", fmt.Sprintf("nodes: [{address: %s, user: nodocker, role: [worker]}]", hosts[0].Address))
	s.Protect = true
	m.Put(s.Name, s)
	m.Run("apply", "--cluster", s.Name, "--yes").Exits(3)
	s.Terraform = nil
	m.Put(s.Name, s)
	m.Run("preflight", "--cluster", s.Name).Exits(3)
	m.saveEnded(3)
}

func login(l *lab.Lab) spec.SSH {
	return spec.SSH{User: "rke", KeyFile: l.KeyFile, KnownHosts: l.KnownHosts}
}

// sweep has a schedule make two passes over clusters of every kind, a third that a broken spec holds back, and a fourth that fails.
func (r *recorder) sweep(t *testing.T) {
	c := lab.New(t).Cluster(1, lab.ClusterOptions{NoMachines: true})
	expiringIn := func(d time.Duration) map[string]string {
		return map[string]string{"sundown/expires": time.Now().Add(d).Format(time.RFC3339)}
	}
	var other fakerancher.Spec
	c.Rancher.Cluster.Update(func(s *fakerancher.Spec) {
		s.Created, s.Annotations = time.Now().AddDate(0, 0, -7), expiringIn(-time.Hour)
		other = *s
	})
	other.Nodes, other.API, other.AgentConnected = nil, nil, nil
	for name, in := range map[string]time.Duration{"unreachable": -2 * time.Hour, "soon": time.Hour} {
		other.Name, other.Annotations = name, expiringIn(in)
		c.Rancher.AddCluster(other)
	}
	m := r.newTeam(t, c.Lab, c.Env)
	m.Put("_template", spec.Spec{Name: "template", Rancher: c.Spec.Rancher, SSH: c.Spec.SSH})

	m.Run("schedule", "create", "--sweep", "--every", "0 3 1 1 * UTC", "--yes").Exits(0)
	pass := func() {
		m.Temporal("schedule", "trigger", "-s", "sundown/sweep", "--overlap-policy", "BufferAll").Exits(0)
	}
	pass()
	m.ended(4) // the rehearsal, the pass, and its two teardowns
	pass()
	m.ended(6)
	m.Write("specs/broken.yaml", "protekt: true")
	pass()
	m.ended(7)
	require.NoError(t, os.RemoveAll(m.Specs))
	pass()
	m.saveEnded(8)
}

// long has a run under another id, one that is cancelled in mid-purge, and one that continues as new.
func (r *recorder) long(t *testing.T) {
	l := lab.New(t)
	host := l.Host()
	host.LeftoverPod("web")
	socket, held := holdRemovals(t, host)
	m := r.newTeam(t, l, nil, "--dynamic-config-value", "limit.historyCount.suggestContinueAsNew=60")
	s := spec.Spec{Name: lab.ClusterName, SSH: login(l), Nodes: []spec.Node{{Address: host.Address, DockerSocket: socket}}}
	m.Put(s.Name, s)
	request := spec.Request{Cluster: s.Name, Yes: true}

	require.Error(t, m.start("mistaken", spec.Request{}).Get(t.Context(), nil))
	parent := m.start("by-a-program", request)
	operator.Eventually(t, "the purge", held)
	m.saveInFlight(spec.StatusRunning)
	require.NoError(t, m.start("by-another", request).Get(t.Context(), nil))
	require.NoError(t, m.client.CancelWorkflow(t.Context(), parent.GetID(), ""))
	require.NoError(t, parent.Get(t.Context(), nil))

	s.Nodes[0].DockerSocket, s.Hooks = "", []spec.Hook{unready}
	m.Put(s.Name, s)
	m.start("by-a-program", spec.Request{Cluster: s.Name})
	m.await(spec.StatusWaiting)
	m.outgrow(spec.StatusWaiting)
	m.update(workflows.UpdateApprove, "{}")
	m.await(spec.StatusBlocked)
	m.outgrow(spec.StatusBlocked)
	host.Run("touch /tmp/ready")
	m.update(workflows.UpdateRetry, "{}")
	m.saveEnded(8)
}

// outgrow retries the cluster's run until it has continued as new, and saves the new one in flight.
func (m *team) outgrow(status spec.Status) {
	current := func() string { return m.client.GetWorkflow(m.t.Context(), runID, "").GetRunID() }
	first := current()
	operator.Eventually(m.t, "a new run", func() bool {
		m.update(workflows.UpdateRetry, "{}")
		m.await(status)
		return current() != first
	})
	m.saveInFlight(status)
}

// throttled is a run whose notification is postponed.
func (r *recorder) throttled(t *testing.T) {
	m := r.newTeam(t, lab.New(t), nil)
	m.Put(lab.ClusterName, spec.Spec{Name: lab.ClusterName, Protect: true, Nodes: []spec.Node{{Address: "127.0.0.1"}}})
	m.busy.Store(true)
	m.Run("destroy", "--cluster", lab.ClusterName, "--yes").Exits(3)
	m.saveEnded(2)
}
