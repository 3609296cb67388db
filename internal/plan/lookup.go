package plan

import (
	"cmp"
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/canonical"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
)

// few lists the first names and counts the rest, to keep a message readable.
func few(names []string) string { return cmp.Or(prose.Few(names, 10), "(none)") }

func union[T comparable](have, more []T) []T {
	all := slices.Clone(have)
	for _, item := range more {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}

func pick[T any](items []T, at []int) []T {
	picked := make([]T, len(at))
	for i, j := range at {
		picked[i] = items[j]
	}
	return picked
}

// memberOf is slices.Contains, for asking many times.
func memberOf(items []string) func(string) bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return func(item string) bool { return set[item] }
}

// index finds the items of a list by the names and addresses that they go by.
type index map[string][]int

func newIndex[T any](items []T, keys func(T) []string) index {
	x := index{}
	for i, item := range items {
		for _, key := range keys(item) {
			if key = canonical.Host(key); key != "" {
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
			hits = union(hits, x[canonical.Host(key)])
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

func notCoveredBy(addresses, patterns []string) []string {
	return lists.Without(addresses, address.NewIndex(addresses).Under(patterns...))
}
