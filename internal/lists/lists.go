// Package lists has the few things that the standard slices package lacks. None changes its argument.
package lists

import "slices"

// Filter returns the items to keep, or nil if there are none.
func Filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Find returns the first item that matches, or the zero value.
func Find[T any](items []T, match func(T) bool) (found T) {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return found
}

// Map returns what convert makes of each item, or nil if there are none.
func Map[T, U any](items []T, convert func(T) U) []U {
	var converted []U
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// Distinct drops empty and repeated values, and keeps the order.
func Distinct(values ...string) []string {
	seen := map[string]bool{"": true}
	return Filter(values, func(value string) bool {
		first := !seen[value]
		seen[value] = true
		return first
	})
}

// Without returns the items that are not among the others, or nil if there are none.
func Without(items, others []string) []string {
	unwanted := make(map[string]bool, len(others))
	for _, other := range others {
		unwanted[other] = true
	}
	return Filter(items, func(item string) bool { return !unwanted[item] })
}
