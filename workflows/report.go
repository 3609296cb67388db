package workflows

import (
	"cmp"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// No reader needs more than these, even where they would fit.
const (
	maxProblems  = 200
	maxAddresses = 2000
)

func (r *run) report() spec.Report {
	p := r.plan
	report := bareReport(p.Spec.Name, r.status, r.problems...)
	report.Workflow = string(p.Goal)
	report.Phases = append(report.Phases, p.Phases...)
	report.Steps, report.StepsTotal = append(report.Steps, r.journal.entries...), len(r.journal.entries)
	report.Tallies = r.journal.tallies()
	report.Notes, report.NotesTotal = append(report.Notes, p.Notes...), len(p.Notes)
	report.NotChecked = p.NotChecked
	if len(p.Phases) > 0 && r.status != spec.StatusRefused {
		report.Plan = p.Digest()
	}
	if p.UID() != "" {
		report.Cluster = &spec.ClusterReport{ID: p.Cluster.ID, UID: p.UID()}
	}
	report.Nodes = r.nodeReports()
	if len(p.Pods) > 0 {
		report.Drain = &spec.DrainReport{Pods: p.Pods}
	}
	report.Outside = r.outsideReport()
	if p.Spec.Terraform != nil {
		report.Terraform = r.terraformReport()
	}
	for _, step := range p.Phases {
		if h, ok := p.Hook(step); ok {
			report.Hooks = append(report.Hooks, h)
		}
	}
	if !r.approved() || r.status == spec.StatusWaiting {
		report.Skips = p.Excused()
		report.SkipsTotal = len(report.Skips)
	}
	return fitted(report)
}

// planReport is the report with which the run waited for approval, or would have, under the orders that hold now.
func (r *run) planReport() spec.Report {
	waiting := &run{request: r.request, format: r.format, plan: *cmp.Or(r.journal.agreed, &r.plan), status: spec.StatusWaiting}
	waiting.plan.Spec, waiting.plan.Skips = r.plan.Spec, r.plan.Skips
	return waiting.report()
}

// Refusal is the report of a run that did not start.
func Refusal(name string, problem spec.Problem) spec.Report {
	return bareReport(name, spec.StatusRefused, problem)
}

// bareReport has every list, so that JSON shows [] and a script can loop over it.
func bareReport(name string, status spec.Status, problems ...spec.Problem) spec.Report {
	return spec.Report{
		Name: name, Status: status, Problems: varied(problems, maxProblems), ProblemsTotal: len(problems),
		Phases: []spec.Step{}, Nodes: []spec.NodeReport{}, Steps: []spec.StepReport{}, Tallies: []spec.Tally{}, Notes: []string{},
	}
}

// outsideReport is nil for a cluster that made nothing outside itself.
func (r *run) outsideReport() *spec.OutsideReport {
	report := &spec.OutsideReport{
		LoadBalancers: r.externals(spec.StepBalancers, r.plan.Outside.Balancers),
		Volumes:       r.plan.WithoutLost(r.externals(spec.StepReclaim, r.plan.Outside.Volumes), r.progress()),
	}
	if b, v := report.LoadBalancers, report.Volumes; b.RemovedTotal+b.KeptTotal+v.RemovedTotal+v.KeptTotal == 0 {
		return nil
	}
	return report
}

// externals counts as kept whatever a step that will not finish was to remove.
func (r *run) externals(step spec.Step, e facts.Externals) spec.Externals {
	reason := r.plan.Excuse(step, plan.Node{})
	if r.status == spec.StatusCancelled {
		reason = cmp.Or(reason, "the run was cancelled")
	}
	if reason != "" && !r.journal.done(step, "") {
		if r.journal.begun[step] {
			reason += ", before it was seen to go"
		}
		e = e.Spared(reason)
	}
	e.Removed, e.Kept = append([]spec.External{}, e.Removed...), append([]spec.External{}, e.Kept...)
	return spec.Externals(e)
}
