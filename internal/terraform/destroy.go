package terraform

import (
	"context"
	"errors"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Destroy destroys what both cfg and the job cover. It can be repeated, and returns only when Terraform has ended.
func Destroy(ctx context.Context, cfg spec.Terraform, job Job, progress func(string)) (Result, error) {
	sc, scopeErr := parseScope(cfg)
	if len(job.Machines) > 0 {
		sc, scopeErr = machineScope(cfg, job.Machines)
	}
	m, err := locate(cfg, spec.CodeTerraformFailed, progress)
	if err := errors.Join(scopeErr, err); err != nil {
		return Result{}, err
	}
	return m.perform(ctx, job, func(st *state) (Result, error) {
		if err := checkLineage(st, job.Lineage); err != nil {
			return Result{}, err
		}
		sc.outline = m.outline()
		sel := job.selection(sc, st)
		a := job.account()
		a.settle(st)
		a.Note(a.statuses())
		result, err := m.destroy(ctx, sel, job, a)
		a.Note(a.statuses())
		result.Spared = job.reprieved(sel)
		return result, err
	})
}

func (m *module) destroy(ctx context.Context, sel selection, job Job, a account) (Result, error) {
	if err := m.checkScope(sel); err != nil || len(sel.doomed()) == 0 {
		return Result{}, err
	}
	targets := sel.broadTargets()
	t, err := m.try(ctx, sel, targets)
	if targets == nil && fault.Is(err, spec.CodeTerraformFailed) {
		// Perhaps it was over something that only reads from the cluster, which is gone by now.
		t, err = m.try(ctx, sel, sel.targets())
	}
	if err != nil {
		return Result{}, err
	}
	unapproved, err := job.compare(t.changes(t.planned))
	if asking := (Result{Unapproved: unapproved, Reconfigured: m.reconfigured(job.Configuration)}); err != nil || asking.NeedsApproval() {
		return asking, err
	}
	notFound, unapproved := a.review(t, job.ClusterDeleted)
	if len(unapproved) > 0 {
		return Result{Unapproved: unapproved}, nil
	}
	if len(notFound) > 0 {
		return Result{NotFound: notFound, Seeing: providersOf(t.planned)}, nil
	}
	if err := m.applyTrial(ctx, t, a); err != nil {
		return Result{}, err
	}
	return m.confirm(ctx, t, a)
}

func (m *module) confirm(ctx context.Context, t *trial, a account) (Result, error) {
	st, err := m.pull(ctx)
	if err != nil {
		return Result{}, err
	}
	a.settle(st)
	if left := lists.Filter(t.leaving(), func(o *object) bool { return st.byKey[o.key] != nil }); len(left) > 0 {
		return Result{}, problem(spec.CodeTerraformFailed, "make sure that nobody else is applying, then run the same command again",
			"Terraform reported success, but the state still holds %s", few(addresses(left)))
	}
	return Result{Destroyed: len(t.planned)}, nil
}
