// Package workflows holds the runbooks: the order of steps, the waiting and the
// approval. It does no I/O.
package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// Teardown takes a whole cluster apart.
func Teardown(ctx workflow.Context, request spec.Request, from Checkpoint) (spec.Report, error) {
	return execute(ctx, request, from, plan.Teardown, inspectForTeardown)
}

// Preflight checks that a teardown could finish, and changes nothing.
func Preflight(ctx workflow.Context, request spec.Request, from Checkpoint) (spec.Report, error) {
	request.DryRun = true
	return execute(ctx, request, from, plan.Teardown, inspectForPreflight)
}

// inspectForTeardown looks at everything at once, except where one check needs another's result.
func inspectForTeardown(ctx workflow.Context, f *plan.Findings) {
	readSource(ctx, f)
	f.Nodes = f.Listed()
	listed := len(f.Nodes) > 0
	inParallel(ctx,
		func(ctx workflow.Context) {
			inspectCluster(ctx, f)
			if !listed {
				f.Nodes = f.Discovered()
				inspectNodes(ctx, f)
			}
		},
		func(ctx workflow.Context) {
			if listed {
				inspectNodes(ctx, f)
			}
		},
		func(ctx workflow.Context) {
			if f.TriesTerraform() {
				f.Terraform = inspect[facts.Terraform](ctx, "Make a trial destroy plan", act.InspectDestroy, inspectTerraformInput(f.Spec))
			}
		},
	)
}

// inspectForPreflight checks what a teardown would. With nodesFrom it is also the check before an apply.
func inspectForPreflight(ctx workflow.Context, f *plan.Findings) {
	f.BeforeApply = f.Spec.NodesFrom != ""
	inspectForTeardown(ctx, f)
}
