package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

func init() {
	tasks[spec.StepBalancers] = (*run).releaseBalancers
	tasks[spec.StepReclaim] = (*run).deleteVolumes
}

// releaseBalancers comes before the cordon, while the controller that made them still has a node to run on.
func (r *run) releaseBalancers(ctx workflow.Context, _ plan.Node) (string, error) {
	left, err := call[facts.Externals](ctx, "Release the load balancers", act.ReleaseBalancers, r.outsideInput(nil))
	if err == nil {
		r.plan.Outside.Balancers = r.plan.Outside.Balancers.CorrectedBy(left)
	}
	return "", err
}

// deleteVolumes comes after the drain, which frees the claims and leaves the storage drivers running.
func (r *run) deleteVolumes(ctx workflow.Context, _ plan.Node) (string, error) {
	left, err := call[facts.Externals](ctx, "Delete the volumes", act.DeleteVolumes, r.outsideInput(r.plan.Outside.VolumeUIDs))
	if err == nil {
		r.plan.Outside.Volumes = r.plan.Outside.Volumes.CorrectedBy(left)
	}
	return "", err
}

func (r *run) outsideInput(volumes []string) activities.OutsideInput {
	p := r.plan
	return activities.OutsideInput{Route: route(p.Spec, p.Cluster), UID: p.KubernetesUID, Timeout: p.Spec.Drain.Timeout, Volumes: volumes}
}
