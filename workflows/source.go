package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/internal/plan"
)

// surveyGate is a teardown's survey. With nodesFrom it is also a gate before an apply.
func surveyGate(ctx workflow.Context, f *plan.Facts) {
	f.Gate = f.Spec.NodesFrom != ""
	surveyCluster(ctx, f)
}

// readSource goes before every other check: the hosts need its answer, and a
// trial plan would wait for the same Terraform folder.
func readSource(ctx workflow.Context, f *plan.Facts) {
	if f.Spec.NodesFrom == "" {
		return
	}
	origin := plan.OriginOf(f.Spec, f.Spec.NodesFrom)
	origin.Planned = f.Gate
	f.Source = inspect[plan.Source](ctx, "Read the nodes", act.ReadSource, origin)
	f.Source.Facts.From = f.Spec.NodesFrom
}
