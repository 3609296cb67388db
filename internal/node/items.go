package node

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// item is one thing on a host.
type item struct {
	spec.Item
	// id is what its source removes it by. Unlike a name, it cannot pass to something else.
	id   string
	rank rank
}

func summarise(items []item, sample int) plan.Items {
	if len(items) == 0 || sample <= 0 {
		return plan.Items{Total: len(items)}
	}
	all := make([]spec.Item, len(items))
	for i, it := range items {
		all[i] = it.Item
	}
	slices.SortFunc(all, func(a, b spec.Item) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	return plan.Items{Total: len(all), Sample: all[:min(sample, len(all))]}
}

// names lists the first few items for a message.
func names(items []item) string {
	const most = 3
	var first []string
	for _, it := range items[:min(most, len(items))] {
		first = append(first, it.Name)
	}
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(first, ", "), len(items)-most)
	}
	return strings.Join(first, ", ")
}
