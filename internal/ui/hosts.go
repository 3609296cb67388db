package ui

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// purge shows what the purge will do: on all hosts together by kind, and then host by host.
func (p *page) purge(r spec.Report) {
	p.printf("\n%s", bold("Purge and verify "+prose.Count(len(r.Nodes), "host")))
	purged := lists.Filter(r.Nodes, func(n spec.NodeReport) bool { return skipReason(r, spec.StepPurge, n.Name) == "" })
	p.byKind(purged, "remove", "keep")
	known := lists.Filter(purged, func(n spec.NodeReport) bool { return n.Origin != nil })
	for _, nodes := range groupBy(known, func(n spec.NodeReport) string { return origin(*n.Origin, r.Name) }) {
		hosts := p.nodeNames(nodes)
		if len(nodes) == len(r.Nodes) && len(nodes) > 1 {
			hosts = "every host"
		}
		p.printf("  %s: %s", hosts, origin(*nodes[0].Origin, r.Name))
	}
	for _, n := range r.Nodes {
		text := fmt.Sprintf("%s %d, %s %d", bad("remove"), n.RemovedTotal, good("keep"), n.KeptTotal)
		if n.LostTotal > 0 {
			text += fmt.Sprintf(", %s %d", bad("lose"), n.LostTotal)
		}
		if reason := skipReason(r, spec.StepPurge, n.Name); reason != "" {
			p.printf("  %s: %s", nodeTitle(n), warn(line(reason)))
		} else {
			p.printf("  %s: %s", nodeTitle(n), text)
			p.eachItem(n, "remove", "keep")
		}
	}
	if !p.Verbose && len(known) > 0 {
		p.printf("  %s", faint("--verbose lists the items of each host."))
	}
}

