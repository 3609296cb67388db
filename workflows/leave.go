package workflows

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// inspectLeaving checks the hosts that leave, and then that the cluster will let them go.
func inspectLeaving(ctx workflow.Context, f *plan.Facts) {
	together(ctx,
		func(ctx workflow.Context) { inspectNodes(ctx, f) },
		func(ctx workflow.Context) { inspectHosts(ctx, f.Draft(), f.Peers) },
	)
	draft := f.Draft()
	in := activities.InspectLeavingInput{ToDrain: !f.Skips.Step(spec.StepDrain), ToDelete: !f.Skips.Step(spec.StepDelete)}
	for _, n := range f.Nodes {
		if n.Member.Name != "" {
			in.Nodes = append(in.Nodes, leaveInput(draft, n))
		}
	}
	if len(in.Nodes) > 0 && (in.ToDrain || in.ToDelete) {
		f.Leaving = inspect[plan.Leaving](ctx, "Check that the nodes can leave", act.InspectLeaving, in)
	}
}

// detach waits for the node's volumes, which a cloud may delete along with a machine that still holds them.
func (r *run) detach(ctx workflow.Context, n plan.Node) (string, error) {
	return call[string](ctx, "Wait for the volumes of "+n.Name, act.AwaitDetached, leaveInput(r.plan, n))
}

// leaveEtcd takes one member at a time, and those that are down first: each of them only weighs on the quorum.
func (r *run) leaveEtcd(ctx workflow.Context) error {
	for _, up := range []bool{false, true} {
		for i, n := range slices.Clone(r.plan.Nodes) {
			if !n.Member.Etcd || n.Member.Ready != up {
				continue
			}
			err := r.step(ctx, spec.StepLeave, func() []plan.Node { return r.plan.Nodes[i : i+1] },
				func(ctx workflow.Context, n plan.Node) (string, error) {
					return call[string](ctx, "Take "+n.Name+" out of etcd", act.LeaveEtcd, leaveInput(r.plan, n))
				})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) deleteNode(ctx workflow.Context, n plan.Node) (string, error) {
	return call[string](ctx, "Delete the node "+n.Name, act.DeleteNode, leaveInput(r.plan, n))
}

// forget comes after the purge, since a kubelet that still ran could register its Node again.
func (r *run) forget(ctx workflow.Context, n plan.Node) (string, error) {
	return call[string](ctx, "Check that "+n.Name+" stays gone", act.ForgetNode, leaveInput(r.plan, n))
}

func leaveInput(p plan.Plan, n plan.Node) activities.LeaveInput {
	in := activities.LeaveInput{
		Route: route(p.Spec, p.Cluster), UID: p.KubernetesUID,
		Rancher: p.Spec.Rancher, Cluster: p.Cluster,
		Node: n.Member, Dead: p.Skips.Dead(n), Timeout: p.Spec.Drain.Timeout,
	}
	for _, peer := range p.Peers {
		if n.Member.Etcd {
			in.Peers = append(in.Peers, hostInput(p, peer))
		}
	}
	return in
}
