package chaos_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/fakerancher"
)

// A scenario is a command, and the world in which it is given.
type scenario struct {
	name string
	// command is followed by the flags that name the spec, unless it is whole.
	command []string
	whole   bool
	// base is set for a scenario that is there only for the activities that its base does not call.
	base *scenario
	// prepare changes the world and the spec before they are used, and prelude runs the commands that come first.
	prepare, prelude func(*run)
	// lasting scenarios need a server that outlives the command, which is done when their run is.
	lasting bool
}

var scenarios = []*scenario{teardown, bareMetal, removeNode, apply, sweep, preflight, resume, renamedWorkspace, again, cancel, karpenter, signed, rescue, storage, services}

var teardown = &scenario{name: "teardown", command: []string{"destroy", "--yes"}}

// bareMetal is a teardown without Terraform, which takes two thirds of the others' time.
var bareMetal = &scenario{name: "bare-metal", command: teardown.command, prepare: func(r *run) { r.spec.Terraform = nil }}

var preflight = &scenario{name: "preflight", command: []string{"preflight"}, prepare: func(r *run) {
	config := "nodes:\n"
	for _, n := range r.spec.Nodes {
		config += fmt.Sprintf("  - {address: %s, user: rke, docker_socket: %s}\n", n.Address, n.DockerSocket)
	}
	r.shell.Write("cluster.yml", config)
	r.spec.Nodes, r.spec.NodesFrom = nil, filepath.Join(r.shell.Home, "cluster.yml")
}}

// removeNode leaves Rancher out of the spec, so that it is Sundown that takes the member out of etcd.
var removeNode = &scenario{name: "remove-node", command: []string{"remove-node", "node2", "--yes"}, prepare: func(r *run) {
	r.etcd = r.Kubernetes.Etcd(r.Hosts...)
	r.shell.Write("kubeconfig", fmt.Sprintf(`current-context: lab
contexts: [{name: lab, context: {cluster: lab, user: lab}}]
clusters: [{name: lab, cluster: {server: "%s/k8s/clusters/%s", certificate-authority: %q}}]
users: [{name: lab, user: {token: %q}}]
`, r.Rancher.URL, r.Rancher.Cluster.ID, r.Rancher.CAFile, r.Rancher.Token))
	r.spec.Rancher, r.spec.Kubernetes = nil, &spec.Kubernetes{Kubeconfig: filepath.Join(r.shell.Home, "kubeconfig")}
}}

// apply retires one machine, creates another, which is no node and is never dialled, and then the rest.
var apply = &scenario{name: "apply", command: []string{"apply", "--yes"}, prepare: func(r *run) {
	r.configure(map[string]string{"node1": r.Hosts[0].Address, "spare": "192.0.2.50"}, "dns", "monitor")
}}

// sweep takes the cluster, and warns of its neighbour.
var sweep = &scenario{name: "sweep", command: []string{"sweep", "--execute"}, whole: true, base: bareMetal, lasting: true, prepare: func(r *run) {
	bareMetal.prepare(r)
	r.Rancher.Cluster.Update(func(s *fakerancher.Spec) { s.Created = time.Now().AddDate(0, 0, -7) })
	r.spec.Expires = spec.Time(time.Now().Add(-time.Hour))
	r.writeSpec(spec.Spec{Name: "neighbour", Rancher: r.spec.Rancher, Expires: spec.Time(time.Now().Add(time.Hour))})
}}

var resume = &scenario{name: "resume", command: teardown.command, base: bareMetal, prepare: bareMetal.prepare, prelude: func(r *run) {
	r.cloud.setRefuseHooks(true)
	require.Contains(r.t, r.give(teardown).Exits(exitBlocked).Problems(), "node1 hook-failed")
	r.cloud.setRefuseHooks(false)
}}

// renamedWorkspace resumes with another spelling of the same state, which has to be identified.
var renamedWorkspace = &scenario{name: "renamed-workspace", command: teardown.command, base: teardown, prelude: func(r *run) {
	resume.prelude(r)
	r.spec.Terraform.Workspace = "default"
	r.writeSpec(r.spec)
}}

// again names a cluster that is gone and none of its hosts, so that the only evidence is the earlier run.
var again = &scenario{name: "again", command: teardown.command, base: bareMetal, prepare: bareMetal.prepare, prelude: func(r *run) {
	r.give(teardown).Exits(0)
	r.writeSpec(spec.Spec{Name: r.spec.Name, Rancher: r.spec.Rancher})
}}

// karpenter has a NodePool that has launched nothing, since no Karpenter runs here to terminate a machine.
var karpenter = &scenario{name: "karpenter", command: teardown.command, base: bareMetal, prepare: func(r *run) {
	bareMetal.prepare(r)
	r.addNodePool()
}}

func (r *run) addNodePool() {
	r.karpenter.AddNodePool("default")
	r.t.Cleanup(func() {
		assert.NoError(r.t, r.karpenter.NodePools.DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	})
}

// rescue has a snapshot that Rancher's clean-up would take.
var rescue = &scenario{name: "rescue", command: teardown.command, base: bareMetal, prepare: func(r *run) {
	bareMetal.prepare(r)
	r.Hosts[0].Run("mkdir -p /opt/rke/etcd-snapshots && seq 1000000 >/opt/rke/etcd-snapshots/nightly.zip")
	r.t.Cleanup(func() { r.Hosts[0].Run("rm -rf /opt/rke") })
	r.spec.Rescue = &spec.Rescue{Dir: filepath.Join(r.shell.Home, "backups")}
}}

var signed = &scenario{
	name: "signed", command: []string{"approve", lab.ClusterName, "--yes", "--identity", "key"}, whole: true, base: bareMetal,
	prepare: func(r *run) {
		bareMetal.prepare(r)
		private, err := os.ReadFile(r.spec.SSH.KeyFile)
		require.NoError(r.t, err)
		r.shell.Write("key", string(private))
		r.shell.Write("allowed_signers", "on-call "+r.PublicKey)
		r.spec.Approval = &spec.Signatures{Signers: filepath.Join(r.shell.Home, "allowed_signers")}
	},
	prelude: func(r *run) {
		require.Equal(r.t, spec.StatusWaiting, r.give(teardown).Exits(exitBlocked).Report().Status)
	},
}

var cancel = &scenario{
	name: "cancel", command: []string{"cancel", lab.ClusterName}, whole: true, base: removeNode,
	prepare: func(r *run) {
		bareMetal.prepare(r)
		held := podOn(r.Hosts[1])
		r.Kubernetes.Budget(shop, held, 1)
		r.t.Cleanup(func() {
			assert.NoError(r.t, r.Kubernetes.Client.PolicyV1().PodDisruptionBudgets(shop).Delete(context.Background(), held, metav1.DeleteOptions{}))
		})
		r.spec.Drain.Timeout = spec.Duration(time.Second)
	},
	prelude: func(r *run) {
		require.Equal(r.t, []string{"node2 drain-blocked"}, r.give(removeNode).Exits(exitBlocked).Problems())
	},
}
