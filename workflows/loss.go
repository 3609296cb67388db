package workflows

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// callWithLossCheck calls an activity that refuses to lose data which the request does not name, and records
// what it did lose. An attempt that had already started does not have a later --lose.
func callWithLossCheck[In any](ctx workflow.Context, r *run, summary string, activity any, input func() In) (string, error) {
	for {
		lose := r.request.Lose
		result, err := call[activities.StepResult](ctx, summary, activity, input())
		r.plan.RecordLosses(result.Losses)
		if !failedWith(err, spec.CodeDataLoss) || slices.Equal(lose, r.request.Lose) {
			return result.Detail, err
		}
	}
}

func (r *run) cleanUpGuard(nodes ...plan.Node) activities.CleanUpGuard {
	return activities.CleanUpGuard{Lose: r.request.Lose, Hosts: lists.Map(r.plan.ExposedToCleanUp(nodes), func(n plan.Node) activities.ExposedHost {
		if r.plan.SkipReason(spec.StepPurge, n) != "" {
			return activities.ExposedHost{Node: n.Name, Seen: new(n.Scan.Facts.Bystanders())}
		}
		return activities.ExposedHost{Node: n.Name, Access: n.Access}
	})}
}
