// Package wildcard matches OpenSSH's patterns. Unlike path.Match, they have no character
// classes and no escapes, and give a slash no meaning. Letter case counts: for host names, lower both sides.
package wildcard

import "strings"

// Match reports whether the pattern covers all of name. A * stands for any bytes, and a ? for one.
func Match(pattern, name string) bool {
	// After a mismatch only the latest * need take one more byte, which keeps the work from growing with each *.
	afterStar, resume := -1, 0
	p := 0
	for n := 0; n < len(name); {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			p++
			afterStar, resume = p, n
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == name[n]):
			p, n = p+1, n+1
		case afterStar >= 0:
			resume++
			p, n = afterStar, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}

// MatchList reports whether name matches one of the comma-separated patterns, and none that begins with "!".
func MatchList(patterns, name string) (found bool) {
	for pattern := range strings.SplitSeq(patterns, ",") {
		if pattern, negated := strings.CutPrefix(pattern, "!"); Match(pattern, name) {
			if negated {
				return false
			}
			found = true
		}
	}
	return found
}
