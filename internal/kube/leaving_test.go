package kube

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sundown/sundown/internal/etcd"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// newNode is a Ready Node with no kubelet behind it.
func newNode(name, address, version string, roles ...string) *corev1.Node {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{}},
		Status: corev1.NodeStatus{
			Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address}},
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.Now()}},
			NodeInfo:   corev1.NodeSystemInfo{KubeletVersion: version},
		},
	}
	for _, role := range roles {
		node.Labels["node-role.kubernetes.io/"+role] = ""
	}
	return node
}

func TestRolesAreReadFromEveryInstallersLabels(t *testing.T) {
	for _, c := range []struct {
		version string
		roles   []string
		want    facts.Member
	}{
		{"v1.28.9", []string{"worker"}, facts.Member{}},
		{"v1.28.9", []string{"etcd"}, facts.Member{Installer: facts.ByRKE, Etcd: true}},
		{"v1.28.9", []string{"controlplane"}, facts.Member{Installer: facts.ByRKE, ControlPlane: true}},
		{"v1.30.1+rke2r1", []string{"control-plane", "master", "etcd"}, facts.Member{Installer: facts.ByRKE2, ControlPlane: true, Etcd: true}},
		{"v1.30.1+rke2r1", nil, facts.Member{Installer: facts.ByRKE2}},
		{"v1.30.1+k3s1", []string{"control-plane", "master"}, facts.Member{Installer: facts.ByK3s, ControlPlane: true}},
		{"v1.30.1", []string{"control-plane"}, facts.Member{Installer: facts.ByKubeadm, ControlPlane: true, Etcd: true}},
		{"v1.34.1+k0s", []string{"control-plane"}, facts.Member{Installer: facts.ByK0s, ControlPlane: true, Etcd: true}},
		{"v1.34.1+k0s", nil, facts.Member{Installer: facts.ByK0s}},
		{"v1.19.1", []string{"master"}, facts.Member{Installer: facts.ByKubeadm, ControlPlane: true, Etcd: true}},
	} {
		m := memberOf(newNode("n", "192.0.2.1", c.version, c.roles...))
		assert.Equal(t, c.want, facts.Member{Installer: m.Installer, Etcd: m.Etcd, ControlPlane: m.ControlPlane}, "%s %v", c.version, c.roles)
	}
}

func TestTheClusterIsNotReachedThroughTheNodeThatLeaves(t *testing.T) {
	l := LeavingNode{Client: &Client{server: "192.0.2.1:6443"}, Node: facts.Member{ControlPlane: true, Addresses: []string{"192.0.2.2"}}}
	require.NoError(t, l.CheckRoute())
	l.Node.Addresses = append(l.Node.Addresses, "192.0.2.1")
	assert.Contains(t, requireProblem(t, l.CheckRoute(), spec.CodeKubernetesConfig).Fix, "control-plane node that stays")
}

// register posts a Node for the length of the test.
func (w *world) register(t *testing.T, node *corev1.Node) facts.Member {
	created, err := w.Client.CoreV1().Nodes().Create(t.Context(), node, metav1.CreateOptions{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, w.DropNode(node.Name)) })
	return memberOf(created)
}

func (w *world) leaver(t *testing.T, node facts.Member) LeavingNode {
	return LeavingNode{Client: w.client(t), ClusterUID: w.uid, Node: node, Timeout: 200 * time.Millisecond, Progress: ignore}
}

