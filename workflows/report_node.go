package workflows

import (
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/report"
	"github.com/sundown/sundown/spec"
)

func (r *run) nodeReports() []spec.NodeReport {
	// As many as a scan names: local volumes come on top of those.
	const mostLost = 200
	reports := []spec.NodeReport{}
	toRescue := r.plan.ToRescue()
	for i, fate := range r.fates() {
		n := r.plan.Nodes[i]
		removed, rescued := r.results.removed[n.Name], r.results.rescued[n.Name]
		if r.request.DryRun || r.status == spec.StatusWaiting && !r.approved() {
			removed, rescued = n.Scan.Facts.Remove, toRescue[n.Name]
		}
		// Its preflight may not have got as far as Terraform's plan.
		if r.status == spec.StatusRefused {
			fate.MachineStays = ""
		}
		origin := n.Scan.Facts.Origin()
		if origin != nil {
			// Clusters restored from one snapshot share a CA, so the node must be listed too.
			origin.Confirmed = n.Scan.Facts.CAs.Match(r.plan.CAs) && n.Member.Name != ""
		}
		reports = append(reports, spec.NodeReport{
			Name: n.Name, Address: n.Access.Address, Machines: n.Machines, MachineStays: fate.MachineStays, Origin: origin,
			HostKey: n.Scan.Facts.ID.HostKey, MachineID: n.Scan.Facts.ID.MachineID,
			Removed: append([]spec.Item{}, removed.Sample...), RemovedTotal: removed.Total, RemovedKinds: removed.Kinds, Unconfirmed: r.results.unsure[n.Name].Unconfirmed(),
			Kept: append([]spec.Item{}, fate.Kept.Sample...), KeptTotal: fate.Kept.Total,
			Lost: report.First(fate.Lost.Sample, mostLost), LostTotal: fate.Lost.Total,
			Rescued: rescued.Files.Sample, RescuedTotal: rescued.Files.Total, RescuedTo: rescued.Folder,
		})
	}
	return reports
}

func (r *run) fates() []plan.Fate {
	p := r.plan
	// A run that v0.1.0 ended keeps its result: what the purge left, as if nothing followed.
	if !r.format.upgraded && !r.status.Open() {
		p.Steps = nil
	}
	return p.Fates(r.progress())
}

func (r *run) progress() plan.Progress {
	progress := plan.Progress{Cancelled: r.status == spec.StatusCancelled, Verified: r.results.kept, Rescued: r.results.rescued, Left: map[string]bool{}}
	for _, n := range r.plan.Nodes {
		purged := r.results.removed[n.Name].Total > 0
		progress.Left[n.Name] = r.plan.Goal.Runbook().NodesLeave && n.Member.Name != "" && (n.Attempts.Delete || purged)
	}
	return progress
}
