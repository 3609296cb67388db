package activities

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/host"
	"github.com/sundown/sundown/internal/kube"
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
			if in.ToDrain || in.ToDelete {
				notes, endpointErr := nodes[0].kube.CheckEndpoint(ctx, members, a.resolverFor(nodes))
				found.Notes, err = append(found.Notes, notes...), errors.Join(err, endpointErr)
			}
		}
		errs := []error{err}
		for _, n := range nodes {
			notes, err := n.inspect(ctx, in.ToDelete)
			found.Notes, errs = append(found.Notes, notes...), append(errs, fault.About(n.Node.Name, err))
		}
		if in.ToDelete {
			errs = append(errs, a.inspectEtcd(ctx, nodes, &found))
		}
		return found, errors.Join(errs...)
	})
}

func (n leavingNode) inspect(ctx context.Context, toDelete bool) (notes []string, err error) {
	switch {
	case n.Node.Owned:
		return nil, spec.Problem{Code: spec.CodeNodeInPool,
			Message: "this node belongs to a pool, so Rancher, Cluster API or a cloud would replace it",
			Fix:     "scale the pool down instead"}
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

// resolverFor looks a name up as a node that stays would, since it may be only in the nodes' /etc/hosts. Failing that, it asks here.
func (a *Activities) resolverFor(nodes []leavingNode) kube.Resolver {
	peers := lists.Find(nodes, func(n leavingNode) bool { return len(n.Peers) > 0 }).Peers
	return func(ctx context.Context, name string) []string {
		var all []string
		for _, p := range peers {
			// A control-plane node may map the name to itself, so each is asked.
			all = append(all, host.Resolve(ctx, a.SSH.Remote(), p.Access, p.Pin, name)...)
		}
		if len(all) == 0 {
			all, _ = net.DefaultResolver.LookupHost(ctx, name) // the caller reports a name that is not found
		}
		return all
	}
}
