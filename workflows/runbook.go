package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// runbook is all that one workflow does differently from another.
type runbook struct {
	goal plan.Goal
	// survey gathers preflight's facts.
	survey func(workflow.Context, *plan.Findings)
	// order lists the steps. The plan leaves out those with nothing to do, and puts the hooks in.
	order func(spec.Spec) []spec.Step
}

// carryOut changes nothing before the plan is agreed. Then each phase ends on
// all nodes, with its effect seen, before the next begins. Called again, it
// passes over what is done.
func (r *run) carryOut(ctx workflow.Context) error {
	if err := r.agree(ctx); err != nil {
		return err
	}
	for _, step := range r.plan.Phases {
		if r.format.upgrade(ctx) {
			r.plan = r.plan.RestoreNodes()
		}
		if err := r.take(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) take(ctx workflow.Context, step spec.Step) error {
	switch step {
	case spec.StepRelease:
		return r.onCluster(ctx, step, r.release)
	case spec.StepBalancers:
		return r.onCluster(ctx, step, r.releaseBalancers)
	case spec.StepReclaim:
		return r.onCluster(ctx, step, r.deleteVolumes)
	case spec.StepCordon:
		return r.onCluster(ctx, step, r.cordon)
	case spec.StepDrain:
		return r.onNodes(ctx, step, r.drain)
	case spec.StepAttachments:
		return r.onNodes(ctx, step, r.detach)
	case spec.StepEtcd:
		return r.leaveEtcd(ctx)
	case spec.StepDelete:
		if r.book.goal == plan.Teardown {
			return r.onCluster(ctx, step, r.deleteCluster)
		}
		return r.onNodes(ctx, step, r.deleteNode)
	case spec.StepPurge:
		return r.onNodes(ctx, step, r.purge)
	case spec.StepVerify:
		return r.onNodes(ctx, step, r.verify)
	case spec.StepForget:
		return r.onNodes(ctx, step, r.forget)
	case spec.StepDestroy:
		return r.onCluster(ctx, step, r.sparingVolumes(r.destroy))
	case spec.StepCreate:
		return r.onCluster(ctx, step, r.sparingVolumes(r.create))
	case spec.StepCheck:
		return r.onCluster(ctx, step, r.checkDocker)
	case spec.StepApply:
		return r.onCluster(ctx, step, r.sparingVolumes(r.apply))
	}
	return r.hook(ctx, step)
}
