package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/report"
	"github.com/sundown/sundown/spec"
)

// Snapshot is a run at one moment.
type Snapshot struct {
	spec.Report
	Waits []Wait
	// Paused is set when no process is working on the run.
	Paused bool
}

// Wait is what a step in flight is held up by.
type Wait struct{ Node, Text string }

func (w Wait) String() string {
	return strings.TrimPrefix(line(w.Node)+": "+line(w.Text), ": ")
}

const mostWaits = 5

// table draws at most height lines. The nodes in trouble or at work come first.
func (p *page) table(s Snapshot, height int, spinner string) {
	steps := slices.Concat([]spec.Step{spec.StepPreflight}, s.Phases)
	cells := map[string]map[spec.Step]spec.Outcome{}
	wholeCluster := map[spec.Step]bool{}
	for _, e := range s.Steps {
		wholeCluster[e.Step] = e.Node == ""
		if cells[e.Node] == nil {
			cells[e.Node] = map[spec.Step]spec.Outcome{}
		}
		cells[e.Node][e.Step] = e.Outcome
	}
	row := func(n spec.NodeReport) []string {
		row := []string{"  " + line(n.Name)}
		for _, step := range steps {
			if cells[n.Name][step] == "" && wholeCluster[step] {
				row = append(row, "")
			} else {
				row = append(row, mark(cells[n.Name][step], spinner))
			}
		}
		return row
	}

	rows := [][]string{{""}, {bold(line(s.Name))}}
	for _, step := range steps {
		t := tallyOf(s.Report, step)
		summary := mark(overall(t), spinner)
		if ended := t.Done + t.Skipped; large(s.Report) && byNode(s.Report, step) && ended < len(s.Nodes) {
			summary += fmt.Sprintf(" %d/%d", ended, len(s.Nodes))
		}
		rows[0], rows[1] = append(rows[0], faint(string(step))), append(rows[1], summary)
	}

	nodes := s.Nodes
	waits := s.Waits[:min(len(s.Waits), mostWaits)]
	room := max(height-len(rows)-len(waits)-3, 1)
	if len(nodes) > room {
		nodes = slices.Clone(nodes)
		slices.SortStableFunc(nodes, func(a, b spec.NodeReport) int { return cmp.Compare(urgency(cells[b.Name]), urgency(cells[a.Name])) })
		nodes = nodes[:room]
	}
	p.columns(append(rows, lists.Map(nodes, row)...))
	if more := len(s.Nodes) - len(nodes); more > 0 {
		p.printf("  %s", faint(fmt.Sprintf("and %d more nodes%s", more, inBrief(s.Report))))
	}
	for _, w := range waits {
		p.printf("%s", faint(w.String()))
	}
	if more := len(s.Waits) - len(waits); more > 0 {
		p.printf("%s", faint(fmt.Sprintf("and %d more waits", more)))
	}
}

func urgency(cells map[spec.Step]spec.Outcome) int {
	most := 0
	for _, outcome := range cells {
		most = max(most, report.Urgency(outcome))
	}
	return most
}

// inBrief says how far the latest step has come, if that is taken node by node.
func inBrief(r spec.Report) string {
	if t := latest(r); byNode(r, t.Step) {
		return "; " + counts(t, len(r.Nodes))
	}
	return ""
}

func mark(outcome spec.Outcome, spinner string) string {
	switch outcome {
	case spec.OutcomeRunning:
		return warn(spinner)
	case spec.OutcomeDone:
		return good("✓")
	case spec.OutcomeFailed:
		return bad("✗")
	case spec.OutcomeSkipped:
		return warn("skip")
	case spec.OutcomeCancelled:
		return warn("stop")
	}
	return faint("·")
}

// columns aligns cells by their width on the screen, which colours do not add to.
func (p *page) columns(rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], lipgloss.Width(cell))
		}
	}
	for _, row := range rows {
		var text strings.Builder
		for i, cell := range row {
			text.WriteString(lipgloss.PlaceHorizontal(widths[i]+2, lipgloss.Left, cmp.Or(cell, " ")))
		}
		p.printf("%s", strings.TrimRight(text.String(), " "))
	}
}
