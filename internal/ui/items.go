package ui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// host shows what a purge does on one host, a line for each kind of thing.
func (p *page) host(n spec.NodeReport) {
	if n.Origin != nil {
		p.printf("    %s   %s", faint("from"), origin(*n.Origin))
	}
	if n.RemovedTotal == 0 {
		p.printf("    %s nothing", bad("remove"))
	}
	p.groups(bad("remove"), n.Removed, n.RemovedTotal)
	p.groups(good("keep")+"  ", n.Kept, n.KeptTotal)
}

func origin(o spec.Origin) string {
	parts := slices.Clone(o.Distributions)
	if len(o.CAs) > 0 {
		parts = append(parts, fmt.Sprintf("the cluster with the CA %.12s", o.CAs[0]))
	}
	if o.Server != "" {
		parts = append(parts, "joined to "+o.Server)
	}
	if len(o.OldCAs) > 0 {
		parts = append(parts, fmt.Sprintf("and files of another with the CA %.12s", o.OldCAs[0]))
	}
	return line(strings.Join(parts, ", "))
}

// groups puts neighbours of one kind and one reason on one line. Each path and
// ruleset gets its own, since those are what a person has to check.
func (p *page) groups(verb string, sample []spec.Item, total int) {
	for rest := sample; len(rest) > 0; {
		first := rest[0]
		n := slices.IndexFunc(rest, func(it spec.Item) bool { return it.Kind != first.Kind || it.Reason != first.Reason })
		if first.Kind == spec.ItemPath || first.Kind == spec.ItemFirewall {
			n = 1
		} else if n < 0 {
			n = len(rest)
		}
		text := kindOfItems(rest[:n])
		if first.Reason != "" {
			text += "  " + faint(line(first.Reason))
		}
		p.printf("    %s %s", verb, text)
		rest = rest[n:]
	}
	if total > len(sample) {
		p.printf("    %s %d more", verb, total-len(sample))
	}
}

func kindOfItems(group []spec.Item) string {
	kind, most := group[0].Kind, 8
	switch kind {
	case spec.ItemContainer:
		return items(group, len(group))
	case spec.ItemMount:
		most = 3
	}
	names := make([]string, len(group))
	for i, it := range group {
		names[i] = sized(it)
	}
	return faint(line(string(kind))) + " " + some(names, len(names), most)
}

func sized(it spec.Item) string {
	if it.Bytes <= 0 {
		return it.Name
	}
	return fmt.Sprintf("%s (%s)", it.Name, humanize.IBytes(uint64(it.Bytes)))
}

// items names what is particular first: pods' containers are many, and alike.
func items(sample []spec.Item, total int) string {
	if total == 0 {
		return "nothing"
	}
	var names []string
	pods := map[string]int{}
	for _, item := range sample {
		switch {
		case item.Kind != spec.ItemContainer:
			names = append(names, string(item.Kind)+" "+sized(item))
		case strings.HasPrefix(item.Name, "k8s_"):
			pods["k8s_*"]++
		case strings.HasPrefix(item.Name, "k8s.io/"):
			pods["k8s.io"]++
		default:
			names = append(names, sized(item))
		}
	}
	for _, sort := range []string{"k8s.io", "k8s_*"} {
		if n := pods[sort]; n > 0 {
			names, total = slices.Insert(names, 0, prose.Count(n, sort+" container")), total-n+1
		}
	}
	return some(names, total, 16)
}
