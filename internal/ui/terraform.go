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
	p.notFound(t)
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
	p.notFound(t)
}

func (p *page) notFound(t *spec.TerraformReport) {
	if t.NotFoundTotal > 0 {
		p.printf("  %s %s", warn("not found by Terraform's provider, and so not destroyed by it:"), some(t.NotFound, t.NotFoundTotal, 20))
	}
}

// terraformOutcome says what Terraform did not find, and how far it came in a run that has stopped short.
func (p *page) terraformOutcome(r spec.Report) {
	t, short := r.Terraform, r.Status == spec.StatusBlocked || r.Status == spec.StatusCancelled
	if t == nil || !short && r.Status != spec.StatusDone {
		return
	}
	if short && t.DestroyedTotal > 0 {
		p.printf("\nTerraform has destroyed %d of %d: %s", t.DestroyedTotal, t.DestroyTotal, some(t.Destroyed, t.DestroyedTotal, 20))
	}
	p.notFound(t)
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
