package ui

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/spec"
)

// ShortID is the end of a run's id, since its start is only the time.
func ShortID(id string) string { return prose.End(id, 8) }

// History lists runs, one to a line.
func History(w io.Writer, history []runs.Snapshot) {
	var p page
	rows := lists.Map(history, func(s runs.Snapshot) []string {
		var start spec.RequestRecord
		if len(s.Run.Requests) > 0 {
			start = s.Run.Requests[0]
		}
		approvers := lists.Distinct(lists.Map(s.Run.Approvals, approver)...)
		reasons := lists.Map(s.Run.Approvals, func(a spec.ApprovalRecord) string { return a.Reason })
		return []string{ShortID(s.Run.ID), line(s.Name), utc(s.Run.StartedAt), CommandOf(s.Report), result(s), unverified(start.By),
			strings.Join(approvers, ", "), line(prose.Start(cmp.Or(start.Reason, cmp.Or(reasons...)), 40))}
	})
	p.list(rows, "There are no runs.", "RUN", "NAME", "STARTED", "COMMAND", "RESULT", "STARTED BY", "APPROVED BY", "REASON")
	p.show(w)
}

func result(s runs.Snapshot) string {
	switch {
	case s.Interrupted:
		return "interrupted"
	case s.Status == spec.StatusDone && len(s.Phases) == 0:
		return "nothing to do"
	}
	return string(s.Status)
}

func utc(t time.Time) string { return t.UTC().Format(time.DateTime + " MST") }

// unverified marks a name that nobody signed for.
func unverified(name string) string {
	if name == "" {
		return "unknown"
	}
	return line(name) + " (unverified)"
}

func approver(a spec.ApprovalRecord) string {
	if a.Verified {
		return line(a.By)
	}
	return unverified(a.By)
}

// Record shows one run whole.
func Record(w io.Writer, s runs.Snapshot) {
	var p page
	p.record(s)
	p.show(w)
}

func (p *page) record(s runs.Snapshot) {
	p.Verbose, p.ResumeCommand = true, s.Run.Command
	p.printf("%s\n", bold("Run "+line(s.Run.ID)+" of "+line(s.Name)+": "+result(s)))
	p.facts([][]string{{"Command", line(s.Run.Command)}, {"Sundown", line(strings.Join(s.Run.Versions, ", "))}, {"Plan", line(s.Plan)}})
	p.events(*s.Run)
	p.identities(s.Report)
	p.hooksThatRan(s.Report)
	p.printf("")
	p.table(s, len(s.Nodes)+1, "…")
	if t := s.Terraform; t != nil && t.DestroyedTotal > 0 {
		p.printf("\n%s", bold("Terraform destroyed"))
		for _, address := range t.Destroyed {
			p.printf("  %s", line(address))
		}
		p.andMore(t.DestroyedTotal - len(t.Destroyed))
	}
	if s.Status != spec.StatusDone {
		p.results(s.Report)
	}
	p.outcome(s.Report)
}

// facts shows the rows whose last cell is known.
func (p *page) facts(rows [][]string) {
	p.columns(lists.Filter(rows, func(row []string) bool { return row[len(row)-1] != "" }))
}

// events shows the start, the approvals, the resumes and the end, in the order in which they came.
func (p *page) events(run spec.RunRecord) {
	type event struct {
		at   time.Time
		text string
	}
	var events []event
	add := func(at time.Time, text, reason string) {
		if reason != "" {
			text += "; reason: " + line(reason)
		}
		events = append(events, event{at, text})
	}
	if len(run.Requests) == 0 {
		add(run.StartedAt, "started; who started and approved it is not on record", "")
	}
	for i, r := range run.Requests {
		verb := "resumed"
		if i == 0 {
			verb = "started"
		}
		add(r.Time, verb+" by "+unverified(r.By)+overrides(r), r.Reason)
	}
	for _, a := range run.Approvals {
		how := "approved"
		if a.Verified {
			how = "signed"
		} else if a.InAdvance {
			how = "approved in advance"
		}
		add(a.Time, strings.TrimSuffix("plan "+line(a.Plan)+" "+how+" by "+approver(a)+", with the key "+line(a.Key), ", with the key "), a.Reason)
	}
	if !run.EndedAt.IsZero() {
		add(run.EndedAt, "ended", "")
	}
	slices.SortStableFunc(events, func(a, b event) int { return a.at.Compare(b.at) })
	p.printf("")
	for _, e := range events {
		p.printf("%s  %s", utc(e.at), e.text)
	}
	if more := run.RequestsTotal - len(run.Requests) + run.ApprovalsTotal - len(run.Approvals); more > 0 {
		p.printf("%d more resumes or approvals are not on record. None of them had a new override.", more)
	}
}

func overrides(r spec.RequestRecord) (text string) {
	flag := func(name string, values []string) {
		for _, value := range values {
			text += " --" + name + " " + line(prose.ShellWord(value))
		}
	}
	flag("skip", r.Skip)
	flag("dead", r.Dead)
	flag("lose", r.Lose)
	if r.Live {
		text += " --live"
	}
	if r.MissingOK {
		text += " --missing-ok"
	}
	if text == "" {
		return ""
	}
	return ", with" + text
}

func (p *page) identities(r spec.Report) {
	var rows [][]string
	if r.Cluster != nil {
		rows = append(rows, []string{"  cluster", line(cmp.Or(r.Cluster.ID, r.Name)), "UID " + line(r.Cluster.UID)})
	}
	for _, n := range lists.Filter(r.Nodes, func(n spec.NodeReport) bool { return n.HostKey != "" }) {
		rows = append(rows, []string{"  host", line(n.Name), line(strings.TrimSuffix(n.Address+", key "+n.HostKey+", machine id "+n.MachineID, ", machine id "))})
	}
	if t := r.Terraform; t != nil && t.Lineage != "" {
		rows = append(rows, []string{"  state", line(t.Workspace), "lineage " + line(t.Lineage)})
		for _, resource := range t.Identities {
			rows = append(rows, []string{"  resource", line(resource.Address), line(resource.Identity)})
		}
	}
	if len(rows) > 0 {
		p.printf("\n%s", bold("Identities"))
		p.columns(rows)
	}
}

func (p *page) hooksThatRan(r spec.Report) {
	for _, h := range r.Hooks {
		p.printf("\n%s\n  $ %s", bold("Hook "+line(h.Name)), hanging(string(h.Run), 4))
		for _, s := range lists.Filter(r.Steps, func(s spec.StepReport) bool { return s.Step == spec.Step(h.Name) }) {
			p.printf("  %s", strings.TrimPrefix(line(s.Node)+": "+string(s.Outcome), ": "))
			if s.Output != "" {
				p.printf("    %s", hanging(s.Output, 4))
			}
		}
	}
}
