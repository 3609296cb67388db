package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// RemoveNode takes the request's nodes out of a cluster that stays.
func RemoveNode(ctx workflow.Context, request spec.Request, from Checkpoint) (spec.Report, error) {
	return execute(ctx, request, from, plan.RemoveNode, inspectForRemoval)
}

func inspectForRemoval(ctx workflow.Context, f *plan.Findings) {
	inParallel(ctx,
		func(ctx workflow.Context) { readSource(ctx, f) },
		func(ctx workflow.Context) { inspectCluster(ctx, f) },
		func(ctx workflow.Context) {
			if f.TriesTerraform() {
				f.Terraform = inspect[facts.Terraform](ctx, "List Terraform's machines", act.ListMachines, *f.Spec.Terraform)
			}
		},
	)
	f.ChooseLeavingNodes()
	inParallel(ctx,
		func(ctx workflow.Context) { inspectLeaving(ctx, f) },
		func(ctx workflow.Context) {
			if machines := plan.Machines(f.Nodes); f.TriesTerraform() && len(machines) > 0 && len(f.Terraform.Problems) == 0 {
				f.Terraform = inspect[facts.Terraform](ctx, "Make a trial destroy plan", act.InspectMachines,
					activities.InspectMachinesInput{Terraform: *f.Spec.Terraform, Machines: machines, Names: terraformNames(f.Spec.Hooks, f.Nodes)})
			}
		},
	)
}
