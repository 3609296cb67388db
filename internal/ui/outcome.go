package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// Outcome says where a run stands, and what to do next.
func Outcome(w io.Writer, r spec.Report) {
	var p page
	if r.Status == spec.StatusDone {
		p.results(r)
		p.stayingMachines(r)
		p.leftOutside(r)
	}
	p.terraformOutcome(r)
	if r.Status == spec.StatusCancelled || len(r.Phases) == 0 {
		p.notes(r)
	}
	if r.Status == spec.StatusDone || len(r.Phases) == 0 {
		p.notChecked(r)
	}
	p.setbacks(r)
	if r.Status == spec.StatusDone || r.Status == spec.StatusCancelled {
		p.lost(r, "Data that was lost:")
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
	case len(r.Phases) == 0 && len(r.NotChecked) > 0:
		return warn("Nothing was found to do.") + " That does not show that " + name + " is gone."
	case len(r.Phases) == 0 && r.Workflow == "Apply":
		return good("Nothing to do:") + " Terraform has no changes."
	case len(r.Phases) == 0 && r.Workflow == "RemoveNode":
		return good("Nothing to do:") + " nothing is left of what was named."
	case len(r.Phases) == 0:
		return good("Nothing to do:") + " nothing is left of " + name + "."
	case r.Status == spec.StatusPlanned:
		return good("Preflight passed.") + " Nothing was changed."
	case slices.ContainsFunc(r.Tallies, func(t spec.Tally) bool { return t.Skipped > 0 }):
		return good("Done") + " in " + elapsed(r) + ", but for what was skipped."
	}
	return good("Done") + " in " + elapsed(r) + "."
}

func elapsed(r spec.Report) string {
	if len(r.Tallies) == 0 {
		return duration(0)
	}
	return duration(latest(r).EndedAt.Sub(r.Tallies[0].StartedAt))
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
	p.hostResults(r)
	shown := map[spec.Step]int{}
	for _, s := range r.Steps {
		skipped, title := s.Outcome == spec.OutcomeSkipped, bold
		if skipped {
			title = warn
		}
		// These are skipped only along with another step, which says why.
		along := slices.Contains([]spec.Step{spec.StepCordon, spec.StepVerify, spec.StepForget}, s.Step)
		if skipped && along || !skipped && (s.Detail == "" || s.Step == spec.StepPurge) {
			continue
		}
		if shown[s.Step]++; shown[s.Step] <= manyNodes {
			p.printf("%s %s", title(stepTitle(s)+":"), line(s.Detail))
		}
	}
	for _, t := range r.Tallies {
		if shown[t.Step] > manyNodes {
			p.printf("%s the like on other nodes; %d skipped in all", warn(string(t.Step)+":"), t.Skipped)
		}
	}
}

func (p *page) hostResults(r spec.Report) {
	var hosts, removed, kept int
	for _, n := range r.Nodes {
		if n.RemovedTotal+n.KeptTotal == 0 {
			continue
		}
		hosts, removed, kept = hosts+1, removed+n.RemovedTotal, kept+n.KeptTotal
		text := "removed " + items(n.Removed, n.RemovedTotal)
		if n.KeptTotal > 0 {
			text += "; kept " + items(n.Kept, n.KeptTotal)
		}
		if !large(r) {
			p.printf("%s %s", bold(line(n.Name)+":"), text)
		}
	}
	if large(r) && hosts > 0 {
		p.printf("%s removed %s; kept %d", bold(prose.Count(hosts, "host")+":"), prose.Count(removed, "item"), kept)
	}
}

func stepTitle(s spec.StepReport) string {
	return strings.TrimSpace(string(s.Step) + " " + line(s.Node))
}

func (p *page) notChecked(r spec.Report) {
	if len(r.NotChecked) > 0 {
		p.printf("\n%s", warn("Not checked, and taken to be gone because of --missing-ok:"))
	}
	for _, what := range r.NotChecked {
		p.printf("  %s", hanging(what, 2))
	}
}

func (p *page) notes(r spec.Report) {
	if len(r.Notes) > 0 {
		p.printf("")
	}
	for _, note := range r.Notes {
		p.printf("%s %s", warn("Note:"), hanging(note, 6))
	}
	if more := r.NotesTotal - len(r.Notes); more > 0 {
		p.printf("and %s more", prose.Count(more, "note"))
	}
}

// problems shows the first few of each kind, since one cause can fail every node.
func (p *page) problems(r spec.Report) {
	const mostOfAKind = 10
	seen := map[spec.Code]int{}
	var others []spec.Problem
	for _, problem := range r.Problems {
		if seen[problem.Code]++; seen[problem.Code] > mostOfAKind && problem.Node != "" {
			others = append(others, problem)
			continue
		}
		p.printf("")
		p.problem(problem)
	}
	if more := len(others) + r.ProblemsTotal - len(r.Problems); more > 0 {
		p.printf("\nand %d more problems", more)
	}
	for len(others) > 0 {
		code := others[0].Code
		alike := func(problem spec.Problem) bool { return problem.Code == code }
		nodes := lists.Map(lists.Filter(others, alike), func(problem spec.Problem) string { return problem.Node })
		p.printf("  %s %s", faint("["+line(string(code))+"]"), some(nodes, len(nodes), 20))
		others = slices.DeleteFunc(others, alike)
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
