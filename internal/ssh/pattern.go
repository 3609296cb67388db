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
		pattern, negated := strings.CutPrefix(strings.ToLower(pattern), "!")
		if ok, _ := path.Match(literalBrackets.Replace(pattern), strings.ToLower(name)); ok {
			if negated {
				return false
			}
			matched = true
		}
	}
	return matched
}
