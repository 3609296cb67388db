package workflows

import (
	"reflect"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// freshFor is how long preflight's proof counts. An approval that comes later
// starts with another preflight, so that a run does not begin what it cannot finish.
const freshFor = 2 * time.Minute

// agree returns when a plan has passed preflight and is approved. Nothing has
// been changed until then.
func (r *run) agree(ctx workflow.Context) error {
	if err := r.confirmExpired(ctx, r.request.Expect); err != nil {
		return err
	}
	var granted *plan.Plan
	for {
		problems, err := r.preflight(ctx)
		switch {
		case err != nil:
			return err
		case len(problems) > 0:
			return r.end(ctx, spec.StatusRefused, problems...)
		case r.request.DryRun:
			return r.end(ctx, spec.StatusPlanned)
		case len(r.plan.Phases) == 0:
			return r.end(ctx, spec.StatusDone)
		}

		var changes []spec.Problem
		if granted != nil {
			changes = r.plan.Beyond(*granted)
		}
		if len(changes) > 0 || granted == nil && !r.request.Yes {
			shown, shownAt := r.plan, workflow.Now(ctx)
			approved, err := r.awaitApproval(ctx, changes)
			if err != nil {
				return err
			}
			if !approved {
				continue
			}
			if granted = &shown; workflow.Now(ctx).Sub(shownAt) > freshFor {
				if err := r.reread(ctx); err != nil {
					return err
				}
				continue
			}
		}

		// The last look before the first change: protect may have been set meanwhile, or the expiry moved.
		planned, nudges := r.plan, r.nudges
		if err := r.reread(ctx); err != nil {
			return err
		}
		if err := r.confirmExpired(ctx, r.plan.UID()); err != nil {
			return err
		}
		if nudges == r.nudges && reflect.DeepEqual(planned.Spec, r.plan.Spec) {
			r.approved = true
			r.releaseSweep(ctx)
			return nil
		}
		if nudges == r.nudges {
			granted = &planned
		}
	}
}

// reread reads the spec again if it is a file, which may have been edited.
func (r *run) reread(ctx workflow.Context) error {
	if len(r.request.Spec) > 0 {
		return nil
	}
	s, err := resolve(ctx, r.request)
	if err != nil {
		return r.end(ctx, spec.StatusRefused, activities.Problems(err)...)
	}
	r.plan.Spec = s
	return nil
}

// awaitApproval shows the plan, with what has changed in it, until it is
// approved or new orders call for another.
func (r *run) awaitApproval(ctx workflow.Context, changes []spec.Problem) (approved bool, err error) {
	r.enter(ctx, spec.StatusWaiting, changes)
	nudges := r.nudges
	err = workflow.Await(ctx, func() bool { return r.status != spec.StatusWaiting })
	return err == nil && nudges == r.nudges, err
}
