package workflows

import (
	"cmp"
	"math"
	"slices"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// fitted shortens a report's lists until it is one payload. Every node and every total stays.
func fitted(r spec.Report) spec.Report {
	for most := 2 * facts.MaxNodes; most > 0 && !facts.Fits(r); most /= 2 {
		r.Steps, r.Skips = pressing(r.Steps, most), capped(r.Skips, most)
		r.Problems, r.Notes = varied(r.Problems, most), capped(r.Notes, most)
		for i := range r.Steps {
			s := &r.Steps[i]
			s.Failures = activities.Failures{Sample: s.Failures}.Plus(activities.Failures{}, max(most/len(r.Steps), 1)).Sample
		}
		for i := range r.Nodes {
			n, share := &r.Nodes[i], most/len(r.Nodes)
			n.Removed, n.Kept, n.Lost = capped(n.Removed, share), capped(n.Kept, share), capped(n.Lost, share)
		}
		if t := r.Terraform; t != nil {
			t.Destroy, t.Changes = capped(t.Destroy, most), capped(t.Changes, most)
			t.Destroyed, t.NotFound = capped(t.Destroyed, most), capped(t.NotFound, most)
			t.Keep, t.Unmatched = capped(t.Keep, most), capped(t.Unmatched, most)
		}
	}
	return r
}

// pressing caps steps to those of the cluster itself, and of the nodes that most need to be seen.
func pressing(steps []spec.StepReport, most int) []spec.StepReport {
	type rank struct{ need, first int }
	ranks := map[string]rank{"": {need: math.MaxInt}}
	for i, s := range steps {
		node := cmp.Or(ranks[s.Node], rank{first: i + 1})
		// A purge's detail is only its count. Any other tells of force or of a second try.
		if s.Outcome == spec.OutcomeDone && (s.Detail != "" && s.Step != spec.StepPurge || s.FailuresTotal > 0) {
			s.Outcome = spec.OutcomeSkipped
		}
		node.need = max(node.need, plan.Urgency(s.Outcome))
		ranks[s.Node] = node
	}
	return best(steps, most, func(i, j int) int {
		a, b := ranks[steps[i].Node], ranks[steps[j].Node]
		return cmp.Or(b.need-a.need, a.first-b.first)
	})
}

// varied caps problems so that one cause on every node does not crowd out another.
func varied(problems []spec.Problem, most int) []spec.Problem {
	seen, nth := map[spec.Code]int{}, make([]int, len(problems))
	for i, p := range problems {
		nth[i] = seen[p.Code]
		seen[p.Code]++
	}
	return best(problems, most, func(i, j int) int { return nth[i] - nth[j] })
}

// best returns, in their own order, the items whose indexes sort first.
func best[T any](items []T, most int, compare func(i, j int) int) []T {
	at := make([]int, len(items))
	for i := range at {
		at[i] = i
	}
	slices.SortStableFunc(at, compare)
	at = capped(at, most)
	slices.Sort(at)
	return append([]T{}, lists.Map(at, func(i int) T { return items[i] })...)
}

func capped[T any](items []T, most int) []T {
	return append([]T{}, items[:min(len(items), most)]...)
}
