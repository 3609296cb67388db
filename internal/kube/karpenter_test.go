package kube

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// karpenterWorld has the NodePool default, whose one machine is the node a.
type karpenterWorld struct {
	*world
	pools, claims dynamic.ResourceInterface
}

func withKarpenter(t *testing.T, w *world) karpenterWorld {
	k := karpenterWorld{w, removeAfterwards(t, w.Custom(karpenterGroup, "NodePool", "Cluster")), removeAfterwards(t, w.Custom(karpenterGroup, "NodeClaim", "Cluster"))}
	k.pool(t, "default", "EC2NodeClass", w.a.Name)
	return k
}

func (k karpenterWorld) pool(t *testing.T, name, class, node string) {
	_, err := k.pools.Create(t.Context(), k.Object(
		`{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: %s}, spec: {template: {spec: {nodeClassRef: {kind: %s}}}}}`, name, class), metav1.CreateOptions{})
	require.NoError(t, err)
	_, err = k.claims.Create(t.Context(), k.Object(`{apiVersion: karpenter.sh/v1, kind: NodeClaim, spec: {nodeClassRef: {kind: %[2]s}}, status: {nodeName: %[3]q},
  metadata: {name: %[1]s-x, labels: {karpenter.sh/nodepool: %[1]s}, finalizers: [karpenter.sh/termination]}}`, name, class, node), metav1.CreateOptions{})
	require.NoError(t, err)
}

func karpentersMachinesGo(t *testing.T, w *world) {
	ctx, client, k := t.Context(), w.client(t), withKarpenter(t, w)
	k.pool(t, "general-purpose", "NodeClass", "auto-mode")
	w.Pod(metav1.NamespaceSystem, "dns", w.a)
	w.Budget(metav1.NamespaceSystem, "dns", 1)
	w.Pod(apps, "bystander", w.b)

	found, err := client.InspectOutside(ctx, ToRemove{Machines: true})
	require.NoError(t, err)
	assert.Equal(t, []string{"default"}, found.NodePools)
	assert.Equal(t, []spec.External{{Name: w.a.Name, Detail: "not launched yet, NodePool default"}}, found.Machines.Removed)
	k.pool(t, "late", "EC2NodeClass", w.b.Name)

	options := KarpenterOptions{NodePools: found.NodePools, Undrained: []string{w.a.Name}}
	_, _, err = client.RemoveKarpenterMachines(ctx, "another", options, ignore)
	requireCode(t, err, spec.CodeIdentityChanged)
	require.Len(t, letGo(t, k.claims), 3)

	_, _, err = client.RemoveKarpenterMachines(ctx, w.uid, options, ignore)
	assert.Contains(t, requireProblem(t, err, spec.CodeNotReleased).Message, "NodeClaim default-x (finalizer karpenter.sh/termination)")
	assert.Equal(t, []string{"dns"}, w.Pods(metav1.NamespaceSystem))

	options.Undrained = nil
	_, detail, err := client.RemoveKarpenterMachines(ctx, w.uid, options, ignore)
	requireCode(t, err, spec.CodeNotReleased)
	assert.Contains(t, detail, "kube-system/dns (held by budget kube-system/dns)")
	assert.Empty(t, w.Pods(metav1.NamespaceSystem))

	options.Timeout = time.Minute
	var discoveries atomic.Int32
	left, _, err := w.client(t, countRequests("/apis/karpenter.sh/v1", &discoveries)).RemoveKarpenterMachines(ctx, w.uid, options, func(string) { letGo(t, k.claims) })
	require.NoError(t, err)
	assert.EqualValues(t, 1, discoveries.Load())
	assert.Equal(t, map[string]string{w.b.Name: "its NodePool was not in the plan"}, reasons(left.Kept))
	assert.Equal(t, []string{"general-purpose", "late"}, letGo(t, k.pools))
	assert.Equal(t, []string{"general-purpose-x", "late-x"}, letGo(t, k.claims))
	assert.Equal(t, []string{"bystander"}, w.Pods(apps))
}

func karpenterMustRunElsewhere(t *testing.T, w *world) {
	withKarpenter(t, w)
	asKarpenter := func(pod *corev1.Pod) { pod.Labels["app.kubernetes.io/name"] = "karpenter" }
	w.Pod(apps, "karpenter-1", w.a, asKarpenter)
	_, err := w.client(t).InspectOutside(t.Context(), ToRemove{Machines: true})
	assert.Contains(t, requireProblem(t, err, spec.CodeNotReleased).Message, "only on its own nodes")

	w.Pod(apps, "karpenter-2", w.b, asKarpenter)
	_, err = w.client(t).InspectOutside(t.Context(), ToRemove{Machines: true})
	require.NoError(t, err)
}

const provisionerImage = "registry.example.com/sig-storage/csi-provisioner:v5.0.0"

