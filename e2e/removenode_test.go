package e2e_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sundown/sundown/internal/lab"
	"github.com/sundown/sundown/internal/lab/fakerancher"
	"github.com/sundown/sundown/spec"
)

func (w *world) patchNode(h *lab.Host, patch string, subresource ...string) {
	w.t.Helper()
	_, err := w.Kubernetes.Client.CoreV1().Nodes().Patch(w.t.Context(), h.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
	require.NoError(w.t, err)
}

// attach attaches the volume pv-db to the host, until detach is called.
func (w *world) attach(h *lab.Host) (detach func()) {
	attachments := w.Kubernetes.Client.StorageV1().VolumeAttachments()
	_, err := attachments.Create(w.t.Context(), &storagev1.VolumeAttachment{
		ObjectMeta: metav1.ObjectMeta{Name: "csi-db", Finalizers: []string{"external-attacher/disk-example-com"}},
		Spec: storagev1.VolumeAttachmentSpec{
			Attacher: "disk.example.com", NodeName: h.Name, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: new("pv-db")},
		},
	}, metav1.CreateOptions{})
	require.NoError(w.t, err)
	require.NoError(w.t, attachments.Delete(w.t.Context(), "csi-db", metav1.DeleteOptions{}))
	return func() {
		_, err := attachments.Patch(w.t.Context(), "csi-db", types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
		require.NoError(w.t, err)
	}
}

func (w *world) drainTimeout(timeout time.Duration) {
	w.EditSpec(func(s *spec.Spec) { s.Drain.Timeout = spec.Duration(timeout) })
}

func TestAWorkerLeavesInOrderAndTheRestSurvives(t *testing.T) {
	w := newWorld(t, 3, lab.ClusterOptions{})
	leaver := w.Hosts[1]
	w.Kubernetes.Deployment("shop", "db", leaver)
	w.Kubernetes.Budget("shop", "db", 1)
	w.Kubernetes.Pod("shop", "web", w.Hosts[2])
	detach := w.attach(leaver)
	w.drainTimeout(time.Second)
	want := w.look()

	assert.Equal(t, []string{"quorum"}, w.run("remove-node", "node1", "--yes", "--json").exits(3).problems())
	planned := w.run("remove-node", leaver.Address, "--dry-run").exits(0)
	assert.Contains(t, planned.stdout, "disruption budget shop/db")
	assert.Contains(t, planned.stdout, "Rancher's own node clean-up")
	assert.Equal(t, want, w.look())

	blocked := w.run("remove-node", "node2", "--yes", "--json").exits(4)
	assert.Equal(t, []string{"node2 drain-blocked"}, blocked.problems())
	assert.Regexp(t, `shop/db-\S+ \(held by budget shop/db\)`, blocked.report().Problems[0].Message)
	assert.Equal(t, want.Containers, w.look().Containers, "the pod still runs")

	require.NoError(t, w.Kubernetes.Client.PolicyV1().PodDisruptionBudgets("shop").Delete(t.Context(), "db", metav1.DeleteOptions{}))
	blocked = w.run("remove-node", "node2", "--yes", "--json").exits(4)
	assert.Equal(t, []string{"node2 volumes-attached"}, blocked.problems())
	assert.Contains(t, blocked.report().Problems[0].Message, "pv-db")
	assert.Empty(t, w.Rancher.Writes())
	assert.Contains(t, leaver.Running(), "kubelet")

	// Killed while Rancher is at work, it neither asks twice nor goes ahead.
	detach()
	w.Rancher.SetFaults(fakerancher.Faults{HoldDelete: true})
	run := w.start("remove-node", "node2", "--yes")
	run.until("the delete", func() bool { return len(w.Rancher.Writes()) > 0 })
	run.kill()
	assert.Contains(t, leaver.Running(), "kubelet")
	w.Rancher.SetFaults(fakerancher.Faults{})

	lastSeen := make(chan []string, 1)
	w.Machines.OnDestroy(func(h *lab.Host) { lastSeen <- append(h.Containers(), w.Kubernetes.Nodes()...) })
	w.run("remove-node", "node2", "--yes").exits(0)
	assert.Equal(t, []string{"node1", "node3"}, <-lastSeen, "the machine goes only when it is purged and its Node is gone")
	assert.Equal(t, []string{"node1", "node3"}, w.Rancher.Cluster.Nodes())
	assert.Len(t, w.Rancher.Writes(), 1)
	delete(want.Containers, leaver.Name)
	delete(want.Resources, "module.nodes.terraform_data.vm[1]")
	assert.Equal(t, want, w.look())
}

func TestACancelledRemovalLiftsOnlyItsOwnCordon(t *testing.T) {
	w := newWorld(t, 3, lab.ClusterOptions{NoRancher: true, NoMachines: true})
	w.patchNode(w.Hosts[2], `{"spec":{"unschedulable":true}}`)
	w.Kubernetes.Pod("shop", "db", w.Hosts[1])
	w.Kubernetes.Budget("shop", "db", 1)
	w.drainTimeout(time.Second)
	before := w.look()

	w.run("remove-node", "node2", "node3", "--yes").exits(4)
	assert.Equal(t, []string{"node2", "node3"}, w.Kubernetes.Cordoned())
	w.run("cancel", lab.ClusterName).exits(0)
	assert.Equal(t, before, w.look())

	w.run("remove-node", "node2", "node3", "--yes", "--skip", "drain:node2").exits(0)
	assert.Equal(t, []string{"node1"}, w.Kubernetes.Nodes())
	assert.Equal(t, before.Containers["node1"], w.Hosts[0].Containers())
	w.assertPurged(w.Hosts[1:]...)
}

func TestANodeThatRegistersAgainIsDeletedAgain(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{NoRancher: true, NoMachines: true})
	leaver, api := w.Hosts[1], w.Kubernetes.Client.CoreV1()
	node, err := api.Nodes().Get(t.Context(), leaver.Name, metav1.GetOptions{})
	require.NoError(t, err)
	held := newGate(t)
	w.EditSpec(func(s *spec.Spec) { s.Nodes[1].DockerSocket = leaver.ProxyDocker(held.holding(removesContainer)) })

	run := w.start("remove-node", "node2", "--yes")
	run.until("the purge", held.reached)
	_, err = api.Nodes().Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name}, Status: node.Status}, metav1.CreateOptions{})
	require.NoError(t, err)
	held.open()
	run.wait().exits(0)
	assert.Equal(t, []string{"node1"}, w.Kubernetes.Nodes())
	w.assertPurged(leaver)
}

