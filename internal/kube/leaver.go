package kube

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// LeavingNode is a node that leaves a cluster that stays.
type LeavingNode struct {
	*Client
	ClusterUID string
	Node       facts.Member
	// Dead says that the host is off, so that a Node of its name cannot be its doing.
	Dead     bool
	Timeout  time.Duration
	Progress func(string)
}

// Check returns nil unless the cluster is another, or another host has taken the node's name.
func (l LeavingNode) Check(ctx context.Context) error {
	if err := l.checkCluster(ctx, l.ClusterUID); err != nil {
		return err
	}
	_, err := l.current(ctx)
	return err
}

// CheckRoute refuses to reach the cluster through the node that leaves.
func (l LeavingNode) CheckRoute() error {
	if !l.Node.ControlPlane || !slices.Contains(l.Node.Addresses, l.serverHost()) {
		return nil
	}
	return spec.Problem{
		Code:    spec.CodeKubernetesConfig,
		Message: fmt.Sprintf("the kubeconfig's server, %s, is this node, and would stop answering half-way", l.server),
		Fix:     "point the kubeconfig's server at a control-plane node that stays",
	}
}

// current returns the Node that the leaving host has now, if any. A kubelet
// that restarts after its Node was deleted registers a new one.
func (l LeavingNode) current(ctx context.Context) (*corev1.Node, error) {
	node, err := l.nodeNamed(ctx, l.Node.Name)
	if node == nil || string(node.UID) == l.Node.UID || l.sameHost(node) {
		return node, err
	}
	return nil, spec.Problem{
		Code:    spec.CodeIdentityChanged,
		Message: fmt.Sprintf("another host (%s) has registered as node %s since the plan", few(addressesOf(node)), node.Name),
		Fix:     "cancel this run and plan again",
	}
}

// sameHost relies on the leaving machine still running, so that no other has its address.
func (l LeavingNode) sameHost(node *corev1.Node) bool {
	if l.Dead || node.Spec.ProviderID != "" && node.Spec.ProviderID != l.Node.ProviderID {
		return false
	}
	return slices.ContainsFunc(node.Status.Addresses, func(a corev1.NodeAddress) bool {
		return a.Type == corev1.NodeInternalIP && slices.Contains(l.Node.Addresses, a.Address)
	})
}
