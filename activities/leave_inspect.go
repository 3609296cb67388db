package activities

import (
	"context"
	"errors"
	"fmt"

	"github.com/sundown/sundown/internal/etcd"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// InspectLeavingInput lists nodes of one cluster, in the order in which they would leave.
type InspectLeavingInput struct {
	Nodes    []LeaveInput `json:"nodes"`
	ToDrain  bool         `json:"toDrain"`
	ToDelete bool         `json:"toDelete"`
}

// InspectLeaving proves every right and route that taking the nodes out of their cluster needs.
func (a *Activities) InspectLeaving(ctx context.Context, in InspectLeavingInput) (facts.Finding[facts.Leaving], error) {
	return inspect(ctx, "", func(ctx context.Context) (found facts.Leaving, err error) {
		nodes := make([]leavingNode, len(in.Nodes))
		for i, node := range in.Nodes {
			if nodes[i], err = newLeavingNode(ctx, node, func(string) {}); err != nil {
				return found, err
			}
		}
		if len(nodes) > 0 && nodes[0].kube != nil {
			members := lists.Map(nodes, func(n leavingNode) facts.Member { return n.Node })
			found, err = nodes[0].kube.InspectLeaving(ctx, members, in.ToDrain, in.ToDelete)
		}
		errs := []error{err}
		for _, n := range nodes {
			notes, err := n.inspect(ctx, in.ToDelete)
			found.Notes, errs = append(found.Notes, notes...), append(errs, fault.About(n.Node.Name, err))
		}
		if in.ToDelete {
			notes, err := a.inspectEtcd(ctx, nodes)
			found.Notes, errs = append(found.Notes, notes...), append(errs, err)
		}
		return found, errors.Join(errs...)
	})
}

func (n leavingNode) inspect(ctx context.Context, toDelete bool) (notes []string, err error) {
	switch {
	case n.Node.Owned:
		return nil, spec.Problem{Code: spec.CodeNodeInPool,
			Message: "this node belongs to a pool, so Rancher or its cloud would replace it",
			Fix:     "scale the pool down in Rancher instead"}
	case !toDelete:
		return nil, nil
	case n.kube == nil && n.rancher == nil:
		return nil, spec.Problem{Code: spec.CodeKubernetesConfig,
			Message: "only Kubernetes can delete this node, and there is no way to it",
			Fix:     "name a kubeconfig in the spec's kubernetes section, or leave the Node with --skip delete"}
	case n.rancher != nil:
		notes, err = n.rancher.InspectNode(ctx, n.Cluster, n.Node)
	case n.Node.Installer == facts.ByRKE:
		notes = []string{fmt.Sprintf("take %s out of cluster.yml afterwards and run rke up, which tells the other nodes; "+
			"left in, it would be brought back", n.Node.Name)}
	}
	if n.kube != nil {
		err = errors.Join(err, n.kube.CheckRoute())
	}
	return notes, err
}

func (a *Activities) inspectEtcd(ctx context.Context, all []leavingNode) ([]string, error) {
	var cluster etcd.Cluster
	var leaving []facts.Member
	for _, n := range all {
		if n.Node.Etcd && !n.Node.Owned {
			cluster, leaving = a.etcdOf(n), append(leaving, n.Node)
		}
	}
	if cluster == nil {
		return nil, nil
	}
	return etcd.Inspect(ctx, cluster, leaving)
}
