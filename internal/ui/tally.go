package ui

import (
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// manyNodes is where lines for each node give way to counts.
const manyNodes = 50

func large(r spec.Report) bool { return len(r.Nodes) > manyNodes }

// tallyOf is zero for a step that was not reached.
func tallyOf(r spec.Report, step spec.Step) spec.Tally {
	return lists.Find(r.Tallies, func(t spec.Tally) bool { return t.Step == step })
}

func latest(r spec.Report) spec.Tally {
	if len(r.Tallies) == 0 {
		return spec.Tally{}
	}
	return r.Tallies[len(r.Tallies)-1]
}

// byNode reports whether a step was reached, and has no entry for the cluster as a whole.
func byNode(r spec.Report, step spec.Step) bool {
	return overall(tallyOf(r, step)) != "" && !slices.ContainsFunc(r.Steps, func(e spec.StepReport) bool { return e.Step == step && e.Node == "" })
}

// overall is a step's outcome on all nodes together. It is skipped only if no node took it.
func overall(t spec.Tally) spec.Outcome {
	switch {
	case t.Failed > 0:
		return spec.OutcomeFailed
	case t.Running > 0:
		return spec.OutcomeRunning
	case t.Cancelled > 0:
		return spec.OutcomeCancelled
	case t.Done > 0:
		return spec.OutcomeDone
	case t.Skipped > 0:
		return spec.OutcomeSkipped
	}
	return ""
}

func counts(t spec.Tally, nodes int) string {
	text := fmt.Sprintf("%s: %d of %d done", t.Step, t.Done, nodes)
	if t.Skipped > 0 {
		text += fmt.Sprintf(", %d skipped", t.Skipped)
	}
	if t.Failed > 0 {
		text += fmt.Sprintf(", %d failed", t.Failed)
	}
	return text
}
