package lab

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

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

// installs reports whether InstallRKE makes a container of that name.
func (r RKE) installs(name string) bool {
	return name == "kubelet" || name == "service-sidekick" || slices.ContainsFunc(r.others(""), func(c Container) bool { return c.Name == name })
}
