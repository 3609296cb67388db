package plan

import (
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
)

// index finds the items of a list by the names and addresses that they go by.
type index map[string][]int

func newIndex[T any](items []T, keys func(T) []string) index {
	x := index{}
	for i, item := range items {
		for _, key := range keys(item) {
			if key = facts.CanonicalHost(key); key != "" {
				x[key] = union(x[key], []int{i})
			}
		}
	}
	return x
}

// find returns the items that the clues point to. Clues come strongest first,
// and a weaker one is used only to choose among what the stronger ones left open.
func (x index) find(clues ...[]string) []int {
	var found []int
	for _, clue := range clues {
		var hits []int
		for _, key := range clue {
			hits = union(hits, x[facts.CanonicalHost(key)])
		}
		if len(found) > 0 {
			hits = lists.Filter(hits, func(i int) bool { return slices.Contains(found, i) })
		}
		if len(hits) > 0 {
			found = hits
		}
	}
	slices.Sort(found)
	return found
}
