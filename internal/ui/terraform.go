package ui

import (
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

func (p *page) destroy(t *spec.TerraformReport) {
	p.printf("\n%s", bold("Destroy "+prose.Count(t.DestroyTotal, "resource")+" with Terraform"))
	for _, address := range t.Destroy {
		p.resource(t, bad("destroy"), address)
	}
	if more := t.DestroyTotal - len(t.Destroy); more > 0 {
		p.printf("  %s and %d more", bad("destroy"), more)
	}
	p.unmarked(t)
	if t.KeepTotal > 0 {
		p.printf("  %s    %s", good("keep"), some(t.Keep, t.KeepTotal, 20))
	}
}

func (p *page) apply(t *spec.TerraformReport) {
	p.printf("\n%s", bold("Apply "+prose.Count(t.ChangesTotal, "change")+" with Terraform"))
	for _, c := range t.Changes {
		switch {
		case c.Action == "delete":
			p.resource(t, bad("destroy"), c.Address)
		case strings.Contains(c.Action, "delete"):
			p.resource(t, bad("replace"), c.Address)
		default:
			p.resource(t, good(line(c.Action))+" ", c.Address)
		}
	}
	if more := t.ChangesTotal - len(t.Changes); more > 0 {
		p.printf("  and %d more", more)
	}
	p.unmarked(t)
}

// unmarked counts the machines without a node, where the capped lists may not have marked them all.
func (p *page) unmarked(t *spec.TerraformReport) {
	capped := t.DestroyTotal > len(t.Destroy) || t.ChangesTotal > len(t.Changes) || t.UnmatchedTotal > len(t.Unmatched)
	if capped && t.UnmatchedTotal > 0 {
		p.printf("  %s", warn("undrained and unpurged, for want of a matching node: "+some(t.Unmatched, t.UnmatchedTotal, 20)))
	}
}

func (p *page) resource(t *spec.TerraformReport, verb, address string) {
	remark := ""
	if slices.Contains(t.Unmatched, address) {
		remark = "  " + warn("a machine that matches no node: it goes undrained and unpurged")
	}
	p.printf("  %s %s%s", verb, line(address), remark)
}
