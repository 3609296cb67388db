package ui

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/spec"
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

// Sweep shows what a sweep decided for each cluster.
func Sweep(w io.Writer, r spec.SweepReport) {
	var p page
	var rows [][]string
	for _, c := range r.Clusters {
		rows = append(rows, []string{line(c.Name), moment(time.Time(c.Expires).UTC()), coloured(c.Verdict), line(c.Reason)})
		if c.Fix != "" {
			rows = append(rows, []string{"", "", "", faint("fix: ") + line(c.Fix)})
		}
	}
	p.list(rows, "No cluster has an expiry.", "NAME", "EXPIRES", "VERDICT", "")
	p.andMore(r.ClustersTotal - len(r.Clusters))
	if slices.ContainsFunc(r.Clusters, func(c spec.SweptCluster) bool { return c.Verdict == spec.VerdictStarted }) {
		p.printf("\nThe teardowns go on by themselves. Follow one with `sundown status NAME`.")
	}
	p.show(w)
}

func coloured(v spec.Verdict) string {
	switch v {
	case spec.VerdictError, spec.VerdictRefused:
		return bad(string(v))
	case spec.VerdictExpired, spec.VerdictStarted, spec.VerdictExpiring:
		return warn(string(v))
	}
	return string(v)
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
