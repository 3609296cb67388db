package ui

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
	"golang.org/x/term"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
)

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
