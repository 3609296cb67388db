// Package ui shows reports to people: as a live table on a terminal, and as
// plain lines anywhere else.
package ui

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
	"golang.org/x/term"

	"github.com/sundown/sundown/internal/prose"
)

var (
	bold  = lipgloss.NewStyle().Bold(true).Render
	faint = lipgloss.NewStyle().Faint(true).Render
	good  = lipgloss.NewStyle().Foreground(lipgloss.Green).Render
	warn  = lipgloss.NewStyle().Foreground(lipgloss.Yellow).Render
	bad   = lipgloss.NewStyle().Foreground(lipgloss.Red).Render
)

// Text disarms text from a host, a server or a spec, which could otherwise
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

// page collects what is to be shown, so that it is written at once.
type page struct{ strings.Builder }

func (p *page) printf(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

// show writes the page with as much colour as w takes.
func (p *page) show(w io.Writer) {
	text := p.String()
	if f, ok := w.(interface{ Fd() uintptr }); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
			text = wrap(text, width)
		}
	}
	// A closed terminal is no reason to stop a teardown. An Output remembers the error for the command's end.
	_, _ = io.WriteString(colorprofile.NewWriter(w, os.Environ()), text)
}

// wrap breaks long lines between words. A fix stays whole, since it is there to be pasted.
func wrap(text string, width int) string {
	var wrapped strings.Builder
	for long := range strings.Lines(text) {
		indent := len(long) - len(strings.TrimLeft(long, " "))
		column, whole := 0, strings.HasPrefix(long[indent:], "fix:") || lipgloss.Width(long) <= width
		for word := range strings.SplitAfterSeq(long, " ") {
			if !whole && column > indent && column+lipgloss.Width(word) > width {
				column = indent + 2
				wrapped.WriteString("\n" + strings.Repeat(" ", column))
			}
			wrapped.WriteString(word)
			column += lipgloss.Width(word)
		}
	}
	return wrapped.String()
}

// some lists the first names of total, and counts the rest.
func some(names []string, total, most int) string { return line(prose.FewOf(names, total, most)) }

// hanging indents every line of text but the first.
func hanging(text string, indent int) string {
	return strings.ReplaceAll(Text(text), "\n", "\n"+strings.Repeat(" ", indent))
}
