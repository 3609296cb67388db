package ui

import (
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// lost shows the data that goes although no step removes it. It comes last, next to the question or the verdict.
func (p *page) lost(r spec.Report, title string) {
	const mostNodes = 20
	nodes := lists.Filter(r.Nodes, func(n spec.NodeReport) bool { return n.LostTotal > 0 })
	if len(nodes) == 0 {
		return
	}
	// Where not all can be shown, hosts on which data was found come before those that were not examined.
	examined := func(n spec.NodeReport) bool { return len(n.Lost) == 0 || n.Lost[0].Kind != spec.ItemHost }
	nodes = slices.Concat(lists.Filter(nodes, examined), lists.Filter(nodes, func(n spec.NodeReport) bool { return !examined(n) }))
	var total int
	var bytes uint64
	for _, n := range nodes {
		total += n.LostTotal
		for _, it := range n.Lost {
			bytes += uint64(max(it.Bytes, 0))
		}
	}
	summary := prose.Count(total, "item") + " on " + prose.Count(len(nodes), "node")
	if bytes > 0 {
		summary += ", of which " + humanize.IBytes(bytes) + " was counted"
	}
	p.printf("\n%s %s", bold(bad(title)), summary)
	mostItems := 20
	if len(nodes) > mostNodes/2 {
		mostItems = 3
	}
	for _, n := range nodes[:min(len(nodes), mostNodes)] {
		p.printf("  %s", nodeTitle(n))
		p.groups(bad("lost")+"  ", n.Lost[:min(len(n.Lost), mostItems)], n.LostTotal)
	}
	if more := len(nodes) - mostNodes; more > 0 {
		p.printf("  and %s, which --json lists", prose.Count(more, "more node"))
	}
}

// stayingMachines has a line for each reason.
func (p *page) stayingMachines(r spec.Report) {
	reasons := lists.Distinct(lists.Map(r.Nodes, func(n spec.NodeReport) string { return n.MachineStays })...)
	if len(reasons) > 0 {
		p.printf("\n%s", bold("Machines that stay"))
	}
	for _, reason := range reasons {
		nodes := lists.Filter(r.Nodes, func(n spec.NodeReport) bool { return n.MachineStays == reason })
		p.printf("  %s: %s", some(lists.Map(nodes, func(n spec.NodeReport) string { return n.Name }), len(nodes), 10), line(reason))
	}
}
