package ui

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// Plan shows what a run is about to do, in the order in which it will.
func (pr Printer) Plan(w io.Writer, r spec.Report) {
	p := page{Printer: pr}
	p.plan(r)
	p.show(w)
}

func (p *page) plan(r spec.Report) {
	p.printf("%s", bold("Plan for "+line(r.Name)))
	for _, step := range r.Phases {
		p.step(r, step)
	}
	if more := r.SkipsTotal - len(r.Skips); more > 0 {
		p.printf("\n%s", warn(fmt.Sprintf("%d more skips are not shown.", more)))
	}
	p.stayingMachines(r)
	p.keptOutside(r)
	p.notes(r)
	p.notChecked(r)
	p.digest(r)
	p.lost(r, "DATA THAT WILL BE LOST:")
	p.problems(r)
	p.printf("")
}

func (p *page) step(r spec.Report, step spec.Step) {
	if reason := skipReason(r, step, ""); reason != "" {
		p.printf("\n%s %s", bold(string(step)+":"), warn(line(reason)))
		return
	}
	switch step {
	case spec.StepRescue:
		p.rescue(r)
	case spec.StepRelease:
		p.printf("\n%s", bold("Destroy Terraform's resources inside the cluster, while it still answers"))
	case spec.StepDrain:
		p.drain(r)
	case spec.StepBalancers:
		e := r.Outside.LoadBalancers
		p.externals(bold("Release "+prose.Count(e.RemovedTotal, "load balancer")), e.Removed, e.RemovedTotal)
	case spec.StepKarpenter:
		p.karpenter(r)
	case spec.StepReclaim:
		e := r.Outside.Volumes
		p.externals(bold("Delete "+prose.Count(e.RemovedTotal, "volume"))+bad(", with the data"), e.Removed, e.RemovedTotal)
	case spec.StepAttachments:
		p.skips(r, step)
	case spec.StepEtcd:
		p.printf("\n%s", bold("Take the etcd nodes out of etcd, one at a time"))
		p.skips(r, step)
	case spec.StepCreate:
		p.printf("\n%s", bold("Create the new machines, and check Docker on the planned nodes"))
	case spec.StepApply:
		p.apply(r.Terraform)
	case spec.StepDelete:
		if runbookOf(r).NodesLeave {
			p.printf("\n%s", bold("Delete "+prose.Count(len(r.Nodes), "node")+" from the cluster"))
			p.skips(r, step)
			return
		}
		p.printf("\n%s %s", bold("Delete the cluster "+line(r.Cluster.ID)+" in Rancher"), faint("UID "+line(r.Cluster.UID)))
	case spec.StepPurge:
		p.purge(r)
	case spec.StepDestroy:
		p.destroy(r.Terraform)
	case spec.StepCordon, spec.StepNewNodes, spec.StepVerify, spec.StepForget, spec.StepCheck: // these go without saying
	default:
		if i := slices.IndexFunc(r.Hooks, func(h spec.Hook) bool { return h.Name == string(step) }); i >= 0 {
			p.hook(r, r.Hooks[i])
		} else {
			p.printf("\n%s", bold(cmp.Or(plan.StepNamed(step).Title, "Take the step "+line(string(step)))))
		}
		p.skips(r, step)
	}
}

func (p *page) karpenter(r spec.Report) {
	const title = "Delete Karpenter's NodePools"
	switch e := cmp.Or(r.Outside, &spec.OutsideReport{}).Machines; {
	case e.RemovedTotal > 0:
		p.externals(bold(title+", and have it terminate "+prose.Count(e.RemovedTotal, "machine")), e.Removed, e.RemovedTotal)
	case skipReason(r, spec.StepDrain, "") == "":
		p.printf("\n%s", bold(title))
	}
}

func (p *page) hook(r spec.Report, h spec.Hook) {
	step := spec.Step(h.Name)
	where, nodes, limited := "on the worker", p.takenOn(r, step), selectionOf(r, step).NodesTotal < len(r.Nodes)
	switch {
	case h.RunsOnNode() && h.Once:
		where = "once, on " + nodes
	case h.RunsOnNode() && limited:
		where = "on " + nodes
	case h.RunsOnNode():
		where = "on each node"
	case h.Once:
		where = "once, " + where
	case limited:
		where += ", for " + nodes
	case h.Resource != "":
		where += ", for " + line(h.Resource)
	}
	p.printf("\n%s %s\n  %s", bold("Run the hook "+line(h.Name)), where, faint(hanging(string(h.Run), 2)))
}

// selectionOf returns the nodes that a step is for, which for most steps is all of them.
func selectionOf(r spec.Report, step spec.Step) spec.Selection {
	if i := slices.IndexFunc(r.Selections, func(s spec.Selection) bool { return s.Step == step }); i >= 0 {
		return r.Selections[i]
	}
	return spec.Selection{Step: step, Nodes: lists.Map(r.Nodes, func(n spec.NodeReport) string { return n.Name }), NodesTotal: len(r.Nodes)}
}

// takenOn names the nodes of a step on which it is not skipped.
func (p *page) takenOn(r spec.Report, step spec.Step) string {
	return cmp.Or(p.names(lists.Filter(selectionOf(r, step).Nodes, func(node string) bool { return skipReason(r, step, node) == "" })), "no node")
}

// skips lists the nodes on which a step is not taken, with a line for each reason.
func (p *page) skips(r spec.Report, step spec.Step) {
	for _, same := range groupBy(skipsOf(r, step), func(s spec.Skip) string { return s.Reason }) {
		p.printf("  %s: %s", p.names(lists.Map(same, func(s spec.Skip) string { return s.Node })), warn(line(same[0].Reason)))
	}
}

func skipsOf(r spec.Report, step spec.Step) []spec.Skip {
	return lists.Filter(r.Skips, func(s spec.Skip) bool { return s.Step == step })
}

func skipReason(r spec.Report, step spec.Step, node string) string {
	return lists.Find(r.Skips, func(s spec.Skip) bool { return s.Step == step && s.Node == node }).Reason
}

func (p *page) drain(r spec.Report) {
	p.printf("\n%s", bold("Cordon and drain "+prose.Count(len(r.Nodes)-len(skipsOf(r, spec.StepDrain)), "node")))
	p.skips(r, spec.StepDrain)
	if r.Drain == nil {
		return
	}
	for _, rule := range r.Drain.Pods {
		p.printf("  %s: %s", prose.Count(rule.Total, line(rule.Kind)+" pod"), line(rule.Rule))
		p.printf("    %s", faint(line(prose.FewOf(rule.Sample, rule.Total, p.limit(len(rule.Sample), 3)))))
	}
}

// externals lists load balancers, volumes or machines under a title.
func (p *page) externals(title string, things []spec.External, total int) {
	if total == 0 {
		return
	}
	p.printf("\n%s", title)
	things = things[:p.limit(len(things), 10)]
	for _, thing := range things {
		text := line(thing.Name) + " " + faint(line(thing.Detail))
		if thing.Reason != "" {
			text += ": " + line(thing.Reason)
		}
		p.printf("  %s", text)
	}
	p.andMore(total - len(things))
}

// keptOutside lists what outlives the cluster.
func (p *page) keptOutside(r spec.Report) {
	if r.Outside == nil {
		return
	}
	kept := func(e spec.Externals, noun string) {
		p.externals(warn("Kept outside the cluster, where it may go on costing money: "+prose.Count(e.KeptTotal, noun)), e.Kept, e.KeptTotal)
	}
	kept(r.Outside.LoadBalancers, "load balancer")
	kept(r.Outside.Volumes, "volume")
	kept(r.Outside.Machines, "machine")
}
