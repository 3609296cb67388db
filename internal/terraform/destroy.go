package terraform

import (
	"context"
	"errors"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// Destroy destroys what both cfg and the job cover. It can be repeated, and returns only when Terraform has ended.
func Destroy(ctx context.Context, cfg spec.Terraform, job facts.TerraformJob, checkpoint Checkpoint, progress func(string)) (facts.TerraformResult, error) {
	sc, scopeErr := state.ParseScope(cfg)
	if len(job.Machines) > 0 {
		sc, scopeErr = state.ParseMachineScope(cfg, job.Machines)
	}
	tf, err := cli.New(cfg, spec.CodeTerraformFailed, progress)
	if err := errors.Join(scopeErr, err); err != nil {
		return facts.TerraformResult{}, err
	}
	return withJobState(tf, ctx, job, func(st *state.State) (facts.TerraformResult, error) {
		if err := st.CheckLineage(job.Lineage); err != nil {
			return facts.TerraformResult{}, err
		}
		sc.Outline = tf.Outline()
		sel := state.SelectApproved(job, sc, st)
		a := newStatusTracker(job, checkpoint)
		a.markRemoved(st)
		a.Note(a.statuses())
		result, err := destroy(tf, ctx, sel, job, a)
		a.Note(a.statuses())
		result.Spared = state.NoLongerSelected(job, sel)
		return result, err
	})
}

func destroy(tf *cli.Runner, ctx context.Context, sel state.Selection, job facts.TerraformJob, a statusTracker) (facts.TerraformResult, error) {
	if err := checkScope(tf, sel); err != nil || len(sel.ToDestroy()) == 0 {
		return facts.TerraformResult{}, err
	}
	targets := sel.TargetsUnlessAll()
	t, err := planDestroy(tf, ctx, sel, targets)
	if targets == nil && fault.Is(err, spec.CodeTerraformFailed) {
		// Perhaps it was over something that only reads from the cluster, which is gone by now.
		t, err = planDestroy(tf, ctx, sel, sel.Targets())
	}
	if err != nil {
		return facts.TerraformResult{}, err
	}
	unapproved, err := compareWithApproved(job, t.changes(t.planned))
	if needsApproval := (facts.TerraformResult{Unapproved: unapproved, Reconfigured: changedDigest(tf, job.Configuration)}); err != nil || needsApproval.NeedsApproval() {
		return needsApproval, err
	}
	notFound, unapproved := a.markNotFound(t, job.ClusterDeleted)
	if len(unapproved) > 0 {
		return facts.TerraformResult{Unapproved: unapproved}, nil
	}
	if len(notFound) > 0 {
		return facts.TerraformResult{NotFound: notFound, Seeing: providersOf(t.planned)}, nil
	}
	if err := applyDestroyPlan(tf, ctx, t, a); err != nil {
		return facts.TerraformResult{}, err
	}
	return verifyDestroyed(tf, ctx, t, a)
}

func verifyDestroyed(tf *cli.Runner, ctx context.Context, t *destroyPlan, a statusTracker) (facts.TerraformResult, error) {
	st, err := tf.Pull(ctx)
	if err != nil {
		return facts.TerraformResult{}, err
	}
	a.markRemoved(st)
	if left := lists.Filter(t.removed(), func(o *state.Instance) bool { return st.ByKey[o.Key] != nil }); len(left) > 0 {
		return facts.TerraformResult{}, fault.New(spec.CodeTerraformFailed, "make sure that nobody else is applying, then run the same command again",
			"Terraform reported success, but the state still holds %s", few(state.Addresses(left)))
	}
	return facts.TerraformResult{Destroyed: len(t.planned)}, nil
}
