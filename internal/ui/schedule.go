package ui

import (
	"fmt"
	"io"
	"time"

	"github.com/sundown/sundown/internal/runs"
)

func target(s runs.Schedule) string {
	switch {
	case s.Name == "":
		return fmt.Sprintf("expired clusters, at most %d per sweep", s.Max)
	case s.UID == "":
		return "whichever cluster is called " + line(s.Name)
	}
	return fmt.Sprintf("%s, only with UID %s", line(s.Name), line(s.UID))
}

// Proposal shows a schedule that is about to be made.
func Proposal(w io.Writer, s runs.Schedule, catchUp time.Duration) {
	var p page
	p.printf("%s", bold("Schedule "+line(s.ID)))
	p.printf("\n%s %s", bold("tears down:"), target(s))
	p.printf("\n%s %s", bold("when:"), line(s.When))
	for _, next := range s.Next {
		p.printf("  %s", moment(next))
	}
	p.printf("\nEach run makes a new plan, and asks nobody unless the spec requires signatures. The server")
	p.printf("and a worker must be up at that time: a run that is missed by %.0f minutes is dropped.\n", catchUp.Minutes())
	p.show(w)
}

// Schedules lists schedules, one to a line.
func Schedules(w io.Writer, schedules []runs.Schedule) {
	var p page
	var rows [][]string
	for _, s := range schedules {
		next := "-"
		if s.Paused {
			next = warn("paused")
		} else if len(s.Next) > 0 {
			next = moment(s.Next[0])
		}
		rows = append(rows, []string{line(s.ID), line(s.When), next, moment(s.Last), target(s)})
	}
	p.list(rows, "There are no schedules.", "ID", "WHEN", "NEXT", "LAST", "TEARS DOWN")
	p.show(w)
}
