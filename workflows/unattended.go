package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/spec"
)

// signalSettled tells a sweep, with the cluster's name, that it need no longer wait for a refusal.
const signalSettled = "settled"

// onlyIfExpired reports whether the run depends on an expiry. With a template
// the caller has no choice, or it would reach every cluster in Rancher.
func (r *run) onlyIfExpired() bool { return r.request.Expired || r.request.Template != "" }

// confirmExpired ends such a run unless a sweep would take the cluster with this UID now.
func (r *run) confirmExpired(ctx workflow.Context, uid string) error {
	if !r.onlyIfExpired() {
		return nil
	}
	err := do(ctx, "Read the expiry and the protection again", act.ConfirmExpired,
		activities.ExpiryInput{Name: r.plan.Spec.Name, Template: r.request.Template, UID: uid})
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	return r.end(ctx, spec.StatusRefused, activities.Problems(err)...)
}

// releaseSweep lets the sweep that started this run go on. It may have ended, so nothing waits for an answer.
func (r *run) releaseSweep(ctx workflow.Context) {
	if parent := workflow.GetInfo(ctx).ParentWorkflowExecution; parent != nil && r.request.Expired {
		workflow.SignalExternalWorkflow(ctx, parent.ID, parent.RunID, signalSettled, r.plan.Spec.Name)
	}
}

// CatchUpWindow is how late a scheduled run may still begin.
const CatchUpWindow = 15 * time.Minute

// scheduledFor returns the time for which a schedule started this workflow, if one did.
func scheduledFor(ctx workflow.Context) (time.Time, bool) {
	return workflow.GetTypedSearchAttributes(ctx).GetTime(temporal.NewSearchAttributeKeyTime("TemporalScheduledStartTime"))
}

// checkNotMissed objects to a scheduled run that comes too late. A schedule's own window
// covers only the server's absence: a run that it starts waits for a worker for ever.
func checkNotMissed(ctx workflow.Context, fix string) []spec.Problem {
	due, scheduled := scheduledFor(ctx)
	if !scheduled || workflow.Now(ctx).Sub(due) <= CatchUpWindow {
		return nil
	}
	return []spec.Problem{{Code: spec.CodeMissed, Fix: fix,
		Message: fmt.Sprintf("this run was due at %s, and no worker took it within %.0f minutes", due.UTC().Format(time.RFC3339), CatchUpWindow.Minutes())}}
}
