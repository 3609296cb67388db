package e2e_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/fakerancher"
	"github.com/sundown/sundown/test/lab/operator"
)

func (w *world) patchNode(h *lab.Host, patch string, subresource ...string) {
	w.T.Helper()
	_, err := w.Kubernetes.Client.CoreV1().Nodes().Patch(w.T.Context(), h.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
	require.NoError(w.T, err)
}

// attach attaches the volume pv-db to the host, until detach is called.
func (w *world) attach(h *lab.Host) (detach func()) {
	attachments := w.Kubernetes.Client.StorageV1().VolumeAttachments()
	_, err := attachments.Create(w.T.Context(), &storagev1.VolumeAttachment{
		ObjectMeta: metav1.ObjectMeta{Name: "csi-db", Finalizers: []string{"external-attacher/disk-example-com"}},
		Spec: storagev1.VolumeAttachmentSpec{
			Attacher: "disk.example.com", NodeName: h.Name, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: new("pv-db")},
		},
	}, metav1.CreateOptions{})
	require.NoError(w.T, err)
	require.NoError(w.T, attachments.Delete(w.T.Context(), "csi-db", metav1.DeleteOptions{}))
	return func() {
		_, err := attachments.Patch(w.T.Context(), "csi-db", types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
		require.NoError(w.T, err)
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

	assert.Equal(t, []string{"quorum"}, w.Run("remove-node", "node1", "--yes", "--json").Exits(3).Problems())
	planned := w.Run("remove-node", leaver.Address, "--dry-run").Exits(0)
	assert.Contains(t, planned.Stdout, "disruption budget shop/db")
	assert.Contains(t, planned.Stdout, "Rancher's own node clean-up")
	assert.Equal(t, want, w.look())

	blocked := w.Run("remove-node", "node2", "--yes", "--json").Exits(4)
	assert.Equal(t, []string{"node2 drain-blocked"}, blocked.Problems())
	assert.Regexp(t, `shop/db-\S+ \(held by budget shop/db\)`, blocked.Report().Problems[0].Message)
	assert.Equal(t, want.Containers, w.look().Containers, "the pod still runs")

	require.NoError(t, w.Kubernetes.Client.PolicyV1().PodDisruptionBudgets("shop").Delete(t.Context(), "db", metav1.DeleteOptions{}))
	blocked = w.Run("remove-node", "node2", "--yes", "--json").Exits(4)
	assert.Equal(t, []string{"node2 volumes-attached"}, blocked.Problems())
	assert.Contains(t, blocked.Report().Problems[0].Message, "pv-db")
	assert.Empty(t, w.Rancher.Writes())
	assert.Contains(t, leaver.Running(), "kubelet")

	// Killed while Rancher is at work, it neither asks twice nor goes ahead.
	detach()
	w.Rancher.SetFaults(fakerancher.Faults{HoldDelete: true})
	run := w.Start("remove-node", "node2", "--yes")
	run.Until("the delete", func() bool { return len(w.Rancher.Writes()) > 0 })
	run.Kill()
	assert.Contains(t, leaver.Running(), "kubelet")
	w.Rancher.SetFaults(fakerancher.Faults{})

	lastSeen := make(chan []string, 1)
	w.Machines.OnDestroy(func(h *lab.Host) { lastSeen <- append(h.Containers(), w.Kubernetes.Nodes()...) })
	w.Run("remove-node", "node2", "--yes").Exits(0)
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

	w.Run("remove-node", "node2", "node3", "--yes").Exits(4)
	assert.Equal(t, []string{"node2", "node3"}, w.Kubernetes.Cordoned())
	w.Run("cancel", lab.ClusterName).Exits(0)
	assert.Equal(t, before, w.look())

	w.Run("remove-node", "node2", "node3", "--yes", "--skip", "drain:node2").Exits(0)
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
	w.EditSpec(func(s *spec.Spec) { s.Nodes[1].DockerSocket = leaver.ProxyDocker(held.holding(lab.RemovesContainer)) })

	run := w.Start("remove-node", "node2", "--yes")
	run.Until("the purge", held.reached)
	_, err = api.Nodes().Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name}, Status: node.Status}, metav1.CreateOptions{})
	require.NoError(t, err)
	held.open()
	run.Wait().Exits(0)
	assert.Equal(t, []string{"node1"}, w.Kubernetes.Nodes())
	w.assertPurged(leaver)
}

