package activities

import (
	"context"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/kube"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/rancher"
	"github.com/sundown/sundown/spec"
)

// LeaveInput is one node that leaves a cluster that stays.
type LeaveInput struct {
	Route Route `json:"route"`
	// UID is the cluster's in Kubernetes. It is empty when there is no route.
	UID string `json:"uid,omitempty"`
	// Rancher is nil when Rancher does not manage the cluster.
	Rancher *spec.Rancher   `json:"rancher,omitempty"`
	Cluster facts.ClusterID `json:"cluster,omitzero"`
	// Node is the whole member: its roles, addresses and ids all matter.
	Node    facts.Member  `json:"node"`
	Dead    bool          `json:"dead,omitempty"`
	Timeout spec.Duration `json:"timeout,omitempty"`
	// Host is the node's own, for an etcd node that is to be purged.
	Host *HostInput `json:"host,omitempty"`
	// Peers are, for an etcd or control-plane node, a few etcd hosts that stay.
	Peers []HostInput `json:"peers,omitempty"`
	// Events is set when those also run Kubespray's etcd for events.
	Events bool `json:"events,omitempty"`
	// Presumed is set in preflight for a node of which only etcd can tell whether it has a member.
	Presumed bool `json:"presumed,omitempty"`
	// Volumes is checked before every step, and CleanUp before those that may delete the node in Rancher.
	Volumes plan.VolumeGuard `json:"volumes,omitzero"`
	CleanUp CleanUpGuard     `json:"cleanUp,omitzero"`
}

// noKubernetes is the detail of a step that has nobody to ask.
const noKubernetes = "not checked, as there is no way to Kubernetes"

// AwaitVolumesDetached waits until no volume is attached to a drained node.
func (a *Activities) AwaitVolumesDetached(ctx context.Context, in LeaveInput) (StepResult, error) {
	return a.leaveStep(ctx, in, func(ctx context.Context, n leavingNode) (string, error) {
		if n.kube == nil {
			return noKubernetes, nil
		}
		return n.kube.AwaitDetached(ctx)
	})
}

// DeleteNode deletes the node in Rancher, if Rancher manages it, and in Kubernetes.
func (a *Activities) DeleteNode(ctx context.Context, in LeaveInput) (StepResult, error) {
	return a.leaveStep(ctx, in, func(ctx context.Context, n leavingNode) (string, error) {
		if err := n.checkIdentity(ctx); err != nil {
			return "", err
		}
		if err := n.deleteInRancher(ctx); err != nil || n.kube == nil {
			return "", err
		}
		_, err := n.kube.Delete(ctx)
		return "", err
	})
}

// ForgetNode makes sure, after the purge, that the cluster holds nothing more of the node.
func (a *Activities) ForgetNode(ctx context.Context, in LeaveInput) (StepResult, error) {
	return a.leaveStep(ctx, in, func(ctx context.Context, n leavingNode) (string, error) {
		if n.kube == nil {
			return noKubernetes, nil
		}
		inEtcd, err := a.forgetInEtcd(ctx, n)
		if err != nil {
			return "", err
		}
		notes, err := n.kube.Forget(ctx)
		return strings.Join(append(inEtcd, notes...), "; "), err
	})
}

// leaveStep runs one step for a leaving node, unless that would lose data which nobody approved.
func (a *Activities) leaveStep(ctx context.Context, in LeaveInput, step func(context.Context, leavingNode) (string, error)) (StepResult, error) {
	return withHeartbeat(ctx, in.Node.Name, func(ctx context.Context, p *heartbeat) (result StepResult, _ error) {
		n, err := newLeavingNode(ctx, in, p.setWaiting)
		if err != nil {
			return result, err
		}
		if result.Losses.Volumes, err = checkVolumes(ctx, n.kube, in.Volumes); err != nil {
			return result, err
		}
		if result.Losses.Pruned, err = a.checkCleanUp(ctx, n.rancher, in.Cluster, in.Node, in.CleanUp); err != nil {
			return result, err
		}
		result.Detail, err = step(ctx, n)
		return result, err
	})
}

// leavingNode is one node, with the clients of the systems that know it.
type leavingNode struct {
	LeaveInput
	// kube is nil when there is no route to the API server, and rancher unless Rancher manages the node.
	kube     *kube.LeavingNode
	rancher  *rancher.Client
	progress func(string)
}

func newLeavingNode(ctx context.Context, in LeaveInput, progress func(string)) (n leavingNode, err error) {
	n = leavingNode{LeaveInput: in, progress: progress}
	if in.UID != "" {
		client, err := in.Route.client(ctx)
		if err != nil {
			return n, err
		}
		n.kube = &kube.LeavingNode{Client: client, ClusterUID: in.UID, Node: in.Node, Dead: in.Dead, Timeout: in.Timeout.Or(defaultDrainTimeout), Progress: progress}
	}
	if in.Rancher != nil && in.Node.RancherID != "" {
		n.rancher, err = rancher.New(*in.Rancher)
	}
	return n, err
}

func (n leavingNode) checkIdentity(ctx context.Context) error {
	if n.kube == nil {
		return nil
	}
	return n.kube.Check(ctx)
}

func (n leavingNode) deleteInRancher(ctx context.Context) error {
	if n.rancher == nil {
		return nil
	}
	return n.rancher.DeleteNode(ctx, n.Cluster, n.Node, n.progress)
}