func leavingDrain(t *testing.T, w *world) {
	w.Pod("kube-system", "dns", w.b)
	w.Pod(apps, "db", w.b)
	w.Budget(apps, "db", 1)
	w.Pod(apps, "bystander", w.a)
	node := w.member(t, w.b.Name)
	node.Ready = true

	found, err := w.client(t).InspectLeaving(t.Context(), []facts.Member{node}, true, true)
	require.NoError(t, err)
	require.Len(t, found.Pods, 1)
	assert.Equal(t, []string{"apps/db", "kube-system/dns"}, found.Pods[0].Sample)
	assert.Equal(t, []string{"disruption budget apps/db lets 0 of 1 pod go (apps/db); the drain waits for it to allow more, and stops at drain.timeout"}, found.Notes)

	// Calling a node dead that is not gets no pod past its budget.
	for _, dead := range []bool{false, true} {
		_, err = w.client(t).Drain(t.Context(), w.uid, node, DrainOptions{Leaving: true, Dead: dead, Timeout: 200 * time.Millisecond}, ignore)
		problem := requireProblem(t, err, spec.CodeDrainBlocked)
		assert.Equal(t, "1 pod on node node2 may not be evicted: apps/db (held by budget apps/db)", problem.Message)
		assert.Contains(t, problem.Fix, "--skip drain:node2")
		assert.Nil(t, w.pod(t, "db").DeletionTimestamp)
	}
	assert.Empty(t, w.Pods("kube-system"))
	assert.Equal(t, []string{"bystander", "db"}, w.Pods(apps))
}

func leavingWaitsForVolumes(t *testing.T, w *world) {
	node := newNode("leaver", "192.0.2.1", "")
	node.Status.VolumesAttached = []corev1.AttachedVolume{{Name: "kubernetes.io/vsphere-volume/old-disk", DevicePath: "/dev/sdb"}}
	l, attachments := w.leaver(t, w.register(t, node)), w.Client.StorageV1().VolumeAttachments()
	for name, on := range map[string]string{"own": "leaver", "others": w.a.Name} {
		_, err := attachments.Create(t.Context(), &storagev1.VolumeAttachment{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       storagev1.VolumeAttachmentSpec{Attacher: "disk.example.com", NodeName: on, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: new("pv-" + name)}},
		}, metav1.CreateOptions{})
		require.NoError(t, err)
	}
	_, err := l.AwaitDetached(t.Context())
	assert.Regexp(t, `1 volume attached.*: pv-own \(disk.example.com\)$`, requireProblem(t, err, spec.CodeVolumesAttached).Message)

	require.NoError(t, attachments.Delete(t.Context(), "own", metav1.DeleteOptions{}))
	_, err = l.AwaitDetached(t.Context())
	assert.Contains(t, requireProblem(t, err, spec.CodeVolumesAttached).Message, "old-disk")

	l.Timeout, l.Progress = time.Minute, func(string) {
		_, err := w.Client.CoreV1().Nodes().Patch(t.Context(), "leaver", types.MergePatchType, []byte(`{"status":{"volumesAttached":null}}`), metav1.PatchOptions{}, "status")
		require.NoError(t, err)
	}
	detail, err := l.AwaitDetached(t.Context())
	require.NoError(t, err)
	assert.Contains(t, detail, "old-disk")
}

func leavingNodeIsDeleted(t *testing.T, w *world) {
	ctx, stayers, held := t.Context(), w.Nodes(), newNode("leaver", "192.0.2.1", "")
	held.Finalizers = []string{"example.com/hold"}
	l := w.leaver(t, w.register(t, held))

	elsewhere := l
	elsewhere.ClusterUID = "another"
	_, err := elsewhere.Delete(ctx)
	assert.Contains(t, requireProblem(t, err, spec.CodeIdentityChanged).Message, "not the cluster")
	_, err = l.Delete(ctx)
	assert.Contains(t, requireProblem(t, err, spec.CodeNodeHeld).Message, "example.com/hold")
	w.patchNode(t, "leaver", `{"metadata":{"finalizers":null}}`)
	notes, err := l.Forget(ctx)
	require.NoError(t, err)
	assert.Empty(t, notes)

	w.register(t, newNode("leaver", "192.0.2.1", ""))
	dead := l
	dead.Dead = true
	assert.Contains(t, requireProblem(t, dead.Check(ctx), spec.CodeIdentityChanged).Message, "another host", "a dead host registers nothing")
	notes, err = l.Forget(ctx)
	require.NoError(t, err)
	assert.Equal(t, []string{"deleted the Node again, as its kubelet had registered anew"}, notes)
	assert.Equal(t, stayers, w.Nodes())

	w.register(t, newNode("leaver", "192.0.2.2", ""))
	_, err = l.Delete(ctx)
	assert.Contains(t, requireProblem(t, err, spec.CodeIdentityChanged).Message, "192.0.2.2")
	notes, err = l.Forget(ctx)
	require.NoError(t, err)
	assert.Equal(t, []string{"another host has joined under this name, and was left alone"}, notes)
	assert.Contains(t, w.Nodes(), "leaver")
}

