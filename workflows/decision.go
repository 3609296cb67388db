package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// decision is what preflight made of its facts.
type decision struct {
	Plan     plan.Plan      `json:"plan"`
	Problems []spec.Problem `json:"problems,omitempty"`
}

// decide makes the plan. Where something is missing, it looks for an earlier run that removed it.
func decide(ctx workflow.Context, found plan.Findings) decision {
	d := recordDecision(ctx, found)
	if !d.Plan.Unproven {
		return d
	}
	found.Removals = inspect[[]plan.Removal](ctx, "Read what earlier runs removed", act.ReadRemovals,
		activities.RemovalsInput{Name: found.Spec.Name, WorkflowID: ID(found.Spec.Name)})
	return recordDecision(ctx, found)
}

// recordDecision writes the decision into the history. A replay reads it from there, so plan.Decide can change freely.
func recordDecision(ctx workflow.Context, found plan.Findings) decision {
	var packed []byte
	err := workflow.SideEffect(ctx, func(workflow.Context) any {
		p, problems := plan.Decide(found)
		if packed := pack(decision{p, problems}); len(packed) <= maxPacked {
			return packed
		}
		return pack(decision{plan.Plan{Goal: p.Goal, Spec: p.Spec, Skips: p.Skips}, []spec.Problem{facts.TooLarge("the plan is too large to be stored")}})
	}).Get(&packed)
	if err != nil {
		panic(err) // it is bytes, which any release reads
	}
	return mustUnpack[decision](packed)
}

// removal answers a later run that asks what this one removed.
func (r *run) removal() (plan.Removal, error) {
	if !r.approved() {
		return plan.Removal{}, nil
	}
	return r.plan.Removal(r.journal.done), nil
}
