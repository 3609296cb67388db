package address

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
