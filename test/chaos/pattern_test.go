package chaos_test

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Patterns choose cells by name. Each has an expression for each part of a name, from the left.
type patterns [][]*regexp.Regexp

func parsePatterns(t *testing.T, text string) patterns {
	var all patterns
	for pattern := range strings.SplitSeq(text, ",") {
		var parts []*regexp.Regexp
		for part := range strings.SplitSeq(pattern, "/") {
			expression, err := regexp.Compile("^(?:" + cmp.Or(part, ".*") + ")$")
			require.NoError(t, err, "-cells")
			parts = append(parts, expression)
		}
		all = append(all, parts)
	}
	return all
}

func (p patterns) match(name string) bool {
	return slices.ContainsFunc(p, func(parts []*regexp.Regexp) bool {
		for i, part := range strings.Split(name, "/") {
			if i < len(parts) && !parts[i].MatchString(part) {
				return false
			}
		}
		return true
	})
}

// scenarios returns those that match, with their bases.
func (p patterns) scenarios() []*scenario {
	return slices.DeleteFunc(slices.Clone(scenarios), func(s *scenario) bool {
		return !slices.ContainsFunc(scenarios, func(other *scenario) bool { return p.match(other.name) && (other == s || other.base == s) })
	})
}
