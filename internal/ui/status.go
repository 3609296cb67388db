package ui

import (
	"io"
	"time"

	"github.com/sundown/sundown/spec"
)

// Status shows a run node by phase, and what it needs next.
func Status(w io.Writer, s Snapshot) {
	var p page
	p.table(s, 40, "…")
	switch {
	case s.Status == spec.StatusWaiting:
		p.printf("")
		p.show(w)
		Plan(w, s.Report)
		p.Reset()
		p.printf("%s", verdict(s.Report))
		p.show(w)
	case s.interrupted():
		p.printf("\n%s Nothing is working on this run. Run the command that started it again to go on.", warn("Interrupted."))
		p.show(w)
	default:
		p.show(w)
		Outcome(w, s.Report)
	}
}

func (s Snapshot) interrupted() bool { return s.Paused && s.Status == spec.StatusRunning }

// Runs lists runs, one to a line.
func Runs(w io.Writer, runs []Snapshot) {
	var p page
	rows := [][]string{{faint("NAME"), faint("STATUS"), faint("LAST STEP"), faint("AT")}}
	for _, r := range runs {
		row := []string{line(r.Name), string(r.Status), "", ""}
		if r.interrupted() {
			row[1] += " (interrupted)"
		}
		if last := latest(r.Report); last.Step != "" {
			row[2], row[3] = string(last.Step), last.StartedAt.Local().Format(time.DateTime)
		}
		rows = append(rows, row)
	}
	if len(runs) == 0 {
		p.printf("There are no runs.")
	} else {
		p.columns(rows)
	}
	p.show(w)
}