func TestAK3sNodesPasswordIsClearedOnItsHostAndReportedInTheCluster(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{NoRancher: true, NoMachines: true})
	leaver, api := w.Hosts[1], w.Kubernetes.Client.CoreV1()
	w.Kubernetes.KillKubelet(leaver)
	leaver.SwapDockerForContainerd()
	leaver.Run("rm -r /etc/kubernetes")
	leaver.Install(lab.K3s, lab.InstallOptions{CA: w.Kubernetes.CA})
	leaver.Run("test -e /etc/rancher/node/password")
	w.patchNode(leaver, `{"status":{"nodeInfo":{"kubeletVersion":"v1.34.3+k3s1"}}}`, "status")
	_, err := api.Secrets("kube-system").Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "node2.node-password.k3s"}}, metav1.CreateOptions{})
	require.NoError(t, err)
	w.EditSpec(func(s *spec.Spec) { s.SSH.User, s.Purge.Scope = "admin", spec.ScopeHost })
	w.drainTimeout(time.Second)

	done := w.run("remove-node", "node2", "--yes").exits(0)
	assert.Contains(t, done.stdout, "kubectl -n kube-system delete secret node2.node-password.k3s")
	leaver.Run("test ! -e /etc/rancher/node/password")
	assert.Equal(t, []string{"node1"}, w.Kubernetes.Nodes())
	assert.Contains(t, w.Hosts[0].Running(), "kubelet")
}

func TestEtcdNodesLeaveOneAtATimeAndNeverCostTheQuorum(t *testing.T) {
	w := newWorld(t, 4, lab.ClusterOptions{NoRancher: true, NoMachines: true})
	etcd := w.Kubernetes.Etcd(w.Hosts[:3]...)
	before, detach := w.look(), w.attach(w.Hosts[1])
	w.drainTimeout(time.Second)
	assert.Equal(t, []string{"node2 volumes-attached"}, w.run("remove-node", "node2", "--yes", "--json").exits(4).problems())

	// A member fails after the approval. Kubernetes still calls its node Ready: only etcd knows better.
	etcd.Stop(w.Hosts[2])
	require.Equal(t, []string{"node1", "node2", "node3"}, etcd.Members())
	detach()
	assert.Equal(t, []string{"node2 quorum"}, w.run("remove-node", "node2", "--yes", "--json").exits(4).problems())
	w.run("cancel", lab.ClusterName).exits(0)
	w.drainTimeout(time.Minute)

	refused := w.run("remove-node", "node2", "--yes", "--json").exits(3)
	assert.Equal(t, []string{"node2 quorum"}, refused.problems())
	assert.Contains(t, refused.stderr, "etcd-node3 (unhealthy)")
	assert.Equal(t, []string{"quorum"}, w.run("remove-node", "node2", "node3", "--yes", "--json").exits(3).problems())
	assert.Equal(t, before, w.look())

	w.Kubernetes.KillKubelet(w.Hosts[2])
	w.Hosts[2].Stop()
	w.run("remove-node", "node3", "--dead", "node3", "--yes").exits(0)
	assert.Equal(t, []string{"node1", "node2"}, etcd.Members())

	// Purged first, this member would have taken the quorum with it.
	w.run("remove-node", "node2", "--yes").exits(0)
	assert.Equal(t, []string{"node1"}, etcd.Members())
	assert.Equal(t, []string{"node1", "node4"}, w.Kubernetes.Nodes())
	w.assertPurged(w.Hosts[1])
	assert.Equal(t, before.Containers["node4"], w.Hosts[3].Containers())
}

func TestAnEtcdNodeUnderRancherIsNotPurgedUntilItsMemberIsGone(t *testing.T) {
	w := newWorld(t, 3, lab.ClusterOptions{NoMachines: true})
	etcd := w.Kubernetes.Etcd(w.Hosts[:2]...)
	w.drainTimeout(5 * time.Second)

	// To RKE, a member that would not go is only a warning.
	blocked := w.run("remove-node", "node2", "--yes", "--json").exits(4)
	assert.Equal(t, []string{"node2 etcd-failed"}, blocked.problems())
	assert.Equal(t, []string{"node1", "node3"}, w.Rancher.Cluster.Nodes())
	assert.Equal(t, []string{"node1", "node2"}, etcd.Members())

	eventually(t, "the member's removal", func() bool { return etcd.Remove("node2") == nil })
	w.run("remove-node", "node2", "--yes").exits(0)
	assert.Equal(t, []string{"node1"}, etcd.Members())
	w.assertPurged(w.Hosts[1])
}

func TestANodeOfAPoolIsRefused(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{NoMachines: true})
	w.Rancher.Cluster.Update(func(s *fakerancher.Spec) { s.Kind = fakerancher.NodeDriver })
	before := w.look()
	assert.Equal(t, []string{"node2 node-in-pool"}, w.run("remove-node", "node2", "--yes", "--json").exits(3).problems())
	assert.Equal(t, before, w.look())
}
