package e2e_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

// label gives the Node these roles in place of RKE's, and a version that shows its installer.
func (w *world) label(h *lab.Host, version string, roles ...string) {
	w.patchNode(h, `{"metadata":{"labels":{"node-role.kubernetes.io/etcd":null,"node-role.kubernetes.io/controlplane":null}}}`)
	for _, role := range roles {
		w.patchNode(h, fmt.Sprintf(`{"metadata":{"labels":{"node-role.kubernetes.io/%s":"true"}}}`, role))
	}
	w.patchNode(h, fmt.Sprintf(`{"status":{"nodeInfo":{"kubeletVersion":%q}}}`, version), "status")
}

// wipe takes RKE off the host, whose Node stays.
func (w *world) wipe(h *lab.Host) {
	w.Kubernetes.KillKubelet(h)
	h.SwapDockerForContainerd()
	h.Run("rm -r /etc/kubernetes")
}

// The test plays K3s's controller, and the lab's systemctl starts the server again as systemd would.
func TestAK3sServerThatLeftEtcdDoesNotComeBack(t *testing.T) {
	w := newWorld(t, 3, lab.ClusterOptions{NoRancher: true, NoMachines: true})
	leaver := w.Hosts[1]
	w.wipe(leaver)
	leaver.Install(lab.K3s, lab.InstallOptions{CA: w.Kubernetes.CA, OnStart: "echo start >>/run/starts"})
	etcd := w.Kubernetes.HostEtcd(lab.K3sEtcd, w.Hosts...)
	for _, h := range w.Hosts {
		w.label(h, "v1.34.3+k3s1", "control-plane", "etcd")
	}
	w.patchNode(leaver, `{"metadata":{"finalizers":["wrangler.cattle.io/managed-etcd-controller"]}}`)
	w.EditSpec(func(s *spec.Spec) { s.SSH.User = "admin" })
	w.drainTimeout(2 * time.Minute)
	node := func() *corev1.Node {
		found, err := w.Kubernetes.Client.CoreV1().Nodes().Get(t.Context(), leaver.Name, metav1.GetOptions{})
		require.NoError(t, err)
		return found
	}
	before := w.Hosts[2].Containers()

	run := w.Start("remove-node", "node2", "--yes")
	run.Until("the request", func() bool { return node().Annotations["etcd.k3s.cattle.io/remove"] == "true" })
	run.Until("the removal", func() bool { return etcd.Remove(leaver.Name) == nil })
	// The server exits, and then is either left stopped or started again.
	leaver.Run(`kill "$(</run/units/k3s.service.pid)"; while [ -f /run/units/k3s.service ] && [ "$(wc -l </run/starts)" = 1 ]; do sleep .05; done`)
	w.patchNode(leaver, `{"metadata":{"annotations":{"etcd.k3s.cattle.io/removed-node-name":"node2-5f0c2a1b"}}}`)

	// Someone starts it by hand all the same, and it gets no further than etcd.
	run.Until("the delete", func() bool { return node().DeletionTimestamp != nil })
	leaver.Run("! systemctl is-enabled k3s.service || exit 1; test ! -e /run/systemd/system/k3s.service.d")
	etcd.Ctl("member add node2-77e1 --learner --peer-urls=https://" + leaver.Address + ":2380")
	w.patchNode(leaver, `{"metadata":{"finalizers":null}}`)

	run.Wait().Exits(0)
	assert.Equal(t, "start", leaver.Run("cat /run/starts"), "systemd started the server again")
	assert.Equal(t, []string{"node1", "node3"}, etcd.Members())
	assert.Equal(t, []string{"node1", "node3"}, w.Kubernetes.Nodes())
	assert.Equal(t, before, w.Hosts[2].Containers())
}

