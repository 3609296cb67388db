package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// Plan shows what a run is about to do, in the order in which it will.
func Plan(w io.Writer, r spec.Report) {
	var p page
	p.printf("%s", bold("Plan for "+line(r.Name)))
	for _, step := range r.Phases {
		p.phase(r, step)
	}
	if more := r.SkipsTotal - len(r.Skips); more > 0 {
		p.printf("\n%s", warn(fmt.Sprintf("%d more skips are not shown.", more)))
	}
	p.stayingMachines(r)
	p.leftOutside(r)
	p.notes(r)
	p.notChecked(r)
	p.lost(r, "DATA THAT WILL BE LOST:")
	p.problems(r)
	p.printf("")
	p.show(w)
}

func (p *page) phase(r spec.Report, step spec.Step) {
	if reason := skipped(r, step, ""); reason != "" {
		p.printf("\n%s %s", bold(string(step)+":"), warn(line(reason)))
		return
	}
	switch step {
	case spec.StepRelease:
		p.printf("\n%s", bold("Destroy Terraform's resources inside the cluster, while it still answers"))
	case spec.StepDrain:
		p.drain(r)
	case spec.StepBalancers:
		p.releaseBalancers(r.Outside.LoadBalancers)
	case spec.StepReclaim:
		p.deleteVolumes(r.Outside.Volumes)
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
		if r.Workflow != "Teardown" {
			p.printf("\n%s", bold("Delete "+prose.Count(len(r.Nodes), "node")+" from the cluster"))
			p.skips(r, step)
			return
		}
		p.printf("\n%s %s", bold("Delete the cluster "+line(r.Cluster.ID)+" in Rancher"), faint("UID "+line(r.Cluster.UID)))
	case spec.StepPurge:
		p.purge(r)
	case spec.StepDestroy:
		p.destroy(r.Terraform)
	}
	if i := slices.IndexFunc(r.Hooks, func(h spec.Hook) bool { return h.Name == string(step) }); i >= 0 {
		p.hook(r.Hooks[i])
		p.skips(r, step)
	}
}

func (p *page) hook(h spec.Hook) {
	where := "on the worker"
	switch {
	case h.RunsOnNode():
		where = "on each node"
	case h.Resource != "":
		where += ", for " + line(h.Resource)
	}
	p.printf("\n%s %s\n  %s", bold("Run the hook "+line(h.Name)), where, faint(hanging(string(h.Run), 2)))
}

// skips lists the nodes on which a step is not taken.
func (p *page) skips(r spec.Report, step spec.Step) {
	for _, s := range r.Skips {
		if s.Step == step {
			p.printf("  %s: %s", line(s.Node), warn(line(s.Reason)))
		}
	}
}

func skipped(r spec.Report, step spec.Step, node string) string {
	if i := slices.IndexFunc(r.Skips, func(s spec.Skip) bool { return s.Step == step && s.Node == node }); i >= 0 {
		return r.Skips[i].Reason
	}
	return ""
}

func (p *page) drain(r spec.Report) {
	left := slices.DeleteFunc(slices.Clone(r.Skips), func(s spec.Skip) bool { return s.Step != spec.StepDrain })
	p.printf("\n%s", bold("Cordon and drain "+prose.Count(len(r.Nodes)-len(left), "node")))
	p.skips(r, spec.StepDrain)
	if r.Drain == nil {
		return
	}
	for _, rule := range r.Drain.Pods {
		p.printf("  %s: %s", prose.Count(rule.Total, line(rule.Kind)+" pod"), line(rule.Rule))
		p.printf("    %s", faint(some(rule.Sample, rule.Total, 3)))
	}
}

func (p *page) purge(r spec.Report) {
	p.printf("\n%s", bold("Purge and verify "+prose.Count(len(r.Nodes), "host")))
	for _, n := range r.Nodes {
		switch reason := skipped(r, spec.StepPurge, n.Name); {
		case reason != "":
			p.printf("  %s: %s", nodeTitle(n), warn(line(reason)))
		case large(r) && n.LostTotal > 0:
			p.printf("  %s: %s %d, %s %d, %s %d", nodeTitle(n), bad("remove"), n.RemovedTotal, good("keep"), n.KeptTotal, bad("lose"), n.LostTotal)
		case large(r):
			p.printf("  %s: %s %d, %s %d", nodeTitle(n), bad("remove"), n.RemovedTotal, good("keep"), n.KeptTotal)
		default:
			p.printf("  %s", nodeTitle(n))
			p.host(n)
		}
	}
}

func nodeTitle(n spec.NodeReport) string {
	title := line(n.Name)
	if n.Address != n.Name {
		title += " " + faint(line(n.Address))
	}
	if len(n.Machines) > 0 {
		title += " " + faint("on "+line(strings.Join(n.Machines, ", ")))
	}
	return title
}
