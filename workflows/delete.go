package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/plan"
)

// deleteCluster ends only when Rancher has finished, which it cannot do without the machines.
func (r *run) deleteCluster(ctx workflow.Context) (string, error) {
	in := activities.DeleteInput{Rancher: *r.plan.Spec.Rancher, Cluster: r.plan.Cluster}
	if !r.plan.Removing {
		_, err := guarded(ctx, r, "Delete "+in.Cluster.ID+" in Rancher", act.DeleteCluster, func() activities.DeleteInput {
			return activities.DeleteInput{Rancher: in.Rancher, Cluster: in.Cluster, CleanUp: r.cleanUpGuard(r.plan.Nodes...)}
		})
		if r.recordDelete(ctx, plan.Node{}, err); err != nil {
			return "", err
		}
		r.plan.Removing = true
	}
	return "", do(ctx, "Wait until "+in.Cluster.ID+" is gone", act.AwaitClusterGone, in)
}
