package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// Outcome says where a run stands, and what to do next.
func Outcome(w io.Writer, r spec.Report) {
	var p page
	if r.Status == spec.StatusDone {
		p.results(r)
		p.leftOutside(r)
	}
	if r.Status == spec.StatusCancelled || len(r.Phases) == 0 {
		p.notes(r)
	}
	p.problems(r)
	p.printf("\n%s", verdict(r))
	p.show(w)
}

func verdict(r spec.Report) string {
	name := line(r.Name)
	switch r.Status {
	case spec.StatusRefused:
		return bad("Refused:") + " " + prose.Count(r.ProblemsTotal, "problem") + ". Nothing was changed."
	case spec.StatusBlocked:
		return warn("Blocked.") + " Run the same command again to go on, or end the run with `sundown cancel " + name + "`."
	case spec.StatusWaiting:
		return warn("Waiting for approval.") + " Run `sundown approve " + name + "` or `sundown cancel " + name + "`."
	case spec.StatusCancelled:
		return warn("Cancelled.")
	case spec.StatusRunning:
		return "Running."
	}
	switch {
	case len(r.Phases) == 0 && r.Workflow == "Apply":
		return good("Nothing to do:") + " Terraform has no changes."
	case len(r.Phases) == 0 && r.Workflow == "RemoveNode":
		return good("Nothing to do:") + " nothing is left of what was named."
	case len(r.Phases) == 0:
		return good("Nothing to do:") + " nothing is left of " + name + "."
	case r.Status == spec.StatusPlanned:
		return good("Preflight passed.") + " Nothing was changed."
	case slices.ContainsFunc(r.Steps, isSkipped):
		return good("Done") + " in " + elapsed(r) + ", but for what was skipped."
	}
	return good("Done") + " in " + elapsed(r) + "."
}

func isSkipped(s spec.StepReport) bool { return s.Outcome == spec.OutcomeSkipped }

func elapsed(r spec.Report) string {
	last := slices.MaxFunc(r.Steps, func(a, b spec.StepReport) int { return a.EndedAt.Compare(b.EndedAt) })
	return duration(last.EndedAt.Sub(r.Steps[0].StartedAt))
}

func duration(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

func (p *page) results(r spec.Report) {
	if len(r.Phases) > 0 {
		p.printf("")
	}
	for _, n := range r.Nodes {
		if n.RemovedTotal+n.KeptTotal == 0 {
			continue
		}
		text := "removed " + items(n.Removed, n.RemovedTotal)
		if n.KeptTotal > 0 {
			text += "; kept " + items(n.Kept, n.KeptTotal)
		}
		p.printf("%s %s", bold(line(n.Name)+":"), text)
	}
	for _, s := range r.Steps {
		// These are skipped only along with another step, which says why.
		if isSkipped(s) && !slices.Contains([]spec.Step{spec.StepCordon, spec.StepVerify, spec.StepForget}, s.Step) {
			p.printf("%s %s", warn(stepTitle(s)+":"), line(s.Detail))
		} else if s.Detail != "" && !isSkipped(s) && s.Step != spec.StepPurge {
			p.printf("%s %s", bold(stepTitle(s)+":"), line(s.Detail))
		}
	}
}

func stepTitle(s spec.StepReport) string {
	return strings.TrimSpace(string(s.Step) + " " + line(s.Node))
}

func (p *page) notes(r spec.Report) {
	if len(r.Notes) > 0 {
		p.printf("")
	}
	for _, note := range r.Notes {
		p.printf("%s %s", warn("Note:"), hanging(note, 6))
	}
}

func (p *page) problems(r spec.Report) {
	for _, problem := range r.Problems {
		p.printf("")
		p.problem(problem)
	}
	if more := r.ProblemsTotal - len(r.Problems); more > 0 {
		p.printf("\nand %d more problems", more)
	}
}

func (p *page) problem(problem spec.Problem) {
	where := ""
	if problem.Node != "" {
		where = bold(line(problem.Node)+":") + " "
	}
	p.printf("%s %s%s %s", bad("✗"), where, hanging(problem.Message, 2), faint("["+line(string(problem.Code))+"]"))
	if problem.Fix != "" {
		p.printf("  fix: %s", hanging(problem.Fix, 7))
	}
}

// Problem shows a problem that belongs to no report.
func Problem(w io.Writer, problem spec.Problem) {
	var p page
	p.problem(problem)
	p.show(w)
}
