// Package prose words the lists and counts in messages, which must stay short whatever the cluster's size.
package prose

import (
	"fmt"
	"strings"
)

// Few lists at most that many names, and counts the rest.
func Few(names []string, most int) string { return FewOf(names, len(names), most) }

// FewOf is Few for names that are themselves only a sample of total.
func FewOf(names []string, total, most int) string {
	names = names[:min(len(names), most)]
	text := strings.Join(names, ", ")
	if total > len(names) {
		text += fmt.Sprintf(" and %d more", total-len(names))
	}
	return text
}

// Count gives a number with its noun, which must have a regular plural.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
