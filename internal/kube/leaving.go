package kube

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/spec"
)

// LeavingNode is a node that leaves a cluster that stays.
type LeavingNode struct {
	*Client
	ClusterUID string
	Node       facts.Member
	// Dead says that the host is off, so a new Node of its name must be another host's.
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

// Delete deletes the Node, waits until it is gone, and reports whether there was one.
func (l LeavingNode) Delete(ctx context.Context) (existed bool, err error) {
	if err := l.checkCluster(ctx, l.ClusterUID); err != nil {
		return false, err
	}
	var node *corev1.Node
	var deleted types.UID
	gone, err := poll.Until(ctx, l.Timeout, func() (_ bool, err error) {
		// A running kubelet may register again at once. The purge stops it, and Forget deletes that Node.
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
		Fix:     "repair the controller that owns the finalizer, and run again",
	}
}

// Forget makes sure, once the host is purged, that the cluster holds nothing
// that would trouble a new node of the same name. It returns what is worth reporting.
func (l LeavingNode) Forget(ctx context.Context) ([]string, error) {
	if err := l.checkCluster(ctx, l.ClusterUID); err != nil {
		return nil, err
	}
	if _, err := l.current(ctx); fault.Is(err, spec.CodeIdentityChanged) {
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

// passwordTimeout is how long RKE2 and K3s get to delete the password of a Node that is gone.
const passwordTimeout = 10 * time.Second

// passwordSecret names the Secret with which RKE2 and K3s turn away any other host of the node's name.
func passwordSecret(node facts.Member) string {
	if !node.Installer.ManagesEtcd() {
		return ""
	}
	return node.Name + ".node-password." + string(node.Installer)
}

// awaitPasswordGone only reports. The right to read kube-system's Secrets is
// the right to everything, so it is used where it is given and never demanded.
func (l LeavingNode) awaitPasswordGone(ctx context.Context) ([]string, error) {
	name := passwordSecret(l.Node)
	if name == "" {
		return nil, nil
	}
	gone, err := poll.Until(ctx, min(l.Timeout, passwordTimeout), func() (bool, error) {
		l.Progress("waiting for the node's password to go")
		err := l.api.CoreV1().RESTClient().Get().Namespace(metav1.NamespaceSystem).Resource("secrets").Name(name).
			SetHeader("Accept", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1").Do(ctx).Error()
		if isGone(err, name) {
			return true, nil
		}
		return false, err
	})
	state := "is still there"
	if apierrors.IsForbidden(err) {
		state = "could not be looked for"
	} else if gone || err != nil {
		return nil, l.problem(ctx, "look for the node's password", err)
	}
	return []string{fmt.Sprintf("the node's password %s, and would turn away a new node of this name: kubectl -n kube-system delete secret %s", state, name)}, nil
}