func storageMustOutlastKarpenter(t *testing.T, w *world) {
	withKarpenter(t, w)
	w.Volume(apps, "db")
	inspect := func(volumes bool) error {
		_, err := w.client(t).InspectOutside(t.Context(), ToRemove{Machines: true, Volumes: volumes})
		return err
	}
	replica := func(pod *corev1.Pod) {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: "Driver", Name: "csi", UID: "csi", Controller: new(true)}}
	}
	w.Pod(apps, "csi-1", w.a, image(provisionerImage), replica)
	assert.Contains(t, requireProblem(t, inspect(true), spec.CodeNotReleased).Message, "apps/csi-1")
	require.NoError(t, inspect(false))

	w.Pod(apps, "csi-2", w.b, image(provisionerImage), replica)
	require.NoError(t, inspect(true))

	w.Pod(metav1.NamespaceSystem, "critical", w.a, image(provisionerImage), replica, func(pod *corev1.Pod) {
		pod.OwnerReferences[0].UID, pod.Spec.PriorityClassName = "critical", "system-cluster-critical"
	})
	require.NoError(t, inspect(true), "it moves to the other node")
}

func TestAProvisionerMovesOnlyToANodeThatIsSureToTakeIt(t *testing.T) {
	taint := corev1.Taint{Key: "CriticalAddonsOnly", Effect: corev1.TaintEffectNoSchedule}
	nodes := []*corev1.Node{{Spec: corev1.NodeSpec{Taints: []corev1.Taint{taint}}}}
	moves := func(edit func(*corev1.Pod)) bool {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{Controller: new(true)}}}, Spec: corev1.PodSpec{
			PriorityClassName: "system-cluster-critical", Tolerations: []corev1.Toleration{{Key: taint.Key, Operator: corev1.TolerationOpExists}},
		}}
		edit(pod)
		return movesTo(pod, nodes)
	}
	assert.True(t, moves(func(*corev1.Pod) {}))
	assert.False(t, moves(func(pod *corev1.Pod) { pod.Spec.Tolerations = nil }))
	assert.False(t, moves(func(pod *corev1.Pod) { pod.Spec.NodeSelector = map[string]string{nodePoolLabel: "default"} }))
	assert.False(t, moves(func(pod *corev1.Pod) { pod.Spec.PriorityClassName = "" }))
	assert.False(t, moves(func(pod *corev1.Pod) { pod.OwnerReferences = nil }))
}

func theAutoscalerIsEvicted(t *testing.T, w *world) {
	w.Pod(metav1.NamespaceSystem, "dns", w.a)
	w.Pod(metav1.NamespaceSystem, "autoscaler", w.a, func(pod *corev1.Pod) {
		pod.Spec.Containers[0].Image = "registry.example.com/autoscaling/cluster-autoscaler:v1.34.0"
	})
	found, err := w.client(t).InspectOutside(t.Context(), ToRemove{})
	require.NoError(t, err)
	assert.True(t, found.Autoscaler)

	a := w.member(t, w.a.Name)
	_, err = w.client(t).Drain(t.Context(), w.uid, a, DrainOptions{Timeout: time.Minute}, ignore)
	require.NoError(t, err)
	assert.Equal(t, []string{"dns"}, w.Pods(metav1.NamespaceSystem))

	others, err := w.client(t).NodesBesides(t.Context(), w.uid, []string{a.UID})
	require.NoError(t, err)
	assert.Equal(t, []string{w.b.Name}, names(others))
}

func TestANodesLabelsShowItsPool(t *testing.T) {
	for want, labels := range map[facts.Pool]map[string]string{
		{}:                                  {"eks.amazonaws.com/compute-type": "hybrid"},
		{Platform: facts.EKS}:               {"eks.amazonaws.com/compute-type": "auto", "karpenter.sh/nodepool": "system"},
		{Platform: facts.EKS, Name: "main"}: {"eks.amazonaws.com/nodegroup": "main"},
		{Platform: facts.GKE, Name: "default-pool"}:  {"cloud.google.com/gke-nodepool": "default-pool"},
		{Platform: facts.AKS, Name: "user"}:          {"kubernetes.azure.com/cluster": "MC_shop", "kubernetes.azure.com/agentpool": "user"},
		{Platform: facts.MachineController}:          {"machine-controller/owned-by": "5f0c"},
		{Platform: facts.AKS}:                        {"kubernetes.azure.com/cluster": "MC_shop", "karpenter.sh/nodepool": "default"},
		{Platform: facts.Karpenter, Name: "default"}: {"karpenter.sh/nodepool": "default"},
	} {
		assert.Equal(t, want, memberOf(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: labels}}).Pool, labels)
	}
}

func TestAPendingKarpenterDoesNotRunElsewhere(t *testing.T) {
	k := karpenter{claims: make([]nodeClaim, 1)}
	k.claims[0].Status.NodeName = "own"
	var found controllers
	replica := func(node string, phase corev1.PodPhase) error {
		found.add(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app.kubernetes.io/name": "karpenter"}},
			Spec: corev1.PodSpec{NodeName: node}, Status: corev1.PodStatus{Phase: phase}})
		return k.checkRunsElsewhere(found.KarpenterNodes)
	}
	require.ErrorContains(t, replica("own", corev1.PodRunning), "only on its own nodes")
	assert.ErrorContains(t, replica("", corev1.PodPending), "only on its own nodes")
	assert.ErrorContains(t, replica("other", corev1.PodPending), "only on its own nodes")
	assert.NoError(t, replica("other", corev1.PodRunning))
}
