package ui

import (
	"fmt"
	"io"
	"time"
)

// Schedule is a schedule as the commands show it, also as JSON.
type Schedule struct {
	ID       string `json:"id"`
	Workflow string `json:"workflow"`
	// Name is the cluster's, and UID is set if the schedule is pinned to one.
	Name string `json:"name,omitempty"`
	UID  string `json:"uid,omitempty"`
	// Max is a sweep's cap.
	Max int `json:"max,omitempty"`
	// When is the calendar as it was typed.
	When   string      `json:"when"`
	Paused bool        `json:"paused,omitempty"`
	Next   []time.Time `json:"next"`
	Last   time.Time   `json:"last,omitzero"`
}

func (s Schedule) takes() string {
	switch {
	case s.Name == "":
		return fmt.Sprintf("expired clusters, at most %d a pass", s.Max)
	case s.UID == "":
		return "whichever cluster is called " + line(s.Name)
	}
	return fmt.Sprintf("%s, only with UID %s", line(s.Name), line(s.UID))
}

// Proposal shows a schedule that is about to be made.
func Proposal(w io.Writer, s Schedule, catchUp time.Duration) {
	var p page
	p.printf("%s", bold("Schedule "+line(s.ID)))
	p.printf("\n%s %s", bold("tears down:"), s.takes())
	p.printf("\n%s %s", bold("when:"), line(s.When))
	for _, next := range s.Next {
		p.printf("  %s", moment(next))
	}
	p.printf("\nEach run plans afresh, and asks nobody. The server and a worker must be up at")
	p.printf("that time: a run that is missed by %.0f minutes is dropped.\n", catchUp.Minutes())
	p.show(w)
}

// Schedules lists schedules, one to a line.
func Schedules(w io.Writer, schedules []Schedule) {
	var p page
	rows := [][]string{{faint("ID"), faint("WHEN"), faint("NEXT"), faint("LAST"), faint("TEARS DOWN")}}
	for _, s := range schedules {
		next := "-"
		if s.Paused {
			next = warn("paused")
		} else if len(s.Next) > 0 {
			next = moment(s.Next[0])
		}
		rows = append(rows, []string{line(s.ID), line(s.When), next, moment(s.Last), s.takes()})
	}
	if len(schedules) == 0 {
		p.printf("There are no schedules.")
	} else {
		p.columns(rows)
	}
	p.show(w)
}
