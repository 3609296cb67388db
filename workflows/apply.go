package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// Apply runs terraform apply after preflight. It first drains and purges the nodes that the plan removes.
func Apply(ctx workflow.Context, request spec.Request, from Checkpoint) (spec.Report, error) {
	return execute(ctx, request, from, plan.Apply, inspectForApply)
}

// inspectForApply always asks the cluster, whose nodes show whether this is its state. It may
// not exist yet, so what is wrong with it counts only if a node can be affected.
func inspectForApply(ctx workflow.Context, f *plan.Findings) {
	f.Terraform = inspect[facts.Terraform](ctx, "Make a plan", act.InspectApply, inspectTerraformInput(f.Spec))
	if len(f.Terraform.Problems) > 0 {
		return
	}
	readSource(ctx, f)
	if !f.Format1 || plan.RemovesMachines(f.Terraform.Facts, f.Spec) {
		inspectCluster(ctx, f)
	}
	f.ChooseLeavingNodes()
	inParallel(ctx,
		func(ctx workflow.Context) { inspectLeaving(ctx, f) },
		func(ctx workflow.Context) { inspectStaying(ctx, f, f.Planned) },
	)
}
