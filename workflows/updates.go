package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// listen lets people steer the run. Each update answers with the run's status.
func (r *run) listen(ctx workflow.Context) error {
	return errors.Join(
		workflow.SetUpdateHandlerWithOptions(ctx, UpdateApprove, r.approve,
			workflow.UpdateHandlerOptions{Validator: r.checkApproval, Description: "Approve the plan that the run is waiting with"}),
		workflow.SetUpdateHandlerWithOptions(ctx, UpdateRetry, r.retry,
			workflow.UpdateHandlerOptions{Validator: r.checkRetry, Description: "Read the spec again, and rerun what failed"}),
		workflow.SetUpdateHandlerWithOptions(ctx, UpdateSkip, r.retry,
			workflow.UpdateHandlerOptions{Validator: r.checkSkip, Description: "Go on without a step or a dead node"}),
	)
}

func (r *run) checkApproval(approval spec.Approval) error {
	switch {
	case r.status != spec.StatusWaiting:
		return r.rejected(fmt.Sprintf("%s is %s, and not waiting for approval", r.plan.Spec.Name, r.status))
	case approval.Plan != "" && approval.Plan != r.plan.Digest():
		return r.rejected("the plan has changed since you read it")
	}
	return nil
}

func (r *run) approve(ctx workflow.Context, approval spec.Approval) (spec.Status, error) {
	if len(approval.Spec) > 0 && len(r.request.Spec) > 0 {
		r.request.Spec = approval.Spec
	}
	r.enter(ctx, spec.StatusRunning, nil)
	return r.status, nil
}

func (r *run) checkSkip(orders spec.Request) error {
	if len(orders.Skip)+len(orders.Dead) == 0 {
		return rejection(spec.Problem{Code: spec.CodeBadInput, Message: "there is nothing to skip",
			Fix: `write, say, {"skip": ["drain:worker-1"]} or {"dead": ["worker-1"]}`})
	}
	return r.checkRetry(orders)
}

func (r *run) checkRetry(orders spec.Request) error {
	if orders.DryRun {
		return rejection(spec.Problem{Code: spec.CodeBadInput, Message: "a run that has started cannot become a dry run", Fix: "cancel it instead"})
	}
	if err := r.checkConditions(orders); err != nil {
		return err
	}
	sameNodes := slices.Equal(slices.Sorted(slices.Values(orders.Nodes)), slices.Sorted(slices.Values(r.request.Nodes)))
	if !sameNodes && (len(orders.Nodes) > 0 || isWhole(orders)) {
		return r.rejected(fmt.Sprintf("the unfinished run is for other nodes: %s", strings.Join(r.request.Nodes, ", ")))
	}
	return nil
}

// isWhole tells the whole command, given again, from orders that add to it.
func isWhole(orders spec.Request) bool {
	return len(orders.Spec) > 0 || orders.Cluster != ""
}

func (r *run) rejected(message string) error {
	return rejection(spec.Problem{Code: spec.CodeRunInProgress, Message: message,
		Fix: fmt.Sprintf("see `sundown status %s`", r.plan.Spec.Name)})
}

// retry reads the spec again, and takes new orders.
func (r *run) retry(ctx workflow.Context, orders spec.Request) (spec.Status, error) {
	r.stints++
	whole := isWhole(orders)
	request := r.under(orders)
	s, err := r.resolve(ctx, request)
	if err != nil {
		return r.status, err
	}
	skips, err := plan.ParseSkips(r.book.goal, s, orders.Skip, orders.Dead)
	if err = cmp.Or(err, plan.CheckRequest(r.book.goal, s, request)); err != nil {
		return r.status, rejection(err)
	}
	newer := whole && r.approved && orders.Expect != r.plan.UID() && r.namesNewerCluster(ctx, s)

	switch {
	case !r.status.Open():
		return r.status, nil
	case newer && r.status == spec.StatusBlocked:
		r.superseded = true
		return spec.StatusCancelled, nil
	// Going on would end in "done", for someone who means a cluster that is still there.
	case newer:
		return r.status, rejection(spec.Problem{Code: spec.CodeRunInProgress,
			Message: fmt.Sprintf("the unfinished run is for an older cluster called %s", s.Name),
			Fix:     fmt.Sprintf("finish that run with --expect %s, or end it with `sundown cancel %s`", r.plan.UID(), s.Name)})
	case s.Name != r.plan.Spec.Name:
		return r.status, r.rejected(fmt.Sprintf("this is the run of %s, not of %s", r.plan.Spec.Name, s.Name))
	case r.approved:
		err = r.amend(s, skips, request.Expect)
	default:
		err = r.restart(s, skips, request, whole)
	}
	if err != nil {
		return r.status, rejection(err)
	}
	request.DryRun = r.request.DryRun
	r.request = request
	r.nudges++
	r.enter(ctx, spec.StatusRunning, nil)
	return r.status, nil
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
	if whole || !reflect.DeepEqual(s, r.plan.Spec) || !reflect.DeepEqual(skips, r.plan.Skips) || request.Live != r.request.Live {
		r.interrupt()
	}
	if whole && !request.Yes {
		r.granted = nil
	}
	r.plan.Spec, r.plan.Skips = s, skips
	return nil
}

// amend takes only what stays inside the approval.
func (r *run) amend(s spec.Spec, skips plan.Skips, expect string) error {
	if expect != "" && expect != r.plan.UID() && expect != r.plan.KubernetesUID {
		return r.rejected(fmt.Sprintf("the unfinished run is for the cluster with UID %s, not %s", r.plan.UID(), expect))
	}
	amended, err := r.plan.Amend(s, skips)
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

// namesNewerCluster reports whether s now means another cluster than the run's.
// When that cannot be found out, the run goes on: each step checks identities itself.
func (r *run) namesNewerCluster(ctx workflow.Context, s spec.Spec) bool {
	route := activities.Direct(s)
	if r.plan.Cluster.UID != "" {
		// Another server or name is a changed spec, which amend refuses.
		if was := r.plan.Spec.Rancher; was == nil || s.Rancher == nil || was.URL != s.Rancher.URL || was.Cluster != s.Rancher.Cluster {
			return false
		}
		route = activities.Route{Rancher: s.Rancher}
	} else if r.plan.KubernetesUID == "" || s.Kubernetes == nil || !reflect.DeepEqual(s.Kubernetes, r.plan.Spec.Kubernetes) {
		return false
	}
	now, err := look[activities.Identity](ctx, "Check which cluster has this name now", act.IdentifyCluster, route)
	return err == nil && now.UID != "" && now.UID != r.plan.UID()
}
