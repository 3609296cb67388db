package ui

import (
	"io"
	"slices"
	"time"

	"github.com/sundown/sundown/spec"
)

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
