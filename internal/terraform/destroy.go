package terraform

import (
	"context"
	"errors"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Destroy destroys what both cfg and the job cover. It can be repeated, and returns only when Terraform has ended.
func Destroy(ctx context.Context, cfg spec.Terraform, job facts.TerraformJob, progress func(string)) (facts.TerraformResult, error) {
	sc, scopeErr := parseScope(cfg)
	if len(job.Machines) > 0 {
		sc, scopeErr = machineScope(cfg, job.Machines)
	}
	m, err := locate(cfg, spec.CodeTerraformFailed, progress)
	if err := errors.Join(scopeErr, err); err != nil {
		return facts.TerraformResult{}, err
	}
	return m.perform(ctx, job, func(st *state) (facts.TerraformResult, error) {
		if err := checkLineage(st, job.Lineage); err != nil {
			return facts.TerraformResult{}, err
		}
		sc.outline = m.outline()
		sel := approvedSelection(job, sc, st)
		a := newAccount(job)
		a.settle(st)
		a.Note(a.statuses())
		result, err := m.destroy(ctx, sel, job, a)
		a.Note(a.statuses())
		result.Spared = reprieved(job, sel)
		return result, err
	})
}

func (m *module) destroy(ctx context.Context, sel selection, job facts.TerraformJob, a account) (facts.TerraformResult, error) {
	if err := m.checkScope(sel); err != nil || len(sel.doomed()) == 0 {
		return facts.TerraformResult{}, err
	}
	targets := sel.broadTargets()
	t, err := m.try(ctx, sel, targets)
	if targets == nil && fault.Is(err, spec.CodeTerraformFailed) {
		// Perhaps it was over something that only reads from the cluster, which is gone by now.
		t, err = m.try(ctx, sel, sel.targets())
	}
	if err != nil {
		return facts.TerraformResult{}, err
	}
	unapproved, err := compareWithApproved(job, t.changes(t.planned))
	if asking := (facts.TerraformResult{Unapproved: unapproved, Reconfigured: m.reconfigured(job.Configuration)}); err != nil || asking.NeedsApproval() {
		return asking, err
	}
	notFound, unapproved := a.review(t, job.ClusterDeleted)
	if len(unapproved) > 0 {
		return facts.TerraformResult{Unapproved: unapproved}, nil
	}
	if len(notFound) > 0 {
		return facts.TerraformResult{NotFound: notFound, Seeing: providersOf(t.planned)}, nil
	}
	if err := m.applyTrial(ctx, t, a); err != nil {
		return facts.TerraformResult{}, err
	}
	return m.confirm(ctx, t, a)
}

func (m *module) confirm(ctx context.Context, t *trial, a account) (facts.TerraformResult, error) {
	st, err := m.pull(ctx)
	if err != nil {
		return facts.TerraformResult{}, err
	}
	a.settle(st)
	if left := lists.Filter(t.leaving(), func(o *object) bool { return st.byKey[o.key] != nil }); len(left) > 0 {
		return facts.TerraformResult{}, problem(spec.CodeTerraformFailed, "make sure that nobody else is applying, then run the same command again",
			"Terraform reported success, but the state still holds %s", few(addresses(left)))
	}
	return facts.TerraformResult{Destroyed: len(t.planned)}, nil
}
