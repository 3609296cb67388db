package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/spec"
)

// journal records each step on each node once, with its latest outcome.
type journal struct {
	entries []spec.StepReport
	at      map[journalKey]int
	begun   map[spec.Step]bool
}

type journalKey struct {
	step spec.Step
	node string
}

func (j *journal) entry(ctx workflow.Context, step spec.Step, node string) *spec.StepReport {
	if j.at == nil {
		j.at, j.begun = map[journalKey]int{}, map[spec.Step]bool{}
	}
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
	*e = spec.StepReport{Step: step, Node: node, Outcome: spec.OutcomeRunning, StartedAt: e.StartedAt}
	j.begun[step] = true
}

func (j *journal) end(ctx workflow.Context, step spec.Step, node string, outcome spec.Outcome, detail string) {
	e := j.entry(ctx, step, node)
	e.Outcome, e.Detail, e.EndedAt = outcome, detail, workflow.Now(ctx)
}

// outcome is "" for a step that was never reached.
func (j *journal) outcome(step spec.Step, node string) spec.Outcome {
	if i, ok := j.at[journalKey{step, node}]; ok {
		return j.entries[i].Outcome
	}
	return ""
}
