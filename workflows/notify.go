package workflows

import (
	"cmp"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/report"
	"github.com/sundown/sundown/spec"
)

// outbox holds a workflow's notifications, which go out beside its work.
type outbox struct {
	// muted is set once the worker is known to have no webhook.
	muted bool
	sent  []workflow.Future
}

// post sends a message, or returns nil if the outbox is muted.
func (o *outbox) post(ctx workflow.Context, message report.Message) workflow.Future {
	if o.muted {
		return nil
	}
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary:             escapeMarkdown("Notify: " + cmp.Or(message.Name, message.Workflow) + " is " + message.Event),
		StartToCloseTimeout: 2 * facts.NotifyTimeout,
		// A notification that waited while an embedded server was off is out of date.
		ScheduleToCloseTimeout: 2 * time.Minute,
		RetryPolicy:            &temporal.RetryPolicy{InitialInterval: 500 * time.Millisecond, BackoffCoefficient: 4, MaximumAttempts: 5},
	})
	sent := workflow.ExecuteActivity(ctx, act.Notify, message)
	o.sent = append(o.sent, sent)
	return sent
}

// NotifyFlushTimeout is how long a finished run waits for its notifications to be sent.
const NotifyFlushTimeout = 3 * time.Second

func (o *outbox) empty() bool {
	o.sent = slices.DeleteFunc(o.sent, workflow.Future.IsReady)
	return len(o.sent) == 0
}

// flush waits a little for what is still on its way.
func (o *outbox) flush(ctx workflow.Context, timeout time.Duration) {
	if !o.empty() {
		ctx, _ = workflow.NewDisconnectedContext(ctx)
		_, _ = workflow.AwaitWithTimeout(ctx, timeout, o.empty) // only cancellation is an error
	}
}

// notify sends the notification of a run's new status.
func (r *run) notify(ctx workflow.Context, state spec.Report) {
	if r.request.DryRun || repeatsRefusal(ctx, state) {
		return
	}
	if state.Status == spec.StatusWaiting {
		r.releaseSweep(ctx)
	}
	r.outbox.post(ctx, report.ForRun(workflow.GetInfo(ctx).WorkflowType.Name, state))
	if state.Status.Open() {
		return
	}
	timeout := NotifyFlushTimeout
	// Nobody follows a scheduled or swept run, so its notification is worth a longer wait.
	if _, scheduled := scheduledFor(ctx); scheduled || workflow.GetInfo(ctx).ParentWorkflowExecution != nil {
		timeout = facts.NotifyTimeout
	}
	r.outbox.flush(ctx, timeout)
}

// notifyBadInput sends a notification for a scheduled run, whose failure no caller would see.
func (r *run) notifyBadInput(ctx workflow.Context, err error) {
	if _, scheduled := scheduledFor(ctx); scheduled {
		r.notify(ctx, Refusal(r.request.Cluster, activities.Problems(err)[0]))
	}
}
