package ui

import (
	"io"
	"regexp"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/spec"
)

// Status shows a run's steps for each node, and what the run needs next.
func (pr Printer) Status(w io.Writer, s runs.Snapshot) {
	p := page{Printer: pr}
	p.table(s, 40, "…")
	switch {
	case s.Status == spec.StatusWaiting:
		p.printf("")
		p.plan(s.Report)
		p.printf("%s", p.closingLine(s.Report))
	case s.Interrupted:
		p.printf("\n%s Nothing is working on this run. %s", warn("Interrupted."), p.howToResume(s.Name))
	default:
		p.outcome(s.Report)
		if s.Status == spec.StatusDone && len(s.Phases) == 0 {
			p.printf("For the runs before this one, see `sundown history %s`.", line(s.Name))
		}
	}
	p.show(w)
}

// purgeName matches the name that sundown purge makes up for its hosts.
var purgeName = regexp.MustCompile(`^purge-.*-[0-9a-f]{8}$`)

// CommandOf names the command that starts this kind of run.
func CommandOf(r spec.Report) string {
	if runbookOf(r).TakesEveryNode && purgeName.MatchString(r.Name) {
		return "purge"
	}
	return runbookOf(r).Command
}

func runbookOf(r spec.Report) plan.Runbook { return plan.Goal(r.Workflow).Runbook() }

// Stopping says which step an interrupted command is waiting for.
func Stopping(r spec.Report) string {
	text := "Stopping."
	step := lists.Find(r.Tallies, func(t spec.Tally) bool { return t.Running > 0 }).Step
	if step != "" {
		text = "Stopping the step " + string(step) + "."
	}
	if plan.StepNamed(step).RunsTerraform() {
		text += " Terraform is given time to save its state."
	}
	return text + " Press Ctrl-C again to quit at once."
}
