package facts

import "slices"

// Match reports whether two bundles are one cluster's: whether either holds all of the other. A rotation adds to a
// bundle, and a file may have more or less of a chain. A certificate in common is not enough, since it may be
// a company's root, under which each cluster has a CA of its own.
func (c CAs) Match(other CAs) bool {
	return len(c) > 0 && len(other) > 0 && (c.within(other) || other.within(c))
}

func (c CAs) within(other CAs) bool {
	return !slices.ContainsFunc(c, func(ca string) bool { return !slices.Contains(other, ca) })
}
