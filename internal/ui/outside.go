package ui

import (
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// externals lists the first few things under a title. --json has more.
func (p *page) externals(title string, things []spec.External, total int) {
	const most = 10
	if total == 0 {
		return
	}
	p.printf("\n%s", title)
	things = things[:min(len(things), most)]
	for _, thing := range things {
		text := line(thing.Name) + " " + faint(line(thing.Detail))
		if thing.Reason != "" {
			text += ": " + line(thing.Reason)
		}
		p.printf("  %s", text)
	}
	if more := total - len(things); more > 0 {
		p.printf("  and %d more", more)
	}
}

func (p *page) releaseBalancers(e spec.Externals) {
	p.externals(bold("Release "+prose.Count(e.RemovedTotal, "load balancer")), e.Removed, e.RemovedTotal)
}

func (p *page) deleteVolumes(e spec.Externals) {
	p.externals(bold("Delete "+prose.Count(e.RemovedTotal, "volume"))+bad(", with the data"), e.Removed, e.RemovedTotal)
}

// leftOutside lists what outlives the cluster.
func (p *page) leftOutside(r spec.Report) {
	if r.Outside == nil {
		return
	}
	kept := func(e spec.Externals, noun string) {
		p.externals(warn("Kept outside the cluster, where it may go on costing money: "+prose.Count(e.KeptTotal, noun)), e.Kept, e.KeptTotal)
	}
	kept(r.Outside.LoadBalancers, "load balancer")
	kept(r.Outside.Volumes, "volume")
}
