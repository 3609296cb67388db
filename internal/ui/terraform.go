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
	p.andMore(t.DestroyTotal - len(t.Destroy))
	p.unmatched(t)
	p.notFound(t)
	p.addresses(good("keep")+"   ", t.Keep, t.KeepTotal)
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
	p.andMore(t.ChangesTotal - len(t.Changes))
	p.unmatched(t)
	p.notFound(t)
}

func (p *page) notFound(t *spec.TerraformReport) {
	p.addresses(warn("not found by Terraform's provider, and so not destroyed by it:"), t.NotFound, t.NotFoundTotal)
}

func (p *page) addresses(label string, sample []string, total int) {
	sample = sample[:p.limit(len(sample), 20)]
	for _, address := range sample {
		p.printf("  %s %s", label, line(address))
	}
	p.andMore(total - len(sample))
}

// terraformOutcome says what Terraform did not find, and how far it came in a run that is blocked or cancelled.
func (p *page) terraformOutcome(r spec.Report) {
	t, unfinished := r.Terraform, r.Status == spec.StatusBlocked || r.Status == spec.StatusCancelled
	if t == nil || !unfinished && r.Status != spec.StatusDone {
		return
	}
	if unfinished && t.DestroyedTotal > 0 {
		p.printf("\nTerraform has destroyed %d of %d:", t.DestroyedTotal, t.DestroyTotal)
		p.addresses("destroyed", t.Destroyed, t.DestroyedTotal)
	}
	p.notFound(t)
}

// unmatched names the machines without a node, where the capped lists may not have marked them all.
func (p *page) unmatched(t *spec.TerraformReport) {
	capped := t.DestroyTotal > len(t.Destroy) || t.ChangesTotal > len(t.Changes) || t.UnmatchedTotal > len(t.Unmatched)
	if capped {
		p.addresses(warn("goes undrained and unpurged, since it has no matching node:"), t.Unmatched, t.UnmatchedTotal)
	}
}

func (p *page) resource(t *spec.TerraformReport, verb, address string) {
	remark := ""
	if slices.Contains(t.Unmatched, address) {
		remark = "  " + warn("a machine that matches no node: it goes undrained and unpurged")
	}
	p.printf("  %s %s%s", verb, line(address), remark)
}
