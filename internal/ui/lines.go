package ui

import (
	"io"

	"github.com/sundown/sundown/spec"
)

// lines writes each change once, for logs.
type lines struct {
	w     io.Writer
	steps map[string]spec.Outcome
	// tenths is how far each step of a large cluster had come when it was last counted.
	tenths map[spec.Step]int
	waits  map[string]string
}

func newLines(w io.Writer) *lines {
	return &lines{w: w, steps: map[string]spec.Outcome{}, tenths: map[spec.Step]int{}, waits: map[string]string{}}
}

func (l *lines) Update(s Snapshot) {
	var p page
	waits := s.Waits
	if large(s.Report) {
		waits = waits[:min(len(waits), mostWaits)]
	}
	for _, t := range s.Tallies {
		for _, e := range s.Steps {
			if e.Step == t.Step && (!large(s.Report) || e.Node == "" || e.Outcome == spec.OutcomeFailed) {
				l.step(&p, e)
			}
		}
		if large(s.Report) && byNode(s.Report, t.Step) {
			l.count(&p, t, len(s.Nodes))
		}
	}
	for _, w := range waits {
		if l.waits[w.Node] != w.Text {
			l.waits[w.Node] = w.Text
			p.printf("  %s", w)
		}
	}
	p.show(l.w)
}

func (l *lines) step(p *page, e spec.StepReport) {
	title := stepTitle(e)
	if l.steps[title] == e.Outcome {
		return
	}
	l.steps[title] = e.Outcome
	text := title + ": " + string(e.Outcome)
	if e.Outcome == spec.OutcomeDone {
		text += " in " + duration(e.EndedAt.Sub(e.StartedAt))
	}
	if e.Detail != "" {
		text += " (" + line(e.Detail) + ")"
	}
	p.printf("%s", text)
}

func (l *lines) count(p *page, t spec.Tally, nodes int) {
	tenths := 10 * (t.Done + t.Skipped + t.Failed) / nodes
	if before, counted := l.tenths[t.Step]; !counted || tenths != before {
		l.tenths[t.Step] = tenths
		p.printf("%s", counts(t, nodes))
	}
}

func (l *lines) Pause() {}
