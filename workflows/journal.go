package workflows

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// journal records each step on each node once, with its latest outcome and all its attempts.
type journal struct {
	entries []spec.StepReport
	at      map[journalKey]int
	begun   map[spec.Step]bool
	// calls numbers the steps' activities in this history.
	calls int
	// approvedPlan is the plan as it was before this history's first step, since steps write what they find into it.
	approvedPlan *plan.Plan
}

type journalKey struct {
	step spec.Step
	node string
}

func newJournal(entries []spec.StepReport, begun map[spec.Step]bool) journal {
	j := journal{entries: entries, at: map[journalKey]int{}, begun: begun}
	if begun == nil {
		j.begun = map[spec.Step]bool{}
	}
	for i, e := range entries {
		j.at[journalKey{e.Step, e.Node}] = i
		// A checkpoint of v0.1.0 has no count.
		if e.Outcome != spec.OutcomeSkipped {
			entries[i].Attempts = max(e.Attempts, 1)
		}
	}
	return j
}

func (j *journal) entry(ctx workflow.Context, step spec.Step, node string) *spec.StepReport {
	i, ok := j.at[journalKey{step, node}]
	if !ok {
		i = len(j.entries)
		j.at[journalKey{step, node}] = i
		j.entries = append(j.entries, spec.StepReport{Step: step, Node: node, StartedAt: workflow.Now(ctx)})
	}
	return &j.entries[i]
}

func (j *journal) begin(ctx workflow.Context, step spec.Step, node string) {
	e := j.entry(ctx, step, node)
	e.Outcome, e.Detail, e.Output, e.EndedAt = spec.OutcomeRunning, "", "", time.Time{}
	e.Attempts++
	j.begun[step] = true
}

func (j *journal) end(ctx workflow.Context, step spec.Step, node string, outcome spec.Outcome, detail string) {
	e := j.entry(ctx, step, node)
	e.Outcome, e.Detail, e.EndedAt = outcome, detail, workflow.Now(ctx)
	// Preflight learns a node's name only as it ends.
	if outcome != spec.OutcomeSkipped {
		e.Attempts = max(e.Attempts, 1)
	}
}

// outcome is "" for a step that was never reached.
func (j *journal) outcome(step spec.Step, node string) spec.Outcome {
	if i, ok := j.at[journalKey{step, node}]; ok {
		return j.entries[i].Outcome
	}
	return ""
}

func (j *journal) done(step spec.Step, node string) bool {
	return j.outcome(step, node) == spec.OutcomeDone
}

// tallies sums up each step that was reached.
func (j *journal) tallies() []spec.Tally {
	tallies := []spec.Tally{}
	for _, e := range j.entries {
		i := slices.IndexFunc(tallies, func(t spec.Tally) bool { return t.Step == e.Step })
		if i < 0 {
			i, tallies = len(tallies), append(tallies, spec.Tally{Step: e.Step, StartedAt: e.StartedAt})
		}
		t := &tallies[i]
		switch e.Outcome {
		case spec.OutcomeRunning:
			t.Running++
		case spec.OutcomeDone:
			t.Done++
		case spec.OutcomeFailed:
			t.Failed++
		case spec.OutcomeSkipped:
			t.Skipped++
		case spec.OutcomeCancelled:
			t.Cancelled++
		}
		if e.EndedAt.After(t.EndedAt) {
			t.EndedAt = e.EndedAt
		}
	}
	return tallies
}
