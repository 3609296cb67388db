package ui

import (
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// setbacks says in brief which attempts failed on the way, and which hosts were not seen after a purge was cut off.
func (p *page) setbacks(r spec.Report) {
	const most = 5
	// A step's only failure is shown in full if it is the one that blocks the run.
	steps := lists.Filter(r.Steps, func(s spec.StepReport) bool {
		return len(s.Failures) > 0 && (s.Outcome != spec.OutcomeFailed || s.FailuresTotal > 1)
	})
	for _, s := range steps[:min(len(steps), most)] {
		codes := lists.Distinct(lists.Map(s.Failures, func(f spec.Failure) string { return string(f.Code) })...)
		p.printf("%s %d of %s failed %s", warn(stepTitle(s)+":"), s.FailuresTotal, prose.Count(s.Attempts, "attempt"), faint("["+some(codes, len(codes), most)+"]"))
	}
	if len(steps) > most {
		p.printf("and failed attempts at more steps; --json lists them")
	}
	unseen := lists.Filter(r.Nodes, func(n spec.NodeReport) bool { return n.Unconfirmed > 0 })
	if names := lists.Map(unseen, func(n spec.NodeReport) string { return n.Name }); len(names) > 0 && r.Status != spec.StatusRunning {
		p.printf("%s the purge was cut off, and may have removed more than was counted", warn(some(names, len(names), most)+":"))
	}
}
