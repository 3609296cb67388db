// Package prose formats the lists, counts and quotations in messages, which must stay short whatever the cluster's size.
package prose

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/agext/levenshtein"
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

// OneLine turns every run of white space into one space, and trims the ends.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Brief makes one short line of another program's message. Take any secret out first, or half of it could stay.
func Brief(text string) string {
	const longest = 300
	line := []rune(OneLine(text))
	if len(line) > longest {
		return string(line[:longest]) + "..."
	}
	return string(line)
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// ShellWord makes text one word of a shell command.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Nearest returns the candidate that is most like text, other than text itself, or "" if there is none.
func Nearest(text string, candidates []string) (best string) {
	least := 0
	for _, candidate := range candidates {
		if d := levenshtein.Distance(text, candidate, nil); d > 0 && (best == "" || d < least) {
			best, least = candidate, d
		}
	}
	return best
}

// Start returns the start of text, in at most so many bytes.
func Start(text string, most int) string { return strings.ToValidUTF8(text[:min(len(text), most)], "") }

// End returns the end of text, in at most so many bytes.
func End(text string, most int) string { return strings.ToValidUTF8(text[max(len(text)-most, 0):], "") }
