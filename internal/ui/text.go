// Package ui shows reports to people: as a live table on a terminal, and as
// plain lines anywhere else.
package ui

import (
	"os"
	"strings"
	"time"
	"unicode"

	"charm.land/lipgloss/v2"
	"golang.org/x/term"
)

var (
	bold  = lipgloss.NewStyle().Bold(true).Render
	faint = lipgloss.NewStyle().Faint(true).Render
	good  = lipgloss.NewStyle().Foreground(lipgloss.Green).Render
	warn  = lipgloss.NewStyle().Foreground(lipgloss.Yellow).Render
	bad   = lipgloss.NewStyle().Foreground(lipgloss.Red).Render
)

// Text replaces the control characters in text from a host, a server or a spec, which could otherwise
// move the cursor and rewrite the plan that is being approved.
func Text(s string) string {
	return strings.Map(func(c rune) rune {
		switch {
		case c == '\n' || unicode.IsGraphic(c):
			return c
		case c == '\t':
			return ' '
		}
		return unicode.ReplacementChar
	}, s)
}

// line is Text for a name, which must not start a line of its own either.
func line(s string) string { return strings.ReplaceAll(Text(s), "\n", " ") }

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// groupBy gathers the items that have the same key, in the order of each key's first item.
func groupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := index[k]; !seen {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

// hanging indents every line of text but the first.
func hanging(text string, indent int) string {
	return strings.ReplaceAll(Text(text), "\n", "\n"+strings.Repeat(" ", indent))
}

func moment(t time.Time) string {
	switch {
	case t.IsZero():
		return "-"
	case t.Second() != 0:
		return t.Format("Mon 2006-01-02 15:04:05 MST")
	}
	return t.Format("Mon 2006-01-02 15:04 MST")
}
