package workflows

import (
	"cmp"
	"fmt"
	"reflect"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// preflightValidFor is how long a preflight's result stays valid. An approval that comes later
// starts with another preflight, so that a run does not begin what it cannot finish.
const preflightValidFor = 2 * time.Minute

// planAndApprove returns when a plan has passed preflight and is approved. Nothing has
// been changed until then.
func (r *run) planAndApprove(ctx workflow.Context) error {
	if r.approved() {
		return nil
	}
	if err := r.confirmExpired(ctx, r.request.Expect); err != nil {
		return err
	}
	for {
		problems, err := r.preflight(ctx)
		switch {
		case err != nil:
			return err
		case len(problems) > 0:
			return r.end(ctx, spec.StatusRefused, problems...)
		case r.request.Plan != "" && len(r.plan.Steps) > 0 && r.request.Plan != r.recordedDigest(ctx):
			return r.end(ctx, spec.StatusRefused, plan.NotTheReviewedPlan(r.request.Plan))
		case r.request.DryRun:
			return r.end(ctx, spec.StatusPlanned)
		case len(r.plan.Steps) == 0:
			return r.end(ctx, spec.StatusDone)
		}

		var changes []spec.Problem
		if r.granted != nil {
			changes = r.plan.Unapproved(*r.granted)
		}
		planned, plannedAt, stale := r.plan, workflow.Now(ctx), false
		if len(changes) > 0 || r.granted == nil && !plan.ApprovesInAdvance(r.request) || r.lacksSignatures(ctx) {
			approved, err := r.awaitApproval(ctx, changes)
			if err != nil {
				return err
			}
			if !approved {
				continue
			}
			r.granted, stale = &planned, workflow.Now(ctx).Sub(plannedAt) > preflightValidFor
		} else if r.granted == nil && r.signers.Need == 0 {
			r.record.addApprovalInAdvance(ctx, r.request, r.digest())
		}

		updated := r.updates.watch()
		s, err := r.recheckSpec(ctx)
		switch {
		case err != nil:
			return err
		case updated():
			// A retry or a skip has come, so plan again.
		case !reflect.DeepEqual(s, planned.Spec) || stale, planned.Format == 0 && r.format.upgrade(ctx):
			r.plan.Spec, r.granted = s, &planned
		case r.lacksSignatures(ctx):
			// A key has just left the signers file.
		default:
			r.state, r.granted, r.begunWith = executing, nil, r.digest()
			r.releaseSweep(ctx)
			return nil
		}
	}
}

// digest names the run's plan.
func (r *run) digest() string { return r.plan.Digest(r.specDir) }

// recordedDigest is the digest for code that branches on it. A later release may work it out differently, and must still replay the run.
func (r *run) recordedDigest(ctx workflow.Context) (digest string) {
	if err := workflow.SideEffect(ctx, func(workflow.Context) any { return r.digest() }).Get(&digest); err != nil {
		panic(err) // it is a string, which any release reads
	}
	return digest
}

// recheckSpec comes just before the first change, and returns the spec as it is
// now: protect may have been set meanwhile, or the expiry moved.
func (r *run) recheckSpec(ctx workflow.Context) (spec.Spec, error) {
	s, err := r.rereadSpec(ctx)
	if err != nil {
		return s, r.end(ctx, spec.StatusRefused, activities.Problems(err)...)
	}
	if err := r.confirmExpired(ctx, r.plan.UID()); err != nil {
		return s, err
	}
	// A retry that is being handled may withdraw the approval.
	return s, awaitUpdates(ctx)
}

// rereadSpec reads the run's spec again: its file may have been edited, or an approval may have brought another.
func (r *run) rereadSpec(ctx workflow.Context) (spec.Spec, error) {
	resolved, err := r.readSpec(ctx, r.request)
	s := resolved.Spec
	if err != nil {
		return s, err
	}
	if s.Name != r.plan.Spec.Name {
		return s, r.rejected(fmt.Sprintf("this is the run of %s, and its spec now describes %s", r.plan.Spec.Name, s.Name))
	}
	r.adopt(resolved)
	return s, rejection(plan.CheckRequest(r.plan.Goal, s, r.request))
}

// approveEditedHooks waits until a person has approved each hook that a resume brought in edited.
func (r *run) approveEditedHooks(ctx workflow.Context) error {
	approved, err := r.awaitApproval(ctx, r.plan.EditedHooks())
	if !approved {
		return err
	}
	r.plan.ApprovedHooks = nil
	return r.amendAfterWait(ctx)
}

// amendAfterWait reads the spec again, since the wait may have been long enough for it to be protected or narrowed.
func (r *run) amendAfterWait(ctx workflow.Context) error {
	updated := r.updates.watch()
	s, err := r.rereadSpec(ctx)
	if err = cmp.Or(err, awaitUpdates(ctx)); err != nil || updated() {
		return err
	}
	// An update that was refused meanwhile may have set protect.
	s.Protect = s.Protect || r.plan.Spec.Protect
	return r.amend(ctx, s, plan.Skips{}, "")
}

// awaitApproval shows the plan, with what has changed in it, until it is
// approved, or a retry or a skip calls for another.
func (r *run) awaitApproval(ctx workflow.Context, changes []spec.Problem) (approved bool, err error) {
	r.setStatus(ctx, spec.StatusWaiting, changes)
	updated, earlier := r.updates.watch(), r.history
	err = workflow.Await(ctx, func() bool { return r.status != spec.StatusWaiting || r.history.tooLong(ctx, earlier) })
	approved = err == nil && !updated() && r.status != spec.StatusWaiting
	// Even refused updates fill the history. After continue-as-new the run plans again, and asks again.
	if err == nil && !approved && r.history.tooLong(ctx, earlier) {
		r.setStatus(ctx, spec.StatusRunning, nil)
		r.interrupt()
	}
	return approved, err
}
