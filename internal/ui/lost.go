package ui

import (
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// lost names the data that goes although no step removes it. It comes last, next to the prompt or the closing line.
func (p *page) lost(r spec.Report, title string) {
	if o := r.Outside; o != nil {
		p.externals(bold(bad(title))+" "+prose.Count(o.LostVolumesTotal, "volume"), o.LostVolumes, o.LostVolumesTotal)
	}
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
	const mostItems, fewestPerNode = 200, 3
	shown := nodes[:p.limit(len(nodes), manyNodes)]
	for _, n := range shown {
		p.items("  "+line(n.Name)+": "+bad("lost"), n.Lost[:p.limit(len(n.Lost), max(mostItems/len(nodes), fewestPerNode))], n.LostTotal)
	}
	if more := len(nodes) - len(shown); more > 0 {
		p.printf("  and %s, which --verbose lists", prose.Count(more, "more node"))
	}
}
