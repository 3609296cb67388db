package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/report"
	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/spec"
)

func waitText(w runs.Wait) string {
	return strings.TrimPrefix(line(w.Node)+": "+line(w.Text), ": ")
}

const mostWaits = 5

// table draws at most height lines. The nodes in trouble or at work come first.
func (p *page) table(s runs.Snapshot, height int, spinner string) {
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
			if cells[n.Name][step] == "" && (wholeCluster[step] || leavesOut(s.Report, step, n.Name)) {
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
		if ended, nodes := t.Done+t.Skipped, selectionOf(s.Report, step).NodesTotal; large(s.Report) && byNode(s.Report, step) && ended < nodes {
			summary += fmt.Sprintf(" %d/%d", ended, nodes)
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
		text := fmt.Sprintf("and %d more nodes", more)
		if t := latest(s.Report); byNode(s.Report, t.Step) {
			text += "; " + counts(t, selectionOf(s.Report, t.Step).NodesTotal)
		}
		p.printf("  %s", faint(text))
	}
	for _, w := range waits {
		p.printf("%s", faint(waitText(w)))
	}
	p.andMore(len(s.Waits) - len(waits))
}

// leavesOut reports whether a step is for other nodes than this one.
func leavesOut(r spec.Report, step spec.Step, node string) bool {
	return slices.ContainsFunc(r.Selections, func(s spec.Selection) bool { return s.Step == step && !slices.Contains(s.Nodes, node) })
}

func urgency(cells map[spec.Step]spec.Outcome) int {
	most := 0
	for _, outcome := range cells {
		most = max(most, report.Urgency(outcome))
	}
	return most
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
