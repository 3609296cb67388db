package departure

import (
	"context"
	"errors"
	"fmt"

	"github.com/sundown/sundown/internal/etcd"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/spec"
)

// Inspect proves that these nodes of one cluster could leave it, in this order.
func Inspect(ctx context.Context, all []Departure, toDrain, toDelete bool) (facts.Leaving, error) {
	var seen facts.Leaving
	var errs []error
	add := func(notes []string, err error) {
		seen.Notes, errs = append(seen.Notes, notes...), append(errs, err)
	}
	if len(all) > 0 && all[0].Kube != nil {
		members := make([]facts.Member, len(all))
		for i, d := range all {
			members[i] = d.Node
		}
		found, err := all[0].Kube.InspectLeaving(ctx, members, toDrain, toDelete)
		seen.Pods, seen.Volumes = found.Pods, found.Volumes
		add(found.Notes, err)
	}
	for _, d := range all {
		notes, err := d.inspect(ctx, toDelete)
		add(notes, fault.About(d.Node.Name, err))
	}
	if toDelete {
		add(inspectEtcd(ctx, all))
	}
	return seen, errors.Join(errs...)
}

func (d Departure) inspect(ctx context.Context, toDelete bool) (notes []string, err error) {
	switch {
	case d.Node.Owned:
		return nil, spec.Problem{Code: spec.CodeNodeInPool,
			Message: "this node belongs to a pool, so Rancher or its cloud would replace it",
			Fix:     "scale the pool down in Rancher instead"}
	case !toDelete:
		return nil, nil
	case d.Kube == nil && d.Rancher == nil:
		return nil, spec.Problem{Code: spec.CodeKubernetesConfig,
			Message: "only Kubernetes can delete this node, and there is no way to it",
			Fix:     "name a kubeconfig in the spec's kubernetes section, or leave the Node with --skip delete"}
	case d.Rancher != nil:
		notes, err = d.Rancher.InspectNode(ctx, d.Cluster, d.Node)
	case d.Node.Installer == facts.ByRKE:
		notes = []string{fmt.Sprintf("take %s out of cluster.yml afterwards and run rke up, which tells the other nodes; "+
			"left in, it would be brought back", d.Node.Name)}
	}
	if d.Kube != nil {
		err = errors.Join(err, d.Kube.CheckRoute())
	}
	return notes, err
}

func inspectEtcd(ctx context.Context, all []Departure) ([]string, error) {
	var cluster etcd.Cluster
	var leavers []facts.Member
	for _, d := range all {
		if d.Node.Etcd && !d.Node.Owned {
			cluster, leavers = d.etcd(), append(leavers, d.Node)
		}
	}
	if cluster == nil {
		return nil, nil
	}
	return etcd.Inspect(ctx, cluster, leavers)
}
