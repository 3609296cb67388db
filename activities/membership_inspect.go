package activities

import (
	"context"
	"errors"
	"fmt"

	"github.com/sundown/sundown/internal/etcd"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// InspectLeavingInput lists nodes of one cluster, in the order in which they would leave.
type InspectLeavingInput struct {
	Nodes    []LeaveInput `json:"nodes"`
	ToDrain  bool         `json:"toDrain"`
	ToDelete bool         `json:"toDelete"`
}

// InspectLeaving proves every right and route that taking the nodes out of their cluster needs.
func (a *Activities) InspectLeaving(ctx context.Context, in InspectLeavingInput) (plan.Finding[plan.Leaving], error) {
	return inspect(ctx, "", func(ctx context.Context) (facts plan.Leaving, _ error) {
		var all []departure
		var members []plan.Member
		for _, node := range in.Nodes {
			d, err := a.departure(ctx, node, func(string) {})
			if err != nil {
				return facts, err
			}
			all, members = append(all, d), append(members, d.Node)
		}
		var errs []error
		add := func(notes []string, err error) { facts.Notes, errs = append(facts.Notes, notes...), append(errs, err) }
		if len(all) > 0 && all[0].kube != nil {
			found, err := all[0].kube.InspectLeaving(ctx, members, in.ToDrain, in.ToDelete)
			facts.Pods = found.Pods
			add(found.Notes, err)
		}
		for _, d := range all {
			notes, err := d.inspect(ctx, in.ToDelete)
			add(notes, about(d.Node.Name, err))
		}
		if in.ToDelete {
			add(inspectEtcd(ctx, all))
		}
		return facts, errors.Join(errs...)
	})
}

func (d departure) inspect(ctx context.Context, toDelete bool) (notes []string, err error) {
	switch {
	case d.Node.Owned:
		return nil, spec.Problem{Code: spec.CodeNodeInPool,
			Message: "this node belongs to a pool, so Rancher or its cloud would replace it",
			Fix:     "scale the pool down in Rancher instead"}
	case !toDelete:
		return nil, nil
	case d.kube == nil && d.rancher == nil:
		return nil, spec.Problem{Code: spec.CodeKubernetesConfig,
			Message: "only Kubernetes can delete this node, and there is no way to it",
			Fix:     "name a kubeconfig in the spec's kubernetes section, or leave the Node with --skip delete"}
	case d.rancher != nil:
		notes, err = d.rancher.InspectNode(ctx, d.Cluster, d.Node)
	case d.Node.Installer == plan.ByRKE:
		notes = []string{fmt.Sprintf("take %s out of cluster.yml afterwards and run rke up, which tells the other nodes; "+
			"left in, it would be brought back", d.Node.Name)}
	}
	if d.kube != nil {
		err = errors.Join(err, d.kube.CheckRoute())
	}
	return notes, err
}

func inspectEtcd(ctx context.Context, all []departure) ([]string, error) {
	var cluster etcd.Cluster
	var leavers []plan.Member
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

// about says which node the problems in err concern.
func about(node string, err error) error {
	var errs []error
	for _, problem := range flatten(err) {
		problem.Node = node
		errs = append(errs, problem)
	}
	return errors.Join(errs...)
}
