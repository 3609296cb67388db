package ui

import (
	"cmp"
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
func (pr Printer) Outcome(w io.Writer, r spec.Report) {
	p := page{Printer: pr}
	p.outcome(r)
	p.show(w)
}

func (p *page) outcome(r spec.Report) {
	if r.Status == spec.StatusDone {
		p.results(r)
		p.stayingMachines(r)
		p.keptOutside(r)
	}
	p.terraformOutcome(r)
	if r.Status == spec.StatusCancelled || len(r.Phases) == 0 {
		p.notes(r)
	}
	if r.Status == spec.StatusDone || len(r.Phases) == 0 {
		p.notChecked(r)
	}
	p.failedAttempts(r)
	p.rescued(r)
	if r.Status == spec.StatusDone || r.Status == spec.StatusCancelled {
		p.lost(r, "Data that was lost:")
	}
	p.problems(r)
	p.printf("\n%s", p.closingLine(r))
}

func (p *page) closingLine(r spec.Report) string {
	name := line(r.Name)
	switch r.Status {
	case spec.StatusRefused:
		return bad("Refused:") + " " + prose.Count(r.ProblemsTotal, "problem") + ". Nothing was changed."
	case spec.StatusBlocked:
		return warn("Blocked.") + " " + p.howToResume(r.Name)
	case spec.StatusWaiting:
		if r.Signatures != nil {
			return awaitedSignatures(r)
		}
		return warn("Waiting for approval.") + " Run `sundown approve " + name + "` or `sundown cancel " + name + "`."
	case spec.StatusCancelled:
		return warn("Cancelled.")
	case spec.StatusRunning:
		return "Running."
	}
	switch {
	case len(r.Phases) == 0 && len(r.NotChecked) > 0:
		return warn("Nothing was found to do.") + " That does not show that " + name + " is gone."
	case len(r.Phases) == 0:
		return good("Nothing to do:") + " " + cmp.Or(runbookOf(r).NothingToDo, "nothing is left of "+name) + exceptKept(r.Terraform) + "."
	case r.Status == spec.StatusPlanned:
		return good("Preflight passed.") + " Nothing was changed."
	}
	return good("Done") + " in " + elapsed(r) + "." + skippedSteps(r)
}

func exceptKept(t *spec.TerraformReport) string {
	if t == nil || t.KeepTotal == 0 {
		return ""
	}
	return ", except " + prose.Count(t.KeepTotal, "kept Terraform resource")
}

func (p *page) howToResume(name string) string {
	cancel := "`sundown cancel " + line(name) + "`"
	if p.ResumeCommand == "" {
		return "Run the same command again to resume, or end the run with " + cancel + "."
	}
	return "End it with " + cancel + " or, to resume it,\n  run: " + line(p.ResumeCommand)
}

// dependentSteps are skipped only along with another step, which says why.
var dependentSteps = []spec.Step{spec.StepCordon, spec.StepVerify, spec.StepForget}

// skippedSteps is a sentence such as " Skipped: the drain of node-2.", or is empty.
func skippedSteps(r spec.Report) string {
	var parts []string
	for _, t := range r.Tallies {
		if t.Skipped == 0 || slices.Contains(dependentSteps, t.Step) {
			continue
		}
		text, onNodes := "the step "+string(t.Step), " on "
		if t.Step == spec.StepDrain || t.Step == spec.StepPurge {
			text, onNodes = "the "+string(t.Step), " of "
		}
		skipped := lists.Filter(r.Steps, func(s spec.StepReport) bool { return s.Step == t.Step && s.Outcome == spec.OutcomeSkipped })
		if nodes := lists.Distinct(lists.Map(skipped, func(s spec.StepReport) string { return s.Node })...); len(nodes) > 0 {
			text += onNodes + prose.FewOf(nodes, t.Skipped, 3)
		}
		parts = append(parts, line(text))
	}
	if len(parts) == 0 {
		return ""
	}
	return " " + warn("Skipped:") + " " + strings.Join(parts, "; ") + "."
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

// results shows what the purge did, and each step's remarks. A remark that several nodes share is shown once.
func (p *page) results(r spec.Report) {
	if len(r.Phases) > 0 {
		p.printf("")
	}
	p.purged(r)
	remarks := lists.Filter(r.Steps, func(s spec.StepReport) bool {
		if s.Outcome == spec.OutcomeSkipped {
			return !slices.Contains(dependentSteps, s.Step)
		}
		return s.Detail != "" && s.Step != spec.StepPurge && s.Step != spec.StepRescue
	})
	for _, ofStep := range groupBy(remarks, func(s spec.StepReport) spec.Step { return s.Step }) {
		groups := groupBy(ofStep, func(s spec.StepReport) string { return s.Detail })
		shown := groups[:p.limit(len(groups), manyNodes)]
		for _, same := range shown {
			s, title := same[0], bold
			if s.Outcome == spec.OutcomeSkipped {
				title = warn
			}
			s.Node = p.names(lists.Map(same, func(s spec.StepReport) string { return s.Node }))
			p.printf("%s %s", title(stepTitle(s)+":"), line(s.Detail))
		}
		if len(groups) > len(shown) {
			p.printf("%s remarks on more nodes; --verbose lists them", warn(string(ofStep[0].Step)+":"))
		}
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
	p.andMore(r.NotesTotal - len(r.Notes))
}