func TestAK3sNodesPasswordIsClearedOnItsHostAndReportedInTheCluster(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{NoRancher: true, NoMachines: true})
	leaver, api := w.Hosts[1], w.Kubernetes.Client.CoreV1()
	w.wipe(leaver)
	leaver.Install(lab.K3s, lab.InstallOptions{CA: w.Kubernetes.CA})
	leaver.Run("test -e /etc/rancher/node/password")
	w.patchNode(leaver, `{"status":{"nodeInfo":{"kubeletVersion":"v1.34.3+k3s1"}}}`, "status")
	_, err := api.Secrets("kube-system").Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "node2.node-password.k3s"}}, metav1.CreateOptions{})
	require.NoError(t, err)
	w.EditSpec(func(s *spec.Spec) { s.SSH.User, s.Purge.Scope = "admin", spec.ScopeHost })
	w.drainTimeout(time.Second)

	const runtime = `{"status":{"nodeInfo":{"containerRuntimeVersion":%q}}}`
	w.patchNode(leaver, fmt.Sprintf(runtime, "docker://20.10.24"), "status")
	assert.Equal(t, []string{"node2 docker-absent"}, w.Run("remove-node", "node2", "--yes", "--json").Exits(3).Problems())
	w.patchNode(leaver, fmt.Sprintf(runtime, "containerd://2.1.4"), "status")
	done := w.Run("remove-node", "node2", "--yes").Exits(0)
	assert.Contains(t, done.Stdout, "kubectl -n kube-system delete secret node2.node-password.k3s")
	leaver.Run("test ! -e /etc/rancher/node/password")
	assert.Equal(t, []string{"node1"}, w.Kubernetes.Nodes())
	assert.Contains(t, w.Hosts[0].Running(), "kubelet")
}

func TestEtcdNodesLeaveOneAtATimeAndNeverCostTheQuorum(t *testing.T) {
	w := newWorld(t, 4, lab.ClusterOptions{NoRancher: true, NoMachines: true})
	etcd := w.Kubernetes.Etcd(w.Hosts[:3]...)
	before, detach := w.look(), w.attach(w.Hosts[1])
	w.drainTimeout(time.Second)
	assert.Equal(t, []string{"node2 volumes-attached"}, w.Run("remove-node", "node2", "--yes", "--json").Exits(4).Problems())

	// A member fails after the approval. Kubernetes still calls its node Ready: only etcd knows better.
	etcd.Stop(w.Hosts[2])
	require.Equal(t, []string{"node1", "node2", "node3"}, etcd.Members())
	detach()
	assert.Equal(t, []string{"node2 quorum"}, w.Run("remove-node", "node2", "--yes", "--json").Exits(4).Problems())
	w.Run("cancel", lab.ClusterName).Exits(0)
	w.drainTimeout(time.Minute)

	refused := w.Run("remove-node", "node2", "--yes", "--json").Exits(3)
	assert.Equal(t, []string{"node2 quorum"}, refused.Problems())
	assert.Contains(t, refused.Stderr, "etcd-node3 (unhealthy)")
	assert.Equal(t, []string{"quorum"}, w.Run("remove-node", "node2", "node3", "--yes", "--json").Exits(3).Problems())
	assert.Equal(t, before, w.look())

	w.Kubernetes.KillKubelet(w.Hosts[2])
	w.Hosts[2].Stop()
	w.Run("remove-node", "node3", "--dead", "node3", "--yes").Exits(0)
	assert.Equal(t, []string{"node1", "node2"}, etcd.Members())

	// Purged first, this member would have taken the quorum with it.
	w.Run("remove-node", "node2", "--yes").Exits(0)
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
	blocked := w.Run("remove-node", "node2", "--yes", "--json").Exits(4)
	assert.Equal(t, []string{"node2 etcd-failed"}, blocked.Problems())
	assert.Equal(t, []string{"node1", "node3"}, w.Rancher.Cluster.Nodes())
	assert.Equal(t, []string{"node1", "node2"}, etcd.Members())

	operator.Eventually(t, "the member's removal", func() bool { return etcd.Remove("node2") == nil })
	w.Run("remove-node", "node2", "--yes").Exits(0)
	assert.Equal(t, []string{"node1"}, etcd.Members())
	w.assertPurged(w.Hosts[1])
}

func TestANodeOfAPoolIsRefused(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{NoMachines: true})
	w.Rancher.Cluster.Update(func(s *fakerancher.Spec) { s.Kind = fakerancher.NodeDriver })
	before := w.look()
	assert.Equal(t, []string{"node2 node-in-pool"}, w.Run("remove-node", "node2", "--yes", "--json").Exits(3).Problems())
	assert.Equal(t, before, w.look())
}
