package address

import "slices"

// Index finds the addresses of a list that patterns cover. It parses each address once,
// where asking Covered about every node and resource of a large cluster takes a minute.
type Index struct {
	addresses []string
	byPattern map[string][]int
}

// NewIndex leaves out what does not parse.
func NewIndex(addresses []string) Index {
	x := Index{addresses, map[string][]int{}}
	for i, text := range addresses {
		if a, err := Parse(text); err == nil {
			for _, pattern := range a.patterns() {
				x.byPattern[pattern.String()] = append(x.byPattern[pattern.String()], i)
			}
		}
	}
	return x
}

// Under returns the addresses that any of the patterns covers, in the list's order.
func (x Index) Under(patterns ...string) []string {
	var at []int
	for _, text := range patterns {
		if pattern, err := Parse(text); err == nil {
			at = append(at, x.byPattern[pattern.String()]...)
		}
	}
	slices.Sort(at)
	var covered []string
	for _, i := range slices.Compact(at) {
		covered = append(covered, x.addresses[i])
	}
	return covered
}

// patterns returns all that cover a: each step of its path, with its key and without.
func (a Address) patterns() []Address {
	all := []Address{a, {a.Modules, Step{Name: a.Resource.Name}}}
	for i, m := range a.Modules {
		all = append(all, Address{Modules: a.Modules[:i+1]}, Address{Modules: append(a.Modules[:i:i], Step{Name: m.Name})})
	}
	return all
}
