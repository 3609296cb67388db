// Package departure takes a node out of a cluster that stays. It decides which
// of Kubernetes, Rancher and etcd is asked to do each step.
package departure

import (
	"context"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/etcd"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/kube"
	"github.com/sundown/sundown/internal/rancher"
	"github.com/sundown/sundown/internal/ssh"
)

// Departure is one node, with the clients of the systems that know it.
type Departure struct {
	Node facts.Member
	// Kube is nil when there is no way to the API server.
	Kube *kube.Leaver
	// Rancher is nil unless Rancher manages the node.
	Rancher *rancher.Client
	Cluster facts.ClusterID
	// Peers are etcd hosts that stay, which SSH reaches.
	Peers []etcd.Peer
	SSH   *ssh.Pool

	Timeout  time.Duration
	Progress func(string)
}

const unchecked = "not checked, as there is no way to Kubernetes"

// AwaitDetached waits until no volume is attached to the drained node.
func (d Departure) AwaitDetached(ctx context.Context) (detail string, err error) {
	if d.Kube == nil {
		return unchecked, nil
	}
	return d.Kube.AwaitDetached(ctx)
}

// LeaveEtcd removes the node's member. Where Rancher manages the node, that is done by deleting it there.
func (d Departure) LeaveEtcd(ctx context.Context) (detail string, err error) {
	if err := d.check(ctx); err != nil {
		return "", err
	}
	cluster := d.etcd()
	if cluster == nil {
		// Rancher holds a machine until its member is removed.
		return "left to Rancher, as there is no way to Kubernetes", d.deleteInRancher(ctx)
	}
	return etcd.Leave(ctx, cluster, d.Node, d.Timeout, d.Progress)
}

// Delete deletes the node in Rancher and in Kubernetes.
func (d Departure) Delete(ctx context.Context) error {
	if err := d.check(ctx); err != nil {
		return err
	}
	if err := d.deleteInRancher(ctx); err != nil || d.Kube == nil {
		return err
	}
	_, err := d.Kube.Delete(ctx)
	return err
}

// Forget removes what the cluster still holds of the purged node.
func (d Departure) Forget(ctx context.Context) (detail string, err error) {
	if d.Kube == nil {
		return unchecked, nil
	}
	notes, err := d.Kube.Forget(ctx)
	return strings.Join(notes, "; "), err
}

func (d Departure) check(ctx context.Context) error {
	if d.Kube == nil {
		return nil
	}
	return d.Kube.Check(ctx)
}

func (d Departure) deleteInRancher(ctx context.Context) error {
	if d.Rancher == nil {
		return nil
	}
	return d.Rancher.DeleteNode(ctx, d.Cluster, d.Node, d.Progress)
}

// etcd returns nil when only Rancher can see the members.
func (d Departure) etcd() etcd.Cluster {
	var cluster etcd.Cluster
	switch {
	case d.Node.Installer == facts.ByRKE || d.Node.Installer == facts.ByKubeadm:
		cluster = etcd.Through(d.SSH, d.Node.Installer, d.Peers)
	case d.Kube != nil:
		cluster = d.Kube.Etcd()
	default:
		return nil
	}
	if d.Rancher != nil {
		return removedByRancher{cluster, d}
	}
	return cluster
}

// removedByRancher leaves the removal to Rancher, which also tells the other nodes, and would trip over a member that is missing.
type removedByRancher struct {
	etcd.Cluster
	departure Departure
}

func (r removedByRancher) Remove(ctx context.Context, _ etcd.Member) error {
	return r.departure.deleteInRancher(ctx)
}
