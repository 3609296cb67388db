package workflows

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// preflight checks every node and system, makes the plan, and returns every
// reason not to carry it out. A retry or a skip starts it over.
func (r *run) preflight(ctx workflow.Context) ([]spec.Problem, error) {
	for ctx.Err() == nil {
		if problems := protection(r.plan.Spec); len(problems) > 0 && !r.request.DryRun {
			return problems, nil
		}
		if r.history.tooLong(ctx, history{}) {
			return nil, errHistoryTooLong
		}
		r.plan, r.journal = plan.Plan{Goal: r.plan.Goal, Spec: r.plan.Spec, Skips: r.plan.Skips}, newJournal(nil, nil)
		r.journal.begin(ctx, spec.StepPreflight, "")

		attempt := r.interruptible(ctx, spec.StepPreflight)
		found := plan.Findings{
			Goal: r.plan.Goal, Spec: r.plan.Spec, Skips: r.plan.Skips,
			Named: r.request.Nodes, Live: r.request.Live, Expect: r.request.Expect, MissingOK: r.request.MissingOK, Lose: r.request.Lose,
		}
		upgraded := r.format.upgrade(ctx)
		found.Format1 = !upgraded
		r.inspect(attempt, &found)
		inspectRescueDir(attempt, &found)
		var d decision
		switch {
		// What v0.1.0 found is too little for today's checks.
		case attempt.Err() != nil, !upgraded && r.format.upgrade(ctx):
			continue
		case upgraded:
			d = decide(attempt, found)
		default:
			d.Plan, d.Problems = plan.DecideFormat1(found)
		}
		if attempt.Err() == nil {
			r.plan = d.Plan.WithCache()
			r.recordPreflight(ctx, d.Problems)
			return d.Problems, nil
		}
	}
	r.journal.end(ctx, spec.StepPreflight, "", spec.OutcomeCancelled, "")
	return nil, ctx.Err()
}

// recordPreflight waits for the plan, since only that knows the nodes' names.
func (r *run) recordPreflight(ctx workflow.Context, problems []spec.Problem) {
	outcome := func(failed bool) spec.Outcome {
		if failed {
			return spec.OutcomeFailed
		}
		return spec.OutcomeDone
	}
	r.journal.end(ctx, spec.StepPreflight, "", outcome(len(problems) > 0), "")
	started := r.journal.entry(ctx, spec.StepPreflight, "").StartedAt
	failed := map[string]bool{}
	for _, p := range problems {
		failed[p.Node] = true
	}
	for _, n := range slices.Concat(r.plan.NodesFor(spec.StepPurge), r.plan.Planned) {
		if failed[n.Name] || n.Scanned() {
			r.journal.entry(ctx, spec.StepPreflight, n.Name).StartedAt = started
			r.journal.end(ctx, spec.StepPreflight, n.Name, outcome(failed[n.Name]), "")
		}
	}
}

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
