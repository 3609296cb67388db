package workflows

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// retry handles the retry and skip updates. It reads the spec again, and changes the plan as far as the approval allows.
func (r *run) retry(ctx workflow.Context, update spec.Request) (spec.Status, error) {
	defer r.updates.acquire(ctx)()
	if err := r.checkAcceptsUpdates(); err != nil {
		return r.status, err
	}
	r.history.workSinceContinueAsNew++
	fullInput := isFullInput(update)
	request := r.mergeRequest(update)
	resolved, err := r.readSpec(ctx, request)
	if err != nil {
		return r.status, err
	}
	s := resolved.Spec
	// A refused update may have set protect, which the run's own copy of the spec lacks.
	s.Protect = s.Protect || !fullInput && len(request.Spec) > 0 && r.plan.Spec.Protect
	skips, err := plan.ParseSkips(r.plan.Goal, s, update.Skip, update.Dead)
	if err = cmp.Or(err, plan.CheckRequest(r.plan.Goal, s, request)); err != nil {
		return r.status, rejection(err)
	}
	newer, err := r.compareTargets(ctx, s, update)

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
		err = r.replan(s, skips, request, fullInput)
	}
	if err != nil {
		return r.status, rejection(err)
	}
	request.DryRun = r.request.DryRun
	r.request = request
	r.updates.count++
	r.adopt(resolved)
	r.record.addRequest(ctx, update)
	r.setStatus(ctx, spec.StatusRunning, nil)
	return r.status, nil
}

// mergeRequest returns the run's request with an update's added. Leaving out expect or the expiry does not lift them.
func (r *run) mergeRequest(update spec.Request) spec.Request {
	if !isFullInput(update) {
		request := r.request
		request.Live, request.MissingOK = request.Live || update.Live, request.MissingOK || update.MissingOK
		request.Lose = lists.Distinct(slices.Concat(request.Lose, update.Lose)...)
		return request
	}
	// A schedule's missingOk is not on the command line of whoever resumes its run.
	update.MissingOK = update.MissingOK || r.approved() && r.request.MissingOK
	update.Expect, update.Expired = cmp.Or(update.Expect, r.request.Expect), r.onlyIfExpired()
	return update
}

// isFullInput tells a whole request, which a repeated command sends, from an update that only adds to the run's.
func isFullInput(update spec.Request) bool {
	return len(update.Spec) > 0 || update.Cluster != ""
}

// replan accepts any change, since nothing has been approved or changed yet.
func (r *run) replan(s spec.Spec, skips plan.Skips, request spec.Request, fullInput bool) error {
	if !fullInput {
		if err := skips.Check(r.plan); err != nil {
			return err
		}
		skips = r.plan.Skips.With(skips)
	}
	// A repeated command restarts preflight, since its partial results may be days old.
	if fullInput || !reflect.DeepEqual(s, r.plan.Spec) || !reflect.DeepEqual(skips, r.plan.Skips) ||
		request.Live != r.request.Live || request.MissingOK != r.request.MissingOK || !slices.Equal(request.Lose, r.request.Lose) {
		r.interrupt()
	}
	if fullInput && !plan.ApprovesInAdvance(request) {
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
		amended.SkipReason(r.current, plan.Node{}) != r.plan.SkipReason(r.current, plan.Node{}) {
		r.interrupt()
	}
	r.plan = amended
	return nil
}

// finished reports whether the run has come past the step.
func (r *run) finished(step spec.Step) bool {
	at := slices.Index(r.plan.Steps, step)
	return at >= 0 && at < slices.Index(r.plan.Steps, r.current)
}

// compareTargets finds out whether a spec that resumes the run means the run's cluster. A newer
// one that has taken its very place is reported, and any other is refused.
func (r *run) compareTargets(ctx workflow.Context, s spec.Spec, update spec.Request) (newer bool, err error) {
	// Whoever expects the run's UID means the old cluster, whatever has its name now.
	meansTheOld := update.Expect == r.plan.UID()
	if !r.format.upgrade(ctx) {
		return isFullInput(update) && r.approved() && !meansTheOld && r.namesNewerClusterFormat1(ctx, s), nil
	}
	if len(r.plan.Steps) == 0 {
		return false, nil
	}
	now := r.findTargets(ctx, s, isFullInput(update) && (!meansTheOld || update.Expect == ""))
	if r.plan.Replaced(s, now) {
		return r.approved(), nil
	}
	return false, r.plan.CheckSameCluster(s, now, r.approved())
}

// findTargets looks up each target that s names in another way than the plan does. With
// again it also asks whether the same name still means the same cluster.
func (r *run) findTargets(ctx workflow.Context, s spec.Spec, again bool) (now plan.Targets) {
	p := r.plan
	// What cannot be found out stays zero, and shows nothing.
	pinnedInRancher := p.Cluster.UID != "" && p.SameRancher(s)
	if pinnedInRancher && again {
		found, _ := callLocal[activities.Identity](ctx, "Check which cluster has this name now", act.IdentifyCluster, activities.Route{Rancher: s.Rancher})
		if now.RancherUID = found.UID; found.Protected && found.UID == p.Cluster.UID && r.approved() && !p.Removing {
			r.interrupt() // the step in flight starts over, with its check of protect
		}
	}
	if s.Kubernetes != nil && (!p.SameKubeconfig(s) || again && !pinnedInRancher) {
		found, _ := callLocal[activities.Identity](ctx, "Check which cluster the kubeconfig leads to now", act.IdentifyCluster, activities.KubeconfigRoute(s))
		now.KubernetesUID, now.Endpoint = found.UID, found.Endpoint
	}
	if s.Terraform != nil && p.Spec.Terraform != nil && !p.SameFolder(s) {
		found, _ := callLocal[activities.StateIdentity](ctx, "Check which state the folder has", act.IdentifyState, *s.Terraform)
		now.Lineage, now.Workspace = found.Lineage, found.Workspace
	}
	return now
}

// olderCluster refuses to go on, which would end in "done" for someone who means a cluster that is still there.
func (r *run) olderCluster() error {
	name := r.plan.Spec.Name
	return rejection(spec.Problem{Code: spec.CodeRunInProgress,
		Message: "the unfinished run is for an older cluster called " + name,
		Fix:     fmt.Sprintf("finish that run with --expect %s, or end it with `sundown cancel %s`", r.plan.UID(), name)})
}
