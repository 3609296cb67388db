package workflows

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// retry reads the spec again, and takes new orders.
func (r *run) retry(ctx workflow.Context, orders spec.Request) (spec.Status, error) {
	defer r.updates.takeTurn(ctx)()
	if err := r.checkSteerable(); err != nil {
		return r.status, err
	}
	r.history.work++
	whole := isWhole(orders)
	request := r.under(orders)
	s, err := r.resolve(ctx, request)
	if err != nil {
		return r.status, err
	}
	// Orders that were refused may have brought protect, which the run's own copy of the spec lacks.
	s.Protect = s.Protect || !whole && len(request.Spec) > 0 && r.plan.Spec.Protect
	skips, err := plan.ParseSkips(r.plan.Goal, s, orders.Skip, orders.Dead)
	if err = cmp.Or(err, plan.CheckRequest(r.plan.Goal, s, request)); err != nil {
		return r.status, rejection(err)
	}
	newer, err := r.compareTargets(ctx, s, orders)

	switch {
	case !r.status.Open():
		return r.status, nil
	case newer && r.status == spec.StatusBlocked:
		r.state = superseded
		return spec.StatusCancelled, nil
	case newer:
		return r.status, r.olderCluster()
	case s.Name != r.plan.Spec.Name:
		return r.status, r.rejected(fmt.Sprintf("this is the run of %s, not of %s", r.plan.Spec.Name, s.Name))
	case err != nil:
	case r.approved():
		err = r.amend(ctx, s, skips, request.Expect)
	default:
		err = r.restart(s, skips, request, whole)
	}
	if err != nil {
		return r.status, rejection(err)
	}
	request.DryRun = r.request.DryRun
	r.request = request
	r.updates.count++
	r.enter(ctx, spec.StatusRunning, nil)
	return r.status, nil
}

// under returns the run's request with new orders. Leaving out expect or the expiry does not lift them.
func (r *run) under(orders spec.Request) spec.Request {
	if !isWhole(orders) {
		request := r.request
		request.Live, request.MissingOK = request.Live || orders.Live, request.MissingOK || orders.MissingOK
		request.Lose = lists.Distinct(slices.Concat(request.Lose, orders.Lose)...)
		return request
	}
	// A schedule's missingOk is not on the command line of whoever resumes its run.
	orders.MissingOK = orders.MissingOK || r.approved() && r.request.MissingOK
	orders.Expect, orders.Expired = cmp.Or(orders.Expect, r.request.Expect), r.onlyIfExpired()
	return orders
}

// isWhole tells the whole command, given again, from orders that add to it.
func isWhole(orders spec.Request) bool {
	return len(orders.Spec) > 0 || orders.Cluster != ""
}

// restart takes any new orders, since nothing has been approved or changed yet.
func (r *run) restart(s spec.Spec, skips plan.Skips, request spec.Request, whole bool) error {
	if !whole {
		if err := skips.Check(r.plan); err != nil {
			return err
		}
		skips = r.plan.Skips.With(skips)
	}
	// A command that is given again may come days after a kill, when half a preflight proves nothing.
	if whole || !reflect.DeepEqual(s, r.plan.Spec) || !reflect.DeepEqual(skips, r.plan.Skips) ||
		request.Live != r.request.Live || request.MissingOK != r.request.MissingOK || !slices.Equal(request.Lose, r.request.Lose) {
		r.interrupt()
	}
	if whole && !request.Yes {
		r.granted = nil
	}
	r.plan.Spec, r.plan.Skips = s, skips
	return nil
}

// amend takes only what stays inside the approval.
func (r *run) amend(ctx workflow.Context, s spec.Spec, skips plan.Skips, expect string) error {
	if expect != "" && expect != r.plan.UID() && expect != r.plan.KubernetesUID {
		return r.rejected(fmt.Sprintf("the unfinished run is for the cluster with UID %s, not %s", r.plan.UID(), expect))
	}
	amended, err := r.plan.Amend(s, skips, r.finished)
	if !r.format.upgrade(ctx) {
		amended, err = r.plan.AmendFormat1(s, skips)
	}
	if err != nil {
		// Whatever else is wrong with the spec, its protect holds.
		if s.Protect {
			r.plan.Spec.Protect = true
			r.interrupt()
		}
		return err
	}
	if !reflect.DeepEqual(amended.Spec, r.plan.Spec) || amended.Skips.Affect(r.current, r.plan.Skips) ||
		amended.Excuse(r.current, plan.Node{}) != r.plan.Excuse(r.current, plan.Node{}) {
		r.interrupt()
	}
	r.plan = amended
	return nil
}

// finished reports whether the run has come past the step.
func (r *run) finished(step spec.Step) bool {
	at := slices.Index(r.plan.Phases, step)
	return at >= 0 && at < slices.Index(r.plan.Phases, r.current)
}
