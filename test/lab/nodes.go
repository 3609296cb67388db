package lab

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Nodes returns the sorted names of the cluster's Nodes.
func (k *Kubernetes) Nodes() []string {
	k.lab.t.Helper()
	nodes, err := k.Client.CoreV1().Nodes().List(context.Background(), metav1.ListOptions{})
	k.lab.must(err)
	return sortedNames(nodes.Items, func(n corev1.Node) string { return n.Name })
}

// DropNode deletes a Node, if it is there, as Rancher does for a node that it removes.
func (k *Kubernetes) DropNode(name string) error {
	err := k.Client.CoreV1().Nodes().Delete(context.Background(), name, metav1.DeleteOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// Cordoned returns the sorted names of the nodes that are cordoned.
func (k *Kubernetes) Cordoned() []string {
	k.lab.t.Helper()
	nodes, err := k.Client.CoreV1().Nodes().List(context.Background(), metav1.ListOptions{FieldSelector: "spec.unschedulable=true"})
	k.lab.must(err)
	return sortedNames(nodes.Items, func(n corev1.Node) string { return n.Name })
}

// KillKubelet ends the kubelet's stand-in on a host for good, and marks its Node Ready=Unknown
// without the wait that Kubernetes would make. The containers stay as they are.
func (k *Kubernetes) KillKubelet(h *Host) {
	k.lab.t.Helper()
	h.kubelet.stop()
	h.must(await("its Node to take a status", func() error {
		return h.kubelet.node.postReadiness(context.Background(), corev1.ConditionUnknown, "NodeStatusUnknown")
	}))
}

// Rejoin makes the hosts Ready nodes again after they were drained, deleted or purged,
// which is much quicker than a new cluster. Each gets a new Node, and keeps the pods that it still has.
func (k *Kubernetes) Rejoin() {
	k.lab.t.Helper()
	for _, h := range k.Hosts {
		k.register(h)
	}
	var purged []*Host
	for _, h := range k.Hosts {
		running := h.Running()
		if !slices.Contains(running, "kubelet") || !slices.Contains(running, k.rke(h).apiContainer().Name) {
			h.Remove(slices.DeleteFunc(h.Containers(), func(name string) bool { return !k.rke(h).installs(name) })...)
			purged = append(purged, h)
		}
	}
	k.lab.must(each(purged, func(h *Host) error { return h.installRKE(k.rke(h)) }))
}

func (k *Kubernetes) register(h *Host) {
	k.lab.t.Helper()
	h.kubelet.mu.Lock()
	defer h.kubelet.mu.Unlock()
	ctx := context.Background()
	h.must(k.DropNode(h.Name))
	h.must(k.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Delete(ctx, h.Name, metav1.DeleteOptions{}))
	h.must(h.kubelet.node.register(ctx, string(k.version), k.rke(h).ControlPlane))
}
