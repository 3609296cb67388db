package ui

import (
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// rescue shows what would be copied now. A hook that comes before it may add to that.
func (p *page) rescue(r spec.Report) {
	nodes := lists.Filter(r.Nodes, func(n spec.NodeReport) bool { return n.RescuedTo != "" })
	p.printf("\n%s", bold("Copy the etcd snapshots and tokens that would be lost"))
	for _, n := range lists.Filter(nodes, hasRescued) {
		p.printf("  %s: %s, to %s", line(n.Name), prose.Count(n.RescuedTotal, "file"), line(n.RescuedTo))
		p.rescuedFiles(n)
	}
	if bare := lists.Filter(nodes, func(n spec.NodeReport) bool { return !hasRescued(n) }); len(bare) > 0 {
		p.printf("  %s: none there now; any that are by then go to %s", p.nodeNames(bare), line(bare[0].RescuedTo))
	}
	p.skips(r, spec.StepRescue)
}

// rescued says where the copies are, however the run has gone on, and that there are none if so.
func (p *page) rescued(r spec.Report) {
	step := tallyOf(r, spec.StepRescue)
	if step.Done == 0 {
		return
	}
	nodes := lists.Filter(r.Nodes, hasRescued)
	if len(nodes) > 0 {
		p.printf("\n%s", bold("Snapshots and tokens that were copied, and checked"))
	} else if step.Running+step.Failed+step.Cancelled == 0 {
		p.printf("\n%s", warn("Nothing was rescued: no snapshot or token was found on "+prose.Count(step.Done, "host")+"."))
	}
	for _, n := range nodes {
		p.printf("  %s: %s, in %s", line(n.Name), prose.Count(n.RescuedTotal, "file"), line(n.RescuedTo))
		p.rescuedFiles(n)
	}
}

func hasRescued(n spec.NodeReport) bool { return n.RescuedTotal > 0 }

func (p *page) rescuedFiles(n spec.NodeReport) {
	p.items("   ", n.Rescued[:p.limit(len(n.Rescued), 10)], n.RescuedTotal)
}
