package workflows

import (
	"cmp"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/report"
	"github.com/sundown/sundown/spec"
)

// No reader needs more than these, even where they would fit.
const (
	maxProblems    = 200
	maxAddresses   = 2000
	maxLostVolumes = 200
)

func (r *run) report() spec.Report {
	p := r.plan
	rep := emptyReport(p.Spec.Name, r.status, r.problems...)
	rep.Workflow = string(p.Goal)
	rep.Phases = append(rep.Phases, p.Steps...)
	rep.Steps, rep.StepsTotal = append(rep.Steps, r.journal.entries...), len(r.journal.entries)
	rep.Tallies = r.journal.tallies()
	rep.Notes, rep.NotesTotal = append(rep.Notes, p.Notes...), len(p.Notes)
	rep.NotChecked = p.NotChecked
	if len(p.Steps) > 0 && r.status != spec.StatusRefused {
		rep.Plan = r.digest()
	}
	if rep.Plan != "" && (!r.approved() || r.status == spec.StatusWaiting) {
		rep.Signatures = r.signaturesReport(rep.Plan)
	}
	rep.Run = r.runReport()
	if p.UID() != "" {
		rep.Cluster = &spec.ClusterReport{ID: p.Cluster.ID, UID: p.UID()}
	}
	rep.Nodes = r.nodeReports()
	if len(p.Pods) > 0 {
		rep.Drain = &spec.DrainReport{Pods: p.PodRules()}
	}
	rep.Outside = r.outsideReport()
	if p.Spec.Terraform != nil {
		rep.Terraform = r.terraformReport()
	}
	for _, step := range p.Steps {
		if h, ok := p.Hook(step); ok {
			rep.Hooks = append(rep.Hooks, h)
		}
		if row, _ := p.Step(step); row.Scope == plan.EachNode {
			if nodes := r.nodesOf(step); len(nodes) < len(p.Nodes) {
				rep.Selections = append(rep.Selections, spec.Selection{Step: step, Nodes: append([]string{}, plan.NodeNames(nodes)...), NodesTotal: len(nodes)})
			}
		}
	}
	if !r.approved() || r.status == spec.StatusWaiting {
		rep.Skips = p.Skipped()
		rep.SkipsTotal = len(rep.Skips)
	}
	return report.Fit(rep)
}

// planReport is the report with which the run waited for approval, or would have, with the spec and the skips that it has now.
func (r *run) planReport() spec.Report {
	waiting := &run{request: r.request, specDir: r.specDir, record: r.record, signers: r.signers, format: r.format, plan: *cmp.Or(r.journal.approvedPlan, &r.plan), status: spec.StatusWaiting}
	waiting.plan.Spec, waiting.plan.Skips = r.plan.Spec, r.plan.Skips
	return waiting.report()
}

// Refusal is the report of a run that did not start.
func Refusal(name string, problem spec.Problem) spec.Report {
	return emptyReport(name, spec.StatusRefused, problem)
}

// NoRun stands in for the report of a cluster that has had none.
func NoRun(name string) spec.Report { return emptyReport(name, spec.StatusNone) }

// emptyReport has every list, so that JSON shows [] and a script can loop over it.
func emptyReport(name string, status spec.Status, problems ...spec.Problem) spec.Report {
	return spec.Report{
		Name: name, Status: status, Problems: report.LimitProblems(problems, maxProblems), ProblemsTotal: len(problems),
		Phases: []spec.Step{}, Nodes: []spec.NodeReport{}, Steps: []spec.StepReport{}, Tallies: []spec.Tally{}, Notes: []string{},
	}
}

// outsideReport is nil for a cluster that made nothing outside itself.
func (r *run) outsideReport() *spec.OutsideReport {
	rep := &spec.OutsideReport{
		LoadBalancers: r.externals(spec.StepBalancers, r.plan.Outside.Balancers),
		Volumes:       r.plan.WithoutLost(r.externals(spec.StepReclaim, r.plan.Outside.Volumes), r.progress()),
		Machines:      r.plan.WithUnknownMachines(r.externals(spec.StepKarpenter, r.plan.Outside.Machines), r.progress()),
	}
	var lost []spec.External
	if rep.Volumes, lost, rep.LostVolumesTotal = r.plan.SplitTaken(rep.Volumes, r.progress()); len(lost) > 0 {
		rep.LostVolumes = report.First(lost, maxLostVolumes)
		return rep
	}
	if b, v, m := rep.LoadBalancers, rep.Volumes, rep.Machines; b.RemovedTotal+b.KeptTotal+v.RemovedTotal+v.KeptTotal+m.RemovedTotal+m.KeptTotal == 0 {
		return nil
	}
	return rep
}

// externals counts as kept whatever a step that will not finish was to remove.
func (r *run) externals(step spec.Step, e facts.Externals) spec.Externals {
	reason := r.plan.SkipReason(step, plan.Node{})
	if r.status == spec.StatusCancelled {
		reason = cmp.Or(reason, "the run was cancelled")
	}
	if reason != "" && !r.journal.done(step, "") {
		if r.journal.begun[step] {
			reason += ", before it was seen to go"
		}
		e = e.AllKept(reason)
	}
	e.Removed, e.Kept = append([]spec.External{}, e.Removed...), append([]spec.External{}, e.Kept...)
	return spec.Externals(e)
}

func (r *run) terraformReport() *spec.TerraformReport {
	p := r.plan
	destroys, destroyed, notFound := p.DestroysFound(), p.Terraform.AddressesWith(facts.ChangeDestroyed), p.Terraform.Absent()
	rep := &spec.TerraformReport{
		Destroy: report.First(destroys, maxAddresses), DestroyTotal: len(destroys),
		Destroyed: report.First(destroyed, maxAddresses), DestroyedTotal: len(destroyed),
		NotFound: report.First(notFound, maxAddresses), NotFoundTotal: len(notFound),
		Keep: report.First(p.Terraform.Kept, maxAddresses), KeepTotal: len(p.Terraform.Kept),
		Unmatched: report.First(p.Unmatched, maxAddresses), UnmatchedTotal: len(p.Unmatched),
	}
	rep.Lineage, rep.Workspace = p.Terraform.Lineage, p.Terraform.Workspace
	for _, c := range p.Terraform.Changes {
		if c.Identity != "" && len(rep.Identities) < maxAddresses {
			rep.Identities = append(rep.Identities, spec.ResourceIdentity{Address: c.Address, Identity: c.Identity})
		}
	}
	if p.Goal.Runbook().AppliesConfiguration {
		rep.ChangesTotal = len(p.Terraform.Changes)
		for _, c := range report.First(p.Terraform.Changes, maxAddresses) {
			rep.Changes = append(rep.Changes, spec.ResourceChange{Address: c.Address, Action: string(c.Action)})
		}
	}
	return rep
}
