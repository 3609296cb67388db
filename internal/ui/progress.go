package ui

import (
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/spec"
)

// Progress follows a run.
type Progress interface {
	// Update shows what is new.
	Update(runs.Snapshot)
	// Pause leaves what was shown in place, so that something else can be written below it.
	Pause()
}

// NewProgress returns a live table if f is a terminal, and plain lines if not.
func NewProgress(f *os.File) Progress {
	if IsTerminal(f) && os.Getenv("TERM") != "dumb" {
		return &live{terminal: f}
	}
	return newLines(f)
}

// live redraws a table in place. It leaves the terminal's modes alone, so that
// Ctrl-C, Ctrl-Z and even kill -9 leave a working shell.
type live struct {
	terminal *os.File
	drawn    int
	frame    int
}

var spinner = strings.Split("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏", "")

func (l *live) Update(s runs.Snapshot) {
	width, height, err := term.GetSize(int(l.terminal.Fd()))
	if err != nil || width == 0 {
		width, height = 80, 24
	}
	l.frame++
	var table, screen page
	table.table(s, height-1, spinner[l.frame%len(spinner)])
	if l.drawn > 0 {
		screen.WriteString("\r" + ansi.CursorUp(l.drawn))
	}
	l.drawn = 0
	// A line that wrapped would throw off the count of lines to go back up.
	for text := range strings.Lines(table.String()) {
		screen.printf("%s", ansi.Truncate(strings.TrimSuffix(text, "\n"), width-1, "…")+ansi.EraseLineRight)
		l.drawn++
	}
	screen.WriteString(ansi.EraseScreenBelow)
	screen.show(l.terminal)
}

func (l *live) Pause() { l.drawn = 0 }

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

func (l *lines) Update(s runs.Snapshot) {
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
			l.count(&p, t, max(selectionOf(s.Report, t.Step).NodesTotal, 1))
		}
	}
	for _, w := range waits {
		if l.waits[w.Node] != w.Text {
			l.waits[w.Node] = w.Text
			p.printf("  %s", waitText(w))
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
