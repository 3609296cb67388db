package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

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

// table draws at most height lines. The nodes in trouble or at work come first.
func (p *page) table(s Snapshot, height int, spinner string) {
	const mostWaits = 5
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
	row := func(title, node string) []string {
		row := []string{title}
		for _, step := range steps {
			if cells[node][step] == "" && wholeCluster[step] {
				row = append(row, "")
			} else {
				row = append(row, mark(cells[node][step], spinner))
			}
		}
		return row
	}

	header := []string{""}
	for _, step := range steps {
		header = append(header, faint(string(step)))
	}
	cells[""] = overall(s.Report, cells[""])
	rows := [][]string{header, row(bold(line(s.Name)), "")}

	nodes := s.Nodes
	waits := s.Waits[:min(len(s.Waits), mostWaits)]
	room := max(height-len(rows)-len(waits)-3, 1)
	if len(nodes) > room {
		nodes = slices.Clone(nodes)
		slices.SortStableFunc(nodes, func(a, b spec.NodeReport) int { return cmp.Compare(urgency(cells[b.Name]), urgency(cells[a.Name])) })
		nodes = nodes[:room]
	}
	for _, n := range nodes {
		rows = append(rows, row("  "+line(n.Name), n.Name))
	}
	p.columns(rows)
	if more := len(s.Nodes) - len(nodes); more > 0 {
		p.printf("  %s", faint(fmt.Sprintf("and %d more nodes%s", more, tally(s.Report))))
	}
	for _, w := range waits {
		p.printf("%s", faint(w.String()))
	}
	if more := len(s.Waits) - len(waits); more > 0 {
		p.printf("%s", faint(fmt.Sprintf("and %d more waits", more)))
	}
}

// precedence orders outcomes by how much they need to be seen.
var precedence = []spec.Outcome{spec.OutcomeSkipped, spec.OutcomeDone, spec.OutcomeCancelled, spec.OutcomeRunning, spec.OutcomeFailed}

func urgency(cells map[spec.Step]spec.Outcome) int {
	most := 0
	for _, outcome := range cells {
		most = max(most, slices.Index(precedence, outcome))
	}
	return most
}

// overall adds to the cluster's own steps a summary of those taken node by node.
func overall(r spec.Report, own map[spec.Step]spec.Outcome) map[spec.Step]spec.Outcome {
	all := map[spec.Step]spec.Outcome{}
	for _, e := range r.Steps {
		if slices.Index(precedence, e.Outcome) > slices.Index(precedence, all[e.Step]) {
			all[e.Step] = e.Outcome
		}
		all[e.Step] = cmp.Or(own[e.Step], all[e.Step])
	}
	return all
}

// tally says how far the latest step has come, for a cluster too large to show whole.
func tally(r spec.Report) string {
	if len(r.Steps) == 0 || r.Steps[len(r.Steps)-1].Node == "" {
		return ""
	}
	step, ended := r.Steps[len(r.Steps)-1].Step, 0
	for _, e := range r.Steps {
		if e.Step == step && e.Node != "" && (e.Outcome == spec.OutcomeDone || isSkipped(e)) {
			ended++
		}
	}
	return fmt.Sprintf("; %s: %d of %d", step, ended, len(r.Nodes))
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
