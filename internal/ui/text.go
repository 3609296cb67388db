// Package ui shows reports to people: as a live table on a terminal, and as
// plain lines anywhere else.
package ui

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
	"golang.org/x/term"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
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

// Printer shows plans and outcomes.
type Printer struct {
	// Verbose lists all that a report names, where otherwise it would be counted.
	Verbose bool
	// ResumeCommand is the shell text that resumes the run, unless that is the command which is printing.
	ResumeCommand string
}

// page collects what is to be shown, so that it is written at once.
type page struct {
	strings.Builder
	Printer
}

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

// wrap breaks long lines between words. A fix or a command stays whole, since it is there to be pasted.
func wrap(text string, width int) string {
	var wrapped strings.Builder
	for long := range strings.Lines(text) {
		indent := len(long) - len(strings.TrimLeft(long, " "))
		column, whole := 0, strings.HasPrefix(long[indent:], "fix:") || strings.HasPrefix(long[indent:], "run:") || lipgloss.Width(long) <= width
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

// limit is how many entries of a list to show: at most so many, unless the printer is verbose.
func (p *page) limit(length, most int) int {
	if p.Verbose {
		return length
	}
	return min(length, most)
}

// names lists the first few names, and counts the rest.
func (p *page) names(names []string) string { return line(prose.Few(names, p.limit(len(names), 5))) }

func (p *page) andMore(more int) {
	if more > 0 {
		p.printf("  and %d more", more)
	}
}

// list shows rows under their headings, or says that there are none.
func (p *page) list(rows [][]string, none string, headings ...string) {
	if len(rows) == 0 {
		p.printf("%s", none)
		return
	}
	p.columns(slices.Insert(rows, 0, lists.Map(headings, func(heading string) string { return faint(heading) })))
}

// columns aligns cells by their width on the screen, which colours do not add to.
func (p *page) columns(rows [][]string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], lipgloss.Width(cell))
		}
	}
	for _, row := range rows {
		var text strings.Builder
		for i, cell := range row {
			text.WriteString(lipgloss.PlaceHorizontal(widths[i]+2, lipgloss.Left, cmp.Or(cell, " ")))
		}
		p.printf("%s", strings.TrimRight(text.String(), " "))
	}
}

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