// purged shows what the purge did.
func (p *page) purged(r spec.Report) {
	hosts := lists.Filter(r.Nodes, func(n spec.NodeReport) bool { return n.RemovedTotal+n.KeptTotal > 0 })
	if len(hosts) == 0 {
		return
	}
	removed, kept := allItems(hosts)
	p.printf("%s removed %s; kept %d", bold(prose.Count(len(hosts), "host")+":"), prose.Count(removed.Total, "item"), kept.Total)
	p.byKind(hosts, "removed", "kept")
	if p.Verbose {
		for _, n := range hosts {
			p.printf("  %s", nodeTitle(n))
			p.eachItem(n, "removed", "kept")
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

func (p *page) nodeNames(nodes []spec.NodeReport) string {
	return p.names(lists.Map(nodes, func(n spec.NodeReport) string { return n.Name }))
}

// origin names the cluster only where the host is proved to belong to it.
func origin(o spec.Origin, cluster string) string {
	// What every distribution has adds nothing to the name of one.
	parts := lists.Filter(o.Distributions, func(name string) bool { return name != facts.DistributionCommon || len(o.Distributions) == 1 })
	if o.Confirmed {
		parts = append(parts, "belongs to "+cluster)
	} else if len(o.CAs) > 0 {
		parts = append(parts, fmt.Sprintf("from a cluster whose CA is %.12s", o.CAs[0]))
	}
	if o.Server != "" && !o.Confirmed {
		parts = append(parts, "joined to "+o.Server)
	}
	if len(o.OldCAs) > 0 {
		parts = append(parts, fmt.Sprintf("with files of an earlier cluster whose CA is %.12s", o.OldCAs[0]))
	}
	return line(strings.Join(parts, ", "))
}

// byKind has a line for each kind of item that is removed, and for each kind and reason that is kept.
func (p *page) byKind(nodes []spec.NodeReport, remove, keep string) {
	removed, kept := allItems(nodes)
	kinds, uncounted := removed.ByKind(), removed.Total
	for _, count := range kinds {
		uncounted -= count
	}
	var rows [][]string
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		named := lists.Filter(removed.Sample, func(it spec.Item) bool { return it.Kind == kind })
		rows = append(rows, []string{"  " + bad(remove), kindCount(kind, kinds[kind], uncounted > 0), examples(named, kinds[kind])})
	}
	for _, items := range groupBy(kept.Sample, func(it spec.Item) [2]string { return [2]string{string(it.Kind), it.Reason} }) {
		remark := strings.TrimSpace(examples(items, len(items)) + "  " + line(items[0].Reason))
		rows = append(rows, []string{"  " + good(keep), kindCount(items[0].Kind, len(items), len(kept.Sample) < kept.Total), remark})
	}
	p.columns(rows)
}

func allItems(nodes []spec.NodeReport) (removed, kept facts.Items) {
	for _, n := range nodes {
		removed = removed.Plus(facts.Items{Total: n.RemovedTotal, Sample: n.Removed, Kinds: n.RemovedKinds}, math.MaxInt)
		kept = kept.Plus(facts.Items{Total: n.KeptTotal, Sample: n.Kept}, math.MaxInt)
	}
	return removed, kept
}

// itemNouns has the kinds whose own name is unclear, or takes no plain plural.
var itemNouns = map[spec.ItemKind]string{
	spec.ItemProcess: "running program", spec.ItemNamespace: "network namespace", spec.ItemIPVS: "IPVS service",
	spec.ItemAddress: "extra IP", spec.ItemSysctl: "kernel setting",
}

// kindCount says "at least" where the report has left out items of unknown kinds.
func kindCount(kind spec.ItemKind, count int, partial bool) string {
	text := prose.Count(count, line(cmp.Or(itemNouns[kind], string(kind))))
	if partial {
		return "at least " + text
	}
	return text
}

// examples names as many of total items as fit on a line. Pods' containers and mounts are many, long and alike, and so are left out.
func examples(items []spec.Item, total int) string {
	const width = 60
	var names []string
	for _, it := range items {
		ofPod := it.Kind == spec.ItemPod || it.Kind == spec.ItemContainer && (strings.HasPrefix(it.Name, "k8s_") || strings.HasPrefix(it.Name, "k8s.io/"))
		if ofPod || it.Kind == spec.ItemMount || slices.Contains(names, it.Name) {
			continue
		}
		if len(names) > 0 && len(strings.Join(names, ", "))+len(it.Name) > width {
			break
		}
		names = append(names, it.Name)
	}
	if len(names) > 0 && len(lists.Filter(items, func(it spec.Item) bool { return slices.Contains(names, it.Name) })) < total {
		names = append(names, "…")
	}
	return line(strings.Join(names, ", "))
}

// eachItem lists a host's items, if the printer is verbose.
func (p *page) eachItem(n spec.NodeReport, remove, keep string) {
	if p.Verbose {
		p.items("    "+bad(remove), n.Removed, n.RemovedTotal)
		p.items("    "+good(keep), n.Kept, n.KeptTotal)
	}
}

func (p *page) items(prefix string, sample []spec.Item, total int) {
	for _, it := range sample {
		text := line(string(it.Kind) + " " + it.Name)
		if it.Bytes > 0 {
			text += " (" + humanize.IBytes(uint64(it.Bytes)) + ")"
		}
		if it.Reason != "" {
			text += "  " + faint(line(it.Reason))
		}
		p.printf("%s %s", prefix, text)
	}
	if total > len(sample) {
		p.printf("%s %d more", prefix, total-len(sample))
	}
}

// stayingMachines has a line for each reason.
func (p *page) stayingMachines(r spec.Report) {
	staying := lists.Filter(r.Nodes, func(n spec.NodeReport) bool { return n.MachineStays != "" })
	if len(staying) > 0 {
		p.printf("\n%s", bold("Machines that stay"))
	}
	for _, nodes := range groupBy(staying, func(n spec.NodeReport) string { return n.MachineStays }) {
		p.printf("  %s: %s", p.nodeNames(nodes), line(nodes[0].MachineStays))
	}
}
