package plan

import (
	"cmp"
	"slices"

	"github.com/sundown/sundown/internal/prose"
)

// few lists the first names and counts the rest, to keep a message readable.
func few(names []string) string { return cmp.Or(prose.Few(names, 10), "(none)") }

// Plus adds the items of a later attempt, keeping at most sample of them by name.
func (i Items) Plus(more Items, sample int) Items {
	all := slices.Concat(i.Sample, more.Sample)
	return Items{Total: i.Total + more.Total, Sample: all[:min(len(all), sample)]}
}
