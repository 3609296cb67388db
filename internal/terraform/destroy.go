package terraform

import (
	"context"
	"errors"
	"time"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// Destroy destroys what both the spec and the job cover. It can be repeated, and returns only when Terraform has ended.
func Destroy(ctx context.Context, cfg spec.Terraform, job facts.TerraformJob, checkpoint Checkpoint, progress func(string)) (facts.TerraformResult, error) {
	sc, scopeErr := state.ParseScope(cfg)
	if len(job.Machines) > 0 {
		sc, scopeErr = state.ParseMachineScope(cfg, job.Machines)
	}
	tf, err := cli.New(cfg, cli.ToDestroy, spec.CodeTerraformFailed, progress)
	if err := errors.Join(scopeErr, err); err != nil {
		return facts.TerraformResult{}, err
	}
	return withJobState(ctx, tf, job, func(st *state.State) (facts.TerraformResult, error) {
		if err := st.CheckLineage(job.Lineage); err != nil {
			return facts.TerraformResult{}, err
		}
		sc.Outline = tf.Outline()
		sel := state.SelectApproved(job, sc, st)
		tf.DeferHooks = sel.LeavesAny()
		tracker := newStatusTracker(job, checkpoint)
		tracker.markRemoved(st)
		tracker.Note(tracker.statuses())
		if checkpoint.Repeated && len(sel.ToDestroy()) == 0 && tracker.destroyedAny(job) {
			if err := tf.CheckHooksRan(); err != nil {
				return facts.TerraformResult{}, err
			}
		}
		result, err := destroy(ctx, tf, sel, job, tracker)
		tracker.Note(tracker.statuses())
		result.Kept = state.NoLongerSelected(job, sel)
		return result, err
	})
}

func destroy(ctx context.Context, tf *cli.Runner, sel state.Selection, job facts.TerraformJob, tracker statusTracker) (facts.TerraformResult, error) {
	// Only blocks are compared here. Keys take an ordinary plan, which may fail now that the cluster is gone.
	undeclared := func(instances []*state.Instance) ([]*state.Instance, string) {
		return lists.Filter(instances, func(o *state.Instance) bool { return !tf.Config.Declares(o.Addr) }), noLongerDeclared
	}
	if err := checkScope(tf, sel, undeclared); err != nil || len(sel.ToDestroy()) == 0 {
		return facts.TerraformResult{}, err
	}
	targets := sel.TargetsUnlessAll()
	p, err := planDestroy(ctx, tf, sel, targets)
	if targets == nil && fault.Is(err, spec.CodeTerraformFailed) {
		// The plan may have failed on a data source in the cluster, which is gone by now. Targets leave those out.
		p, err = planDestroy(ctx, tf, sel, sel.Targets())
	}
	if err != nil {
		return facts.TerraformResult{}, err
	}
	unapproved, err := compareWithApproved(job, p.changes(p.planned))
	if needsApproval := (facts.TerraformResult{Unapproved: unapproved, Reconfigured: changedDigest(tf, job.Configuration)}); err != nil || needsApproval.NeedsApproval() {
		return needsApproval, err
	}
	notFound, unapproved := tracker.markNotFound(p, job.ClusterDeleted)
	if len(unapproved) > 0 {
		return facts.TerraformResult{Unapproved: unapproved}, nil
	}
	if len(notFound) > 0 {
		return facts.TerraformResult{NotFound: notFound, Seeing: providersOf(p.planned)}, nil
	}
	if err := applyDestroyPlan(ctx, tf, p, tracker); err != nil {
		return facts.TerraformResult{}, err
	}
	return verifyDestroyed(ctx, tf, p, tracker)
}

func verifyDestroyed(ctx context.Context, tf *cli.Runner, p *destroyPlan, tracker statusTracker) (facts.TerraformResult, error) {
	st, err := tf.Pull(ctx)
	if err != nil {
		return facts.TerraformResult{}, err
	}
	tracker.markRemoved(st)
	if left := lists.Filter(p.removed(), func(o *state.Instance) bool { return st.ByKey[o.Key] != nil }); len(left) > 0 {
		return facts.TerraformResult{}, fault.New(spec.CodeTerraformFailed, "make sure that nobody else is applying, then run the same command again",
			"Terraform reported success, but the state still holds %s", few(state.Addresses(left)))
	}
	return facts.TerraformResult{Destroyed: len(p.planned)}, nil
}

// applyDestroyPlan applies the plan, and records the status of each instance even if that fails.
func applyDestroyPlan(ctx context.Context, tf *cli.Runner, p *destroyPlan, tracker statusTracker) (err error) {
	tracker.set(facts.ChangeQueued, p.planned...)
	if err := tracker.Save(tracker.statuses()); err != nil {
		tracker.set(facts.ChangeFound, p.planned...)
		return err
	}
	last, saver := map[string]string{}, startSaver(tracker.Save)
	tf.OnApply = func(event, address string) {
		if last[address] = event; event == "apply_start" {
			tracker.set(facts.ChangeDestroying, lists.Filter(p.planned, func(o *state.Instance) bool { return o.Address == address })...)
			saver.offer(tracker.statuses())
		}
	}
	if p.stateCopy != nil {
		err = p.stateCopy.Apply(ctx, p.Selection)
	} else {
		err = tf.Apply(ctx)
	}
	if saver.finish(); err == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if st, pullErr := tf.Pull(ctx); pullErr == nil { // if not, the next attempt marks them
		tracker.markRemoved(st)
	}
	for _, o := range p.planned {
		switch {
		case tracker.byKey[o.Key] == nil, tracker.byKey[o.Key].Status.Settled():
		case last[o.Address] == "":
			tracker.set(facts.ChangeFound, o)
		case last[o.Address] == "apply_complete" && o.Deposed == "":
			tracker.set(facts.ChangeDestroyed, o) // although the state could not record it
		}
	}
	return err
}
