package address

import "slices"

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
	b, err := Parse(addr)
	return err == nil && slices.ContainsFunc(patterns, func(pattern string) bool {
		a, err := Parse(pattern)
		return err == nil && a.Covers(b)
	})
}

// Narrowest returns the most specific of the patterns that cover a.
func Narrowest(patterns []Address, a Address) (best Address, found bool) {
	for _, p := range patterns {
		if p.Covers(a) && (!found || best.Covers(p)) {
			best, found = p, true
		}
	}
	return best, found
}

// Kept reports whether keep spares a. The more specific address wins, and keep wins a tie.
func Kept(targets, keep []Address, a Address) bool {
	kept, found := Narrowest(keep, a)
	target, targeted := Narrowest(targets, a)
	return found && (!targeted || target.Covers(kept))
}
