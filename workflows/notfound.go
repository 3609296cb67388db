package workflows

import (
	"slices"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// acceptNotFound judges what a provider has stopped finding since preflight, after another look at the hosts.
// If it returns no error, the plan has accounted for each, and Terraform may drop it from the state.
func (r *run) acceptNotFound(ctx workflow.Context, result facts.TerraformResult) error {
	nodes := r.plan.WithMachineAmong(result.NotFound)
	up := map[string]bool{}
	each(ctx, len(nodes), func(ctx workflow.Context, i int) {
		if n := nodes[i]; n.Scanned() {
			now := inspect[facts.Host](ctx, "Check whether "+n.Name+" is still up", act.InspectHost, hostInput(n))
			up[n.Name] = now.Facts.ID.HostKey == n.Scan.Facts.ID.HostKey // another machine may have its address by now
		}
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if problems := r.plan.Accept(plan.Absence{
		Changes: result.NotFound, Seeing: result.Seeing, MissingOK: r.request.MissingOK,
		Nodes: nodes, Answers: func(n plan.Node) bool { return up[n.Name] },
	}); len(problems) > 0 {
		return failure(problems)
	}
	absent := lists.Map(result.NotFound, func(c facts.Change) facts.Change {
		if c.Status = c.Status.Absent(); c.Status == facts.ChangeNotFound && r.book.goal == plan.Apply {
			r.plan.Terraform.NotFound = append(slices.Clip(r.plan.Terraform.NotFound), c.Address)
		}
		return c
	})
	r.plan.Terraform = r.plan.Terraform.Marking(absent)
	return nil
}

// failure is the error with which a step blocks on these problems.
func failure(problems []spec.Problem) error {
	return temporal.NewApplicationError(problems[0].Message, string(problems[0].Code), problems)
}
