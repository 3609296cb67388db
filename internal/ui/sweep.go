package ui

import (
	"io"
	"slices"
	"time"

	"github.com/sundown/sundown/spec"
)

// Sweep shows what a pass made of each cluster.
func Sweep(w io.Writer, r spec.SweepReport) {
	var p page
	if len(r.Clusters) == 0 {
		p.printf("No cluster has an expiry.")
		p.show(w)
		return
	}
	rows := [][]string{{faint("NAME"), faint("EXPIRES"), faint("VERDICT"), ""}}
	for _, c := range r.Clusters {
		rows = append(rows, []string{line(c.Name), moment(time.Time(c.Expires).UTC()), verdictOf(c.Verdict), line(c.Reason)})
		if c.Fix != "" {
			rows = append(rows, []string{"", "", "", faint("fix: ") + line(c.Fix)})
		}
	}
	p.columns(rows)
	if more := r.ClustersTotal - len(r.Clusters); more > 0 {
		p.printf("and %d more", more)
	}
	if slices.ContainsFunc(r.Clusters, func(c spec.SweptCluster) bool { return c.Verdict == spec.VerdictStarted }) {
		p.printf("\nThe teardowns go on by themselves. Follow one with `sundown status NAME`.")
	}
	p.show(w)
}

func verdictOf(v spec.Verdict) string {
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
