package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/internal/plan"
)

// check is a teardown's preflight. With nodesFrom it is also a gate before an apply.
func (r *run) check(ctx workflow.Context) error {
	r.gate = r.plan.Spec.NodesFrom != ""
	return r.teardown(ctx)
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
