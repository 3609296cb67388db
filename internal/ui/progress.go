package ui

import (
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// Progress follows a run.
type Progress interface {
	// Update shows what is new.
	Update(Snapshot)
	// Pause leaves what was shown in place, so that something else can be written below it.
	Pause()
}

// NewProgress returns a live table if f is a terminal, and plain lines if not.
func NewProgress(f *os.File) Progress {
	if IsTerminal(f) && os.Getenv("TERM") != "dumb" {
		return &live{terminal: f}
	}
	return newLines(f)
}

// live redraws a table in place. It leaves the terminal's modes alone, so that
// Ctrl-C, Ctrl-Z and even kill -9 leave a working shell.
type live struct {
	terminal *os.File
	drawn    int
	frame    int
}

var spinner = strings.Split("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏", "")

func (l *live) Update(s Snapshot) {
	width, height, err := term.GetSize(int(l.terminal.Fd()))
	if err != nil || width == 0 {
		width, height = 80, 24
	}
	l.frame++
	var table, screen page
	table.table(s, height-1, spinner[l.frame%len(spinner)])
	if l.drawn > 0 {
		screen.WriteString("\r" + ansi.CursorUp(l.drawn))
	}
	l.drawn = 0
	// A line that wrapped would throw off the count of lines to go back up.
	for text := range strings.Lines(table.String()) {
		screen.printf("%s", ansi.Truncate(strings.TrimSuffix(text, "\n"), width-1, "…")+ansi.EraseLineRight)
		l.drawn++
	}
	screen.WriteString(ansi.EraseScreenBelow)
	screen.show(l.terminal)
}

func (l *live) Pause() { l.drawn = 0 }
