package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

func init() { tasks[spec.StepDelete] = (*run).delete }

// delete has two rows in the table: one for the whole cluster, and one for each node that leaves.
func (r *run) delete(ctx workflow.Context, n plan.Node) (string, error) {
	if n.Name == "" {
		return r.deleteCluster(ctx)
	}
	return r.deleteNode(ctx, n)
}

// deleteCluster ends only when Rancher has finished, which it cannot do without the machines.
func (r *run) deleteCluster(ctx workflow.Context) (string, error) {
	in := activities.DeleteInput{Rancher: *r.plan.Spec.Rancher, Cluster: r.plan.Cluster}
	if !r.plan.Removing {
		_, err := callWithLossCheck(ctx, r, "Delete "+in.Cluster.ID+" in Rancher", act.DeleteCluster, func() activities.DeleteInput {
			return activities.DeleteInput{Rancher: in.Rancher, Cluster: in.Cluster, CleanUp: r.cleanUpGuard(r.plan.Nodes...)}
		})
		if r.recordDelete(ctx, plan.Node{}, err); err != nil {
			return "", err
		}
		r.plan.Removing = true
	}
	return "", do(ctx, "Wait until "+in.Cluster.ID+" is gone", act.AwaitClusterGone, in)
}

func (r *run) deleteNode(ctx workflow.Context, n plan.Node) (string, error) {
	detail, err := callWithLossCheck(ctx, r, "Delete the node "+n.Name, act.DeleteNode, r.leaveInputFor(n, n))
	r.recordDelete(ctx, n, err)
	return detail, err
}

// recordDelete notes that Rancher may have accepted the delete of the node, or of all for the zero Node.
func (r *run) recordDelete(ctx workflow.Context, n plan.Node, err error) {
	if err != nil && ctx.Err() == nil && !failedWith(err, spec.CodeRancherRemoving, spec.CodeRancherUnreachable, spec.CodeNodeHeld, spec.CodeUnexpected) {
		return
	}
	for i := range r.plan.Nodes {
		if n.Name == "" || n.Name == r.plan.Nodes[i].Name {
			r.plan.Nodes[i].Attempts.Delete = true
		}
	}
}