func leavingPassword(t *testing.T, w *world) {
	const name = "leaver.node-password.k3s"
	secrets := w.Client.CoreV1().Secrets("kube-system")
	_, err := secrets.Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	require.NoError(t, err)
	l := w.leaver(t, facts.Member{Name: "leaver", Installer: facts.ByK3s})
	forget := func() []string {
		notes, err := l.Forget(t.Context())
		require.NoError(t, err)
		return notes
	}
	assert.Regexp(t, "could not be looked for.*delete secret "+name, forget())
	l.Client = mustNew(t, w.Config)
	assert.Regexp(t, "is still there.*delete secret "+name, forget())
	require.NoError(t, secrets.Delete(t.Context(), name, metav1.DeleteOptions{}))
	assert.Empty(t, forget())
}

// The test plays RKE2's controller, which answers one annotation with another.
func leavingManagedEtcd(t *testing.T, w *world) {
	w.patchNode(t, w.a.Name, `{"metadata":{"labels":{"node-role.kubernetes.io/etcd":"false"}}}`)
	t.Cleanup(func() { w.patchNode(t, w.a.Name, `{"metadata":{"labels":{"node-role.kubernetes.io/etcd":"true"}}}`) })
	server := func(name string) *corev1.Node { return newNode(name, "192.0.2."+name[1:], "v1.30.1+rke2r1", "etcd") }
	ailing := server("s3")
	ailing.Status.Conditions = append(ailing.Status.Conditions, corev1.NodeCondition{Type: "EtcdIsVoter", Status: corev1.ConditionFalse})
	w.register(t, server("s1"))
	healthy, sick := w.register(t, server("s2")), w.register(t, ailing)
	leave := func(node facts.Member) error {
		_, err := etcd.Leave(t.Context(), w.leaver(t, node).Etcd(), node, 0, ignore)
		return err
	}
	asked := func(name string) bool {
		node, err := w.Client.CoreV1().Nodes().Get(context.Background(), name, metav1.GetOptions{})
		require.NoError(t, err)
		return node.Annotations["etcd.rke2.cattle.io/remove"] == "true"
	}

	assert.Contains(t, requireProblem(t, leave(healthy), spec.CodeQuorum).Message, "s3 (unhealthy)")
	assert.Contains(t, requireProblem(t, leave(sick), spec.CodeEtcdFailed).Message, "still lists the member s3")
	assert.Equal(t, []bool{false, false, true}, []bool{asked("s1"), asked("s2"), asked("s3")})
	w.patchNode(t, "s3", `{"metadata":{"annotations":{"etcd.rke2.cattle.io/removed-node-name":"s3-4f2a"}}}`)
	assert.NoError(t, leave(sick))

	// The server has joined again under a new name, and the controller has not yet cleared its answer.
	w.patchNode(t, "s3", `{"metadata":{"annotations":{"etcd.rke2.cattle.io/node-name":"s3-9b1c"}}}`)
	assert.Contains(t, requireProblem(t, leave(sick), spec.CodeEtcdFailed).Message, "still lists the member s3")
	node, err := w.Client.CoreV1().Nodes().Get(t.Context(), "s3", metav1.GetOptions{})
	require.NoError(t, err)
	assert.NotContains(t, node.Annotations, "etcd.rke2.cattle.io/removed-node-name", "the controller would drop the new request")
}

func leavingRights(t *testing.T, w *world) {
	client := w.clientWith(t, "teardown-only", readRBAC(t).roles[0].Rules...)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err := client.InspectLeaving(t.Context(), []facts.Member{{Name: w.b.Name}}, true, true)
		assert.EqualError(c, err, "the Kubernetes credentials may not: list volumeattachments, delete nodes")
	}, time.Minute, 20*time.Millisecond)
}
