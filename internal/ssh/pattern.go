package ssh

import (
	"path"
	"strings"
)

// OpenSSH's patterns know * and ?, and no character classes.
var literalBrackets = strings.NewReplacer(`[`, `\[`, `]`, `\]`, `\`, `\\`)

// matchList reports whether name matches one of the patterns, and none that begins with "!".
func matchList(patterns []string, name string) bool {
	matched := false
	for _, pattern := range patterns {
		if pattern, negated := strings.CutPrefix(pattern, "!"); match(pattern, name) {
			if negated {
				return false
			}
			matched = true
		}
	}
	return matched
}

func match(pattern, name string) bool {
	// Each login goes through all of known_hosts, where nearly every pattern is a plain name.
	if !strings.ContainsAny(pattern, "*?") {
		return strings.EqualFold(pattern, name)
	}
	ok, _ := path.Match(literalBrackets.Replace(strings.ToLower(pattern)), strings.ToLower(name))
	return ok
}
