package plan

import (
	"cmp"
	"slices"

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

func without(items, others []string) []string {
	other := among(others)
	return lists.Filter(items, func(item string) bool { return !other(item) })
}

// among is slices.Contains, for asking many times.
func among(items []string) func(string) bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return func(item string) bool { return set[item] }
}
