package workflows

import (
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
	muted  bool
	posted []*notification
}

// notification is a message on its way.
type notification struct {
	message report.Message
	// sent ends when the webhook accepts the message or asks for a wait, or the attempts are used up.
	sent workflow.Future
	// postponed is the Redeliver workflow that took over, if one did. It sends the message at due.
	postponed workflow.ChildWorkflowFuture
	due       time.Time
}

// delivered reports whether the webhook has accepted the message by now.
func (n *notification) delivered(ctx workflow.Context) bool {
	outcome := n.sent
	if n.postponed != nil {
		outcome = n.postponed
	}
	return outcome.IsReady() && outcome.Get(ctx, nil) == nil
}

// post sends a message, or returns nil if the outbox is muted.
func (o *outbox) post(ctx workflow.Context, message report.Message) *notification {
	if o.muted {
		return nil
	}
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	n := &notification{message: message, sent: send(ctx, message)}
	o.posted = append(o.posted, n)
	workflow.Go(ctx, func(ctx workflow.Context) {
		if n.postponeIfAsked(ctx); n.postponed == nil {
			logUndelivered(ctx, message, n.sent.Get(ctx, nil))
		}
	})
	return n
}

// logUndelivered logs the error, if any, with which a message was given up.
func logUndelivered(ctx workflow.Context, message report.Message, err error) {
	if err != nil {
		workflow.GetLogger(ctx).Warn("a notification was not delivered", "notification", message.Subject(), "cause", activities.Problems(err)[0].Message)
	}
}

// notifyStaleAfter is how late a notification may be. One that waited while an embedded server was off is out of date.
const notifyStaleAfter = 2 * time.Minute

func send(ctx workflow.Context, message report.Message) workflow.Future {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary:                escapeMarkdown("Notify: " + message.Subject()),
		StartToCloseTimeout:    2 * facts.NotifyTimeout,
		ScheduleToCloseTimeout: notifyStaleAfter,
		RetryPolicy: &temporal.RetryPolicy{
			InitialInterval: 500 * time.Millisecond, BackoffCoefficient: 4, MaximumAttempts: 5,
			// An activity's wait would end with the run, so Redeliver does the waiting.
			NonRetryableErrorTypes: []string{activities.RetryAfterType},
		},
	})
	return workflow.ExecuteActivity(ctx, act.Notify, message)
}

// NotifyFlushTimeout is how long a finished run waits for its notifications to be sent.
const NotifyFlushTimeout = 3 * time.Second

func (o *outbox) empty() bool {
	return !slices.ContainsFunc(o.posted, func(n *notification) bool { return !n.sent.IsReady() })
}

// flush waits a little for what is still on its way, and not at all for what is due only later.
func (o *outbox) flush(ctx workflow.Context, timeout time.Duration) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	deadline := workflow.Now(ctx).Add(timeout)
	if !o.empty() {
		_, _ = workflow.AwaitWithTimeout(ctx, timeout, o.empty) // only cancellation is an error
	}
	for _, n := range o.posted {
		if !n.sent.IsReady() {
			workflow.GetLogger(ctx).Warn("the webhook has not accepted a notification in time", "notification", n.message.Subject())
			continue
		}
		// The notification's own coroutine may not have had its turn yet.
		if n.postponeIfAsked(ctx); n.postponed != nil {
			// A child must have started to outlive its parent. One that could not counts as undelivered.
			_ = n.postponed.GetChildWorkflowExecution().Get(ctx, nil)
		}
	}
	settled := func() bool {
		return !slices.ContainsFunc(o.posted, func(n *notification) bool {
			return n.postponed != nil && !n.postponed.IsReady() && n.due.Before(deadline)
		})
	}
	if left := deadline.Sub(workflow.Now(ctx)); left > 0 && !settled() {
		_, _ = workflow.AwaitWithTimeout(ctx, left, settled)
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
