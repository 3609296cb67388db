package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/spec"
)

// Fleet lists clusters, one to a line. It leaves out a column that is empty for all.
func Fleet(w io.Writer, clusters []runs.Cluster) {
	var p page
	headings := []string{"NAME", "STATUS", "RUN", "NODES", "LAST STEP", "AT", "EXPIRES", "NEXT RUN", "WAITS FOR", "LEFT BEHIND"}
	rows := lists.Map(clusters, p.clusterRow)
	for i := len(headings) - 1; i >= 0; i-- {
		if !slices.ContainsFunc(rows, func(row []string) bool { return row[i] != "" }) {
			headings, rows = slices.Delete(headings, i, i+1), lists.Map(rows, func(row []string) []string { return slices.Delete(row, i, i+1) })
		}
	}
	p.list(rows, "There are no runs.", headings...)
	for _, c := range clusters {
		if r := c.LastRefusal; r != nil {
			p.printf("\n%s %s", warn(line(c.Name)+" was refused at "+r.Time.Local().Format(time.DateTime)+":"), line(strings.TrimPrefix(r.Node+": "+r.Message, ": ")))
		}
		if e := c.Expiry; e != nil && (e.Verdict == spec.VerdictError || e.Verdict == spec.VerdictIgnored) {
			p.printf("\n%s %s", warn("No sweep takes "+line(c.Name)+":"), line(e.Reason))
		}
	}
	p.show(w)
}

func (p *page) clusterRow(c runs.Cluster) []string {
	status, command, step, at, next := "no run", "", "", "", ""
	if c.Status != spec.StatusNone {
		status, command = string(c.Status), CommandOf(c.Report)
	}
	if c.Interrupted {
		status += " (interrupted)"
	}
	if last := latest(c.Report); last.Step != "" {
		step, at = string(last.Step), last.StartedAt.Local().Format(time.DateTime)
	}
	if !c.NextRun.IsZero() {
		next = moment(c.NextRun)
	}
	return []string{line(c.Name), status, command, p.nodeNames(c.Nodes), step, at, expires(c), next, waitsFor(c), leftBehind(c.LeftBehind)}
}

func expires(c runs.Cluster) string {
	switch e := c.Expiry; {
	case e == nil && c.HasSpec:
		return "never"
	case e == nil:
		return ""
	case e.Expires.IsZero():
		return coloured(e.Verdict)
	case e.Verdict == spec.VerdictUnexpired:
		return moment(time.Time(e.Expires).UTC())
	default:
		return moment(time.Time(e.Expires).UTC()) + " (" + coloured(e.Verdict) + ")"
	}
}

func waitsFor(c runs.Cluster) string {
	switch s := c.Signatures; {
	case c.Status == spec.StatusBlocked || c.Interrupted:
		return "a resume"
	case c.Status != spec.StatusWaiting:
		return ""
	case s == nil || len(s.Signed) >= s.Need:
		return "approval"
	case s.Need == len(s.Signed)+len(s.Unsigned):
		return line(prose.Few(s.Unsigned, 3))
	default:
		return fmt.Sprintf("%d of %s", s.Need-len(s.Signed), line(prose.Few(s.Unsigned, 3)))
	}
}

func leftBehind(left runs.LeftBehind) string {
	var parts []string
	count := func(n int, noun string) {
		if n > 0 {
			parts = append(parts, prose.Count(n, noun))
		}
	}
	count(left.Machines, "machine")
	count(left.LoadBalancers, "load balancer")
	count(left.Volumes, "volume")
	count(left.Resources, "Terraform resource")
	return strings.Join(parts, ", ")
}
