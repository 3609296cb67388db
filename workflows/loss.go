package workflows

import (
	"slices"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// guarded calls an activity that refuses to lose data which the request does not name, and records
// what it did lose. An attempt that was already on its way has not heard of a later --lose.
func guarded[In any](ctx workflow.Context, r *run, summary string, activity any, input func() In) (string, error) {
	for {
		lose := r.request.Lose
		result, err := call[activities.Guarded](ctx, summary, activity, input())
		r.plan.Losing(result.Losses)
		if !failedWith(err, spec.CodeDataLoss) || slices.Equal(lose, r.request.Lose) {
			return result.Detail, err
		}
	}
}

// sparingVolumes looks for local volumes before Terraform takes machines away in a run that v0.1.0
// planned, and may have brought this far. Any other has looked at each step on the way.
func (r *run) sparingVolumes(next func(workflow.Context) (string, error)) func(workflow.Context) (string, error) {
	return func(ctx workflow.Context) (string, error) {
		p := r.plan
		nodes := lists.Filter(p.Nodes, func(n plan.Node) bool { return n.Member.UID != "" && !p.Skips.On(spec.StepDelete, n) })
		created := r.journal.outcome(spec.StepCreate, "") == spec.OutcomeDone
		if p.Format > 0 || p.Goal == plan.Teardown || len(nodes) == 0 || created || !r.format.upgrade(ctx) {
			return next(ctx)
		}
		found := inspect[facts.Leaving](ctx, "Look for local volumes", act.InspectLeaving, activities.InspectLeavingInput{
			Nodes: lists.Map(nodes, func(n plan.Node) activities.LeaveInput { return leaveInput(p, n) }),
		})
		if problems := slices.Concat(found.Problems, r.plan.CheckVolumes(found.Facts.Volumes, r.request.Lose)); len(problems) > 0 {
			return "", temporal.NewApplicationError(problems[0].Message, string(problems[0].Code), problems)
		}
		r.plan.Losing(facts.Losses{Volumes: found.Facts.Volumes})
		return next(ctx)
	}
}

func failedWith(err error, codes ...spec.Code) bool {
	return slices.ContainsFunc(activities.Problems(err), func(p spec.Problem) bool { return slices.Contains(codes, p.Code) })
}

func (r *run) cleanUpGuard(nodes ...plan.Node) activities.CleanUpGuard {
	return activities.CleanUpGuard{Lose: r.request.Lose, Hosts: lists.Map(r.plan.ExposedToCleanUp(nodes), func(n plan.Node) activities.ExposedHost {
		if r.plan.Excuse(spec.StepPurge, n) != "" {
			return activities.ExposedHost{Node: n.Name, Seen: new(n.Scan.Facts.Bystanders())}
		}
		return activities.ExposedHost{Node: n.Name, Access: n.Access}
	})}
}

// recordDelete notes that Rancher may have accepted the delete of the node, or of all for the zero Node.
func (r *run) recordDelete(ctx workflow.Context, n plan.Node, err error) {
	if err != nil && ctx.Err() == nil && !failedWith(err, spec.CodeRancherRemoving, spec.CodeRancherUnreachable, spec.CodeNodeHeld, spec.CodeUnexpected) {
		return
	}
	for i := range r.plan.Nodes {
		if n.Name == "" || n.Name == r.plan.Nodes[i].Name {
			r.plan.Nodes[i].Attempts.Delete = true
		}
	}
}
