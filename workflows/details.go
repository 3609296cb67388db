package workflows

import (
	"fmt"
	"strings"
	"unicode"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/spec"
)

// describe keeps the run's page in Temporal's web UI up to date.
func (r *run) describe(ctx workflow.Context) {
	const shown = 10
	var b strings.Builder
	fmt.Fprintf(&b, "**%s** is **%s**\n\n", plain(r.plan.Spec.Name), r.status)
	for _, step := range append([]spec.Step{spec.StepPreflight}, r.plan.Phases...) {
		fmt.Fprintf(&b, "- %s: %s\n", step, r.standing(step))
	}
	for _, p := range capped(r.problems, shown) {
		fmt.Fprintf(&b, "\n**%s** %s: %s. Fix: %s\n", p.Code, plain(p.Node), plain(p.Message), plain(p.Fix))
	}
	for _, note := range capped(r.plan.Notes, shown) {
		fmt.Fprintf(&b, "\nNote: %s\n", plain(note))
	}
	switch r.status {
	case spec.StatusWaiting:
		b.WriteString("\nRead the plan with the `status` query, then send the `approve` update, or cancel.\n")
	case spec.StatusBlocked:
		b.WriteString("\nSend the `retry` or the `skip` update, or cancel.\n")
	}
	workflow.SetCurrentDetails(ctx, b.String())
}

// standing sums up a step over all nodes.
func (r *run) standing(step spec.Step) string {
	if r.status == spec.StatusRunning && step == r.current {
		return "**running**"
	}
	counts := map[spec.Outcome]int{}
	for _, e := range r.journal.entries {
		if e.Step == step {
			counts[e.Outcome]++
		}
	}
	for _, outcome := range []spec.Outcome{spec.OutcomeFailed, spec.OutcomeCancelled, spec.OutcomeRunning, spec.OutcomeDone, spec.OutcomeSkipped} {
		if counts[outcome] > 0 {
			return string(outcome)
		}
	}
	return "to come"
}

// plain makes text safe in the web UI, which renders Markdown, and short enough for a summary.
func plain(text string) string {
	const most = 300
	var b strings.Builder
	for _, c := range text {
		switch {
		case b.Len() > most:
			return b.String() + "…"
		case strings.ContainsRune("\\`*_[]<>#!|~&", c):
			b.WriteString(`\` + string(c))
		case unicode.IsGraphic(c):
			b.WriteRune(c)
		default:
			b.WriteByte(' ')
		}
	}
	return b.String()
}
