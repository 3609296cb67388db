package kube

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/spec"
)

// Leaver is a node that leaves a cluster that stays.
type Leaver struct {
	*Client
	ClusterUID string
	Node       plan.Member
	// Dead says that the host is off, so that a Node of its name cannot be its doing.
	Dead     bool
	Timeout  time.Duration
	Progress func(string)
}

// Check returns nil unless the cluster is another, or another host has taken the node's name.
func (l Leaver) Check(ctx context.Context) error {
	if err := l.checkCluster(ctx, l.ClusterUID); err != nil {
		return err
	}
	_, err := l.current(ctx)
	return err
}

// current returns the Node that the leaving host has now, if any. A kubelet
// that restarts after its Node was deleted registers a new one.
func (l Leaver) current(ctx context.Context) (*corev1.Node, error) {
	node, err := l.api.CoreV1().Nodes().Get(ctx, l.Node.Name, metav1.GetOptions{})
	switch {
	case isGone(err, l.Node.Name):
		return nil, nil
	case err != nil:
		return nil, l.problem(ctx, "read node "+l.Node.Name, err)
	case string(node.UID) == l.Node.UID || l.sameHost(node):
		return node, nil
	}
	return nil, spec.Problem{
		Code:    spec.CodeIdentityChanged,
		Message: fmt.Sprintf("another host (%s) has registered as node %s since the plan", few(addressesOf(node)), node.Name),
		Fix:     "cancel this run and plan again",
	}
}

// sameHost relies on the leaving machine still running, so that no other has its address.
func (l Leaver) sameHost(node *corev1.Node) bool {
	if l.Dead || node.Spec.ProviderID != "" && node.Spec.ProviderID != l.Node.ProviderID {
		return false
	}
	return slices.ContainsFunc(node.Status.Addresses, func(a corev1.NodeAddress) bool {
		return a.Type == corev1.NodeInternalIP && slices.Contains(l.Node.Addresses, a.Address)
	})
}

// Delete deletes the Node, waits until it is gone, and reports whether there was one.
func (l Leaver) Delete(ctx context.Context) (existed bool, err error) {
	if err := l.checkCluster(ctx, l.ClusterUID); err != nil {
		return false, err
	}
	var node *corev1.Node
	var deleted types.UID
	gone, err := poll.Until(ctx, l.Timeout, func() (_ bool, err error) {
		// A kubelet that registers again as fast as its Node is deleted is the purge's to stop.
		if node, err = l.current(ctx); node == nil || deleted != "" && node.UID != deleted {
			return true, err
		}
		l.Progress("waiting for the Node to go")
		if deleted = node.UID; node.DeletionTimestamp != nil {
			return false, nil
		}
		return false, l.deleteByUID(ctx, "node", node, l.api.CoreV1().Nodes().Delete)
	})
	if gone || err != nil {
		return deleted != "", err
	}
	return true, spec.Problem{
		Code:    spec.CodeNodeHeld,
		Message: fmt.Sprintf("node %s was deleted, but is held by the finalizer %s", node.Name, few(node.Finalizers)),
		Fix:     "mend the controller that owns the finalizer, and run again",
	}
}

// Forget makes sure, once the host is purged, that the cluster holds nothing
// that would trouble a new node of the same name. It returns what is worth reporting.
func (l Leaver) Forget(ctx context.Context) ([]string, error) {
	if err := l.checkCluster(ctx, l.ClusterUID); err != nil {
		return nil, err
	}
	if _, err := l.current(ctx); hasCode(err, spec.CodeIdentityChanged) {
		return []string{"another host has joined under this name, and was left alone"}, nil
	}
	again, err := l.Delete(ctx)
	if err != nil {
		return nil, err
	}
	notes, err := l.awaitPasswordGone(ctx)
	if again {
		notes = append(notes, "deleted the Node again, as its kubelet had registered anew")
	}
	return notes, err
}
