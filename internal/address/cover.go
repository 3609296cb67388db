package address

import (
	"slices"

	"github.com/sundown/sundown/internal/lists"
)

// Covers reports whether b is a, or lies inside it. As with -target, only the last step stands for
// all of its instances: module.m covers module.m[0].x.y, but module.m.x.y does not.
func (a Address) Covers(b Address) bool {
	if a.Resource.Name != "" {
		return slices.Equal(a.Modules, b.Modules) && a.Resource.covers(b.Resource)
	}
	last := len(a.Modules) - 1
	return last >= 0 && last < len(b.Modules) &&
		slices.Equal(a.Modules[:last], b.Modules[:last]) && a.Modules[last].covers(b.Modules[last])
}

func (s Step) covers(t Step) bool { return s.Name == t.Name && (s.Key == "" || s.Key == t.Key) }

// Covered reports whether any of the patterns covers addr. What does not parse covers nothing.
func Covered(patterns []string, addr string) bool {
	targets, _ := ParseAll(patterns...)
	a, err := Parse(addr)
	return err == nil && Scope{Targets: targets}.Covers(a)
}

// Scope is the rule by which terraform.all, terraform.targets and terraform.keep choose what is destroyed.
type Scope struct {
	All           bool
	Targets, Keep []Address
}

// MachineScope targets the machines that keep does not cover. Here even a broad keep wins,
// since the spec was written without these targets in view.
func MachineScope(machines, keep []Address) Scope {
	return Scope{Targets: slices.DeleteFunc(slices.Clone(machines), Scope{Keep: keep}.Keeps), Keep: keep}
}

// Target returns the most specific target that covers a.
func (s Scope) Target(a Address) (target Address, found bool) { return narrowest(s.Targets, a) }

// Covers reports whether `all` or a target covers a, whether or not it is kept.
func (s Scope) Covers(a Address) bool {
	_, targeted := s.Target(a)
	return s.All || targeted
}

// Keeps reports whether a is to stay. The more specific address wins, and keep wins a tie.
func (s Scope) Keeps(a Address) bool {
	kept, found := narrowest(s.Keep, a)
	target, targeted := s.Target(a)
	return found && (!targeted || target.Covers(kept))
}

func narrowest(patterns []Address, a Address) (best Address, found bool) {
	for _, p := range patterns {
		if p.Covers(a) && (!found || best.Covers(p)) {
			best, found = p, true
		}
	}
	return best, found
}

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
		a, _ := Parse(text)
		for _, pattern := range a.Enclosing() {
			x.byPattern[pattern] = append(x.byPattern[pattern], i)
		}
	}
	return x
}

// Under returns the addresses that any of the patterns covers, in the list's order.
func (x Index) Under(patterns ...string) []string {
	var at []int
	parsed, _ := ParseAll(patterns...)
	for _, pattern := range parsed {
		at = append(at, x.byPattern[pattern.String()]...)
	}
	slices.Sort(at)
	return lists.Map(slices.Compact(at), func(i int) string { return x.addresses[i] })
}
