package activities

import (
	"context"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/etcd"
	"github.com/sundown/sundown/internal/kube"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/rancher"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/spec"
)

const defaultDrainTimeout = 5 * time.Minute

// LeaveInput is one node that leaves a cluster that stays.
type LeaveInput struct {
	Route Route `json:"route"`
	// UID is the cluster's in Kubernetes. It is empty when there is no route.
	UID string `json:"uid,omitempty"`
	// Rancher is nil when Rancher does not manage the cluster.
	Rancher *spec.Rancher  `json:"rancher,omitempty"`
	Cluster plan.ClusterID `json:"cluster,omitzero"`
	// Node is the whole member: its roles, addresses and ids all matter.
	Node    plan.Member   `json:"node"`
	Dead    bool          `json:"dead,omitempty"`
	Timeout spec.Duration `json:"timeout,omitempty"`
	// Peers are, for an etcd node, up to three etcd hosts that stay.
	Peers []HostInput `json:"peers,omitempty"`
}

// departure is a LeaveInput with its clients.
type departure struct {
	LeaveInput
	pool     *ssh.Pool
	progress func(string)
	// kube is nil without a route, and rancher unless Rancher manages the node.
	kube    *kube.Leaver
	rancher *rancher.Client
}

func (a *Activities) departure(ctx context.Context, in LeaveInput, progress func(string)) (d departure, err error) {
	d = departure{LeaveInput: in, pool: a.SSH, progress: progress}
	if in.UID != "" {
		client, err := in.Route.client(ctx)
		if err != nil {
			return d, err
		}
		d.kube = &kube.Leaver{Client: client, ClusterUID: in.UID, Node: in.Node, Dead: in.Dead, Timeout: d.timeout(), Progress: progress}
	}
	if in.Rancher != nil && in.Node.RancherID != "" {
		d.rancher, err = rancher.New(*in.Rancher)
	}
	return d, err
}

func (d departure) timeout() time.Duration { return d.Timeout.Or(defaultDrainTimeout) }

// depart takes one step of a departure.
func (a *Activities) depart(ctx context.Context, in LeaveInput, step func(departure, context.Context) (string, error)) (string, error) {
	return work(ctx, in.Node.Name, func(ctx context.Context, p *pulse) (string, error) {
		d, err := a.departure(ctx, in, p.waiting)
		if err != nil {
			return "", err
		}
		return step(d, ctx)
	})
}

// AwaitDetached waits until no volume is attached to a drained node.
func (a *Activities) AwaitDetached(ctx context.Context, in LeaveInput) (string, error) {
	return a.depart(ctx, in, func(d departure, ctx context.Context) (string, error) {
		if d.kube == nil {
			return "not checked, as there is no way to Kubernetes", nil
		}
		return d.kube.AwaitDetached(ctx)
	})
}

// LeaveEtcd takes the node's member out of etcd, if the rest keep their quorum.
// Where Rancher manages the node, that is done by deleting it there.
func (a *Activities) LeaveEtcd(ctx context.Context, in LeaveInput) (string, error) {
	return a.depart(ctx, in, func(d departure, ctx context.Context) (string, error) {
		if err := d.check(ctx); err != nil {
			return "", err
		}
		cluster := d.etcd()
		if cluster == nil {
			// Rancher holds a machine until its member is removed.
			return "left to Rancher, as there is no way to Kubernetes", d.deleteInRancher(ctx)
		}
		return etcd.Leave(ctx, cluster, d.Node, d.timeout(), d.progress)
	})
}

// DeleteNode deletes the node in Rancher, if Rancher manages it, and in Kubernetes.
func (a *Activities) DeleteNode(ctx context.Context, in LeaveInput) (string, error) {
	return a.depart(ctx, in, func(d departure, ctx context.Context) (string, error) {
		if err := d.check(ctx); err != nil {
			return "", err
		}
		if err := d.deleteInRancher(ctx); err != nil || d.kube == nil {
			return "", err
		}
		_, err := d.kube.Delete(ctx)
		return "", err
	})
}

// ForgetNode makes sure, after the purge, that the cluster holds nothing more of the node.
func (a *Activities) ForgetNode(ctx context.Context, in LeaveInput) (string, error) {
	return a.depart(ctx, in, func(d departure, ctx context.Context) (string, error) {
		if d.kube == nil {
			return "not checked, as there is no way to Kubernetes", nil
		}
		notes, err := d.kube.Forget(ctx)
		return strings.Join(notes, "; "), err
	})
}

func (d departure) check(ctx context.Context) error {
	if d.kube == nil {
		return nil
	}
	return d.kube.Check(ctx)
}

func (d departure) deleteInRancher(ctx context.Context) error {
	if d.rancher == nil {
		return nil
	}
	return d.rancher.DeleteNode(ctx, d.Cluster, d.Node, d.progress)
}

// etcd returns nil when only Rancher can see the members.
func (d departure) etcd() etcd.Cluster {
	var cluster etcd.Cluster
	switch {
	case d.Node.Installer == plan.ByRKE || d.Node.Installer == plan.ByKubeadm:
		var peers []etcd.Peer
		for _, p := range d.Peers {
			peers = append(peers, etcd.Peer{Name: p.Node, Access: p.Access, Pin: p.Pin})
		}
		cluster = etcd.Through(d.pool, d.Node.Installer, peers)
	case d.kube != nil:
		cluster = d.kube.Etcd()
	default:
		return nil
	}
	if d.rancher != nil {
		return removedByRancher{cluster, d}
	}
	return cluster
}

// removedByRancher leaves the removal to Rancher, which also tells the other nodes, and would trip over a member that is missing.
type removedByRancher struct {
	etcd.Cluster
	departure departure
}

func (r removedByRancher) Remove(ctx context.Context, _ etcd.Member) error {
	return r.departure.deleteInRancher(ctx)
}
