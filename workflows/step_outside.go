package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

func init() {
	tasks[spec.StepBalancers] = (*run).releaseBalancers
	tasks[spec.StepKarpenter] = (*run).removeKarpenterMachines
	tasks[spec.StepReclaim] = (*run).deleteVolumes
	tasks[spec.StepNewNodes] = (*run).findNewNodes
}

// releaseBalancers comes before the cordon, while the controller that made them still has a node to run on.
func (r *run) releaseBalancers(ctx workflow.Context, _ plan.Node) (string, error) {
	left, err := call[facts.Externals](ctx, r.currentRow().Title, act.ReleaseBalancers, r.outsideInput(nil))
	if err == nil {
		r.plan.Outside.Balancers = r.plan.Outside.Balancers.CorrectedBy(left)
	}
	return "", err
}

// removeKarpenterMachines comes before any other eviction, for which Karpenter would launch more.
func (r *run) removeKarpenterMachines(ctx workflow.Context, _ plan.Node) (string, error) {
	p := r.plan
	result, err := call[activities.KarpenterResult](ctx, r.currentRow().Title, act.RemoveKarpenterMachines, activities.KarpenterInput{
		Route: route(p.Spec, p.Cluster), UID: p.KubernetesUID, Timeout: p.Spec.Drain.Timeout, NodePools: p.Outside.NodePools,
		Dead:      plan.NodeNames(lists.Filter(p.Nodes, p.Skips.Dead)),
		Undrained: plan.NodeNames(lists.Filter(p.Nodes, func(n plan.Node) bool { return p.SkipReason(spec.StepDrain, n) != "" })),
	})
	if err == nil {
		r.plan.Outside.Machines = r.plan.Outside.Machines.CorrectedBy(result.Left)
	}
	return result.Detail, err
}

// findNewNodes is the last look at the cluster. What has joined by now was not approved, and is only reported.
func (r *run) findNewNodes(ctx workflow.Context, _ plan.Node) (string, error) {
	p := r.plan
	found, err := call[activities.NewNodesResult](ctx, "Look for new nodes", act.FindNewNodes, activities.NewNodesInput{
		Route: route(p.Spec, p.Cluster), UID: p.KubernetesUID, Known: lists.Map(p.Nodes, func(n plan.Node) string { return n.Member.UID }),
	})
	r.plan.Outside.NewNodes = found.Nodes
	return r.plan.NewNodesDetail(), err
}

// deleteVolumes comes after the drain, which frees the claims and leaves the storage drivers running.
func (r *run) deleteVolumes(ctx workflow.Context, _ plan.Node) (string, error) {
	left, err := call[facts.Externals](ctx, r.currentRow().Title, act.DeleteVolumes, r.outsideInput(r.plan.Outside.VolumeUIDs))
	if err == nil {
		r.plan.Outside.Volumes = r.plan.Outside.Volumes.CorrectedBy(left)
	}
	return "", err
}

func (r *run) outsideInput(volumes []string) activities.OutsideInput {
	p := r.plan
	return activities.OutsideInput{Route: route(p.Spec, p.Cluster), UID: p.KubernetesUID, Timeout: p.Spec.Drain.Timeout, Volumes: volumes, AllBalancers: p.Format > 0}
}
