package activities

import (
	"context"

	"github.com/sundown/sundown/internal/departure"
	"github.com/sundown/sundown/internal/etcd"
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
	// Peers are, for an etcd node, up to three etcd hosts that stay.
	Peers []HostInput `json:"peers,omitempty"`
	// Volumes is checked before every step, and CleanUp before those that may delete the node in Rancher.
	Volumes plan.VolumeGuard `json:"volumes,omitzero"`
	CleanUp CleanUpGuard     `json:"cleanUp,omitzero"`
}

// InspectLeavingInput lists nodes of one cluster, in the order in which they would leave.
type InspectLeavingInput struct {
	Nodes    []LeaveInput `json:"nodes"`
	ToDrain  bool         `json:"toDrain"`
	ToDelete bool         `json:"toDelete"`
}

// InspectLeaving proves every right and route that taking the nodes out of their cluster needs.
func (a *Activities) InspectLeaving(ctx context.Context, in InspectLeavingInput) (facts.Finding[facts.Leaving], error) {
	return inspect(ctx, "", func(ctx context.Context) (_ facts.Leaving, err error) {
		all := make([]departure.Departure, len(in.Nodes))
		for i, node := range in.Nodes {
			if all[i], err = a.departure(ctx, node, func(string) {}); err != nil {
				return facts.Leaving{}, err
			}
		}
		return departure.Inspect(ctx, all, in.ToDrain, in.ToDelete)
	})
}

// AwaitVolumesDetached waits until no volume is attached to a drained node.
func (a *Activities) AwaitVolumesDetached(ctx context.Context, in LeaveInput) (Guarded, error) {
	return a.depart(ctx, in, departure.Departure.AwaitDetached)
}

// LeaveEtcd takes the node's member out of etcd, if the rest keep their quorum.
func (a *Activities) LeaveEtcd(ctx context.Context, in LeaveInput) (Guarded, error) {
	return a.depart(ctx, in, departure.Departure.LeaveEtcd)
}

// DeleteNode deletes the node in Rancher, if Rancher manages it, and in Kubernetes.
func (a *Activities) DeleteNode(ctx context.Context, in LeaveInput) (Guarded, error) {
	return a.depart(ctx, in, func(d departure.Departure, ctx context.Context) (string, error) { return "", d.Delete(ctx) })
}

// ForgetNode makes sure, after the purge, that the cluster holds nothing more of the node.
func (a *Activities) ForgetNode(ctx context.Context, in LeaveInput) (Guarded, error) {
	return a.depart(ctx, in, departure.Departure.Forget)
}

// depart takes one step of a departure, unless data would be lost that nobody named.
func (a *Activities) depart(ctx context.Context, in LeaveInput, step func(departure.Departure, context.Context) (string, error)) (Guarded, error) {
	return work(ctx, in.Node.Name, func(ctx context.Context, p *pulse) (result Guarded, _ error) {
		d, err := a.departure(ctx, in, p.waiting)
		if err != nil {
			return result, err
		}
		if result.Losses.Volumes, err = checkVolumes(ctx, d.Kube, in.Volumes); err != nil {
			return result, err
		}
		if result.Losses.Pruned, err = a.checkCleanUp(ctx, d.Rancher, in.Cluster, in.Node, in.CleanUp); err != nil {
			return result, err
		}
		result.Detail, err = step(d, ctx)
		return result, err
	})
}

// departure makes the clients of the systems that know the node.
func (a *Activities) departure(ctx context.Context, in LeaveInput, progress func(string)) (d departure.Departure, err error) {
	d = departure.Departure{Node: in.Node, Cluster: in.Cluster, SSH: a.SSH, Timeout: in.Timeout.Or(defaultDrainTimeout), Progress: progress}
	for _, p := range in.Peers {
		d.Peers = append(d.Peers, etcd.Peer{Name: p.Node, Access: p.Access, Pin: p.Pin})
	}
	if in.UID != "" {
		client, err := in.Route.client(ctx)
		if err != nil {
			return d, err
		}
		d.Kube = &kube.Leaver{Client: client, ClusterUID: in.UID, Node: in.Node, Dead: in.Dead, Timeout: d.Timeout, Progress: progress}
	}
	if in.Rancher != nil && in.Node.RancherID != "" {
		d.Rancher, err = rancher.New(*in.Rancher)
	}
	return d, err
}
