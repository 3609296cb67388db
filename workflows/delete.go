package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
)

// deleteCluster ends only when Rancher has finished, which it cannot do without the machines.
func (r *run) deleteCluster(ctx workflow.Context) (string, error) {
	in := activities.DeleteInput{Rancher: *r.plan.Spec.Rancher, Cluster: r.plan.Cluster}
	if !r.plan.Removing {
		if err := do(ctx, "Delete "+in.Cluster.ID+" in Rancher", act.DeleteCluster, in); err != nil {
			return "", err
		}
		r.plan.Removing = true
	}
	return "", do(ctx, "Wait until "+in.Cluster.ID+" is gone", act.AwaitClusterGone, in)
}