func TestTheKubeadmNodeThatTheOthersReachTheControlPlaneAtStays(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{NoRancher: true, NoMachines: true})
	for _, h := range w.Hosts {
		w.label(h, "v1.34.3", "control-plane")
	}
	// The name is known only on the nodes.
	hostsFile := func(h *lab.Host) {
		w.Hosts[0].Run(fmt.Sprintf("echo %s cluster-endpoint.invalid >/etc/hosts", h.Address))
	}
	hostsFile(w.Hosts[1])
	_, err := w.Kubernetes.Client.CoreV1().ConfigMaps("kube-public").Create(t.Context(), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "cluster-info"},
		Data:       map[string]string{"kubeconfig": "clusters:\n- cluster: {server: 'https://cluster-endpoint.invalid:6443'}\n"},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	before := w.look()

	refused := w.Run("remove-node", "node2", "--yes", "--json", "--skip", "etcd").Exits(3)
	assert.Equal(t, []string{"node2 quorum"}, refused.Problems())
	assert.Contains(t, refused.Stderr, "reach the control plane at cluster-endpoint.invalid")
	assert.Equal(t, before, w.look())

	hostsFile(w.Hosts[0])
	w.Run("remove-node", "node2", "--yes", "--skip", "etcd").Exits(0)
	assert.Equal(t, []string{"node1"}, w.Kubernetes.Nodes())
	w.assertPurged(w.Hosts[1])
}

// withEtcdHosts adds three hosts that are no Nodes to a cluster of one node, and lists them in the spec.
func withEtcdHosts(t *testing.T) (*world, []*lab.Host) {
	w := newWorld(t, 1, lab.ClusterOptions{NoRancher: true, NoMachines: true})
	hosts := w.Lab.Hosts(3)
	for _, h := range hosts {
		h.SwapDockerForContainerd()
	}
	w.EditSpec(func(s *spec.Spec) {
		s.SSH.User, s.Purge.Scope = "admin", spec.ScopeHost
		for _, h := range hosts {
			s.Nodes = append(s.Nodes, spec.Node{Address: h.Address})
		}
	})
	return w, hosts
}

// shrink takes etcd from three members, of which one fails, down to one. file is on each host until it is purged.
func (w *world) shrink(hosts []*lab.Host, file string, etcds ...*lab.Etcd) {
	t, before := w.T, w.look()
	assertMembers := func(hosts ...*lab.Host) {
		t.Helper()
		var names []string
		for _, h := range hosts {
			names = append(names, h.Name)
		}
		for _, etcd := range etcds {
			assert.ElementsMatch(t, names, etcd.Members())
		}
	}
	healthy, failed := hosts[1], hosts[2]
	etcds[len(etcds)-1].Stop(failed)
	assertMembers(hosts...)
	assert.Equal(t, []string{healthy.Address + " quorum"}, w.Run("remove-node", healthy.Address, "--yes", "--json").Exits(3).Problems())

	failed.Stop()
	assertMembers(hosts...)
	w.Run("remove-node", failed.Address, "--dead", failed.Address, "--yes").Exits(0)
	assertMembers(hosts[:2]...)

	w.EditSpec(func(s *spec.Spec) { s.Nodes = s.Nodes[:len(s.Nodes)-1] })
	w.Run("remove-node", healthy.Address, "--yes").Exits(0)
	assertMembers(hosts[0])
	healthy.Run("test ! -e " + file)

	w.Run("remove-node", hosts[0].Address, "--yes").Exits(3)
	assertMembers(hosts[0])
	hosts[0].Run("test -e " + file)
	assert.Equal(t, before, w.look())
}

func TestK0sControllersThatAreNoNodesLeaveEtcd(t *testing.T) {
	w, hosts := withEtcdHosts(t)
	w.label(w.Hosts[0], "v1.34.3+k0s")
	for _, h := range hosts {
		h.InstallK0s(lab.K0sNode{Role: "controller", CA: w.Kubernetes.CA})
		h.Run("echo certificate >/var/lib/k0s/pki/server.crt")
	}
	w.shrink(hosts, "/var/lib/k0s/pki/etcd/peer.key", w.Kubernetes.HostEtcd(lab.K0sEtcd, hosts...))
}

func TestKubesprayHostsThatRunOnlyEtcdLeaveBothEtcds(t *testing.T) {
	w, hosts := withEtcdHosts(t)
	w.label(w.Hosts[0], "v1.34.3", "control-plane")
	etcd := w.Kubernetes.HostEtcd(lab.KubesprayEtcd, hosts...)
	w.shrink(hosts, "/var/lib/etcd/member", etcd, etcd.WithEvents())
}
