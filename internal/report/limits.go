// Package report keeps a run's report inside Temporal's size limits, and writes the notifications about it.
package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// Fit shortens a report's lists until it is one payload. Every node and every total stays.
func Fit(r spec.Report) spec.Report {
	for most := 2 * facts.MaxNodes; most > 0 && !facts.Fits(r); most /= 2 {
		r.Steps, r.Skips = mostUrgentSteps(r.Steps, most), First(r.Skips, most)
		r.Problems, r.Notes = LimitProblems(r.Problems, most), First(r.Notes, most)
		for i := range r.Steps {
			s := &r.Steps[i]
			s.Output = prose.End(s.Output, max(1000*most/len(r.Steps), 1))
			s.Failures = facts.Failures{Sample: s.Failures}.Plus(facts.Failures{}, max(most/len(r.Steps), 1)).Sample
		}
		for i := range r.Nodes {
			n, share := &r.Nodes[i], most/len(r.Nodes)
			n.Removed, n.Kept, n.Lost = First(n.Removed, share), First(n.Kept, share), First(n.Lost, share)
			n.Rescued = First(n.Rescued, share)
		}
		for i := range r.Selections {
			r.Selections[i].Nodes = First(r.Selections[i].Nodes, most/len(r.Selections))
		}
		if o := r.Outside; o != nil {
			o.LostVolumes = First(o.LostVolumes, most)
		}
		if t := r.Terraform; t != nil {
			t.Destroy, t.Changes = First(t.Destroy, most), First(t.Changes, most)
			t.Destroyed, t.NotFound = First(t.Destroyed, most), First(t.NotFound, most)
			t.Identities = First(t.Identities, most)
			t.Keep, t.Unmatched = First(t.Keep, most), First(t.Unmatched, most)
		}
	}
	return r
}

// mostUrgentSteps caps steps to those of the cluster itself, and of the nodes that most need to be seen.
func mostUrgentSteps(steps []spec.StepReport, most int) []spec.StepReport {
	type rank struct{ need, first int }
	ranks := map[string]rank{"": {need: math.MaxInt}}
	for i, s := range steps {
		node := cmp.Or(ranks[s.Node], rank{first: i + 1})
		// A purge's detail is only its count. Any other tells of force or of a second try.
		if s.Outcome == spec.OutcomeDone && (s.Detail != "" && s.Step != spec.StepPurge || s.FailuresTotal > 0) {
			s.Outcome = spec.OutcomeSkipped
		}
		node.need = max(node.need, Urgency(s.Outcome))
		ranks[s.Node] = node
	}
	return firstInOrder(steps, most, func(i, j int) int {
		a, b := ranks[steps[i].Node], ranks[steps[j].Node]
		return cmp.Or(b.need-a.need, a.first-b.first)
	})
}

// LimitProblems caps problems so that one cause on every node does not crowd out another.
func LimitProblems(problems []spec.Problem, most int) []spec.Problem {
	seen, nth := map[spec.Code]int{}, make([]int, len(problems))
	for i, p := range problems {
		nth[i] = seen[p.Code]
		seen[p.Code]++
	}
	return firstInOrder(problems, most, func(i, j int) int { return nth[i] - nth[j] })
}

// firstInOrder returns, in their own order, the items whose indexes sort first.
func firstInOrder[T any](items []T, most int, compare func(i, j int) int) []T {
	at := make([]int, len(items))
	for i := range at {
		at[i] = i
	}
	slices.SortStableFunc(at, compare)
	at = First(at, most)
	slices.Sort(at)
	return append([]T{}, lists.Map(at, func(i int) T { return items[i] })...)
}

// First returns a copy of the first items. It is never nil, so that JSON shows an empty list.
func First[T any](items []T, most int) []T {
	return append([]T{}, items[:min(len(items), most)]...)
}

// Urgency ranks how much an outcome makes its node need to be seen, where not all nodes can be.
func Urgency(o spec.Outcome) int {
	return slices.Index([]spec.Outcome{spec.OutcomeDone, spec.OutcomeSkipped, spec.OutcomeCancelled, spec.OutcomeRunning, spec.OutcomeFailed}, o)
}
