package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
)

// act names activities, so that a rename breaks the build instead of a run.
var act *activities.Activities

// call runs an activity and waits for it.
func call[T any](ctx workflow.Context, summary string, activity, input any) (T, error) {
	result, _, err := callWithProgress[T](ctx, summary, activity, input)
	return result, err
}

// callWithProgress also returns how far a step's activity had come if it did not succeed.
func callWithProgress[T any](ctx workflow.Context, summary string, activity, input any) (result T, last activities.Progress, err error) {
	// The SDK would schedule the activity first, and cancel it only then.
	if ctx.Err() != nil {
		return result, last, ctx.Err()
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary: escapeMarkdown(summary),
		// Activities keep their own deadlines; this is only the backstop that Temporal requires.
		StartToCloseTimeout: 7 * 24 * time.Hour,
		HeartbeatTimeout:    activities.HeartbeatTimeout,
		// A cancelled run must not end while something is still being removed.
		WaitForCancellation: true,
		// About half a minute in all, which outlasts a restart of dockerd. The bound is
		// attempts, since a deadline would run out while an embedded server is off.
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: 500 * time.Millisecond, MaximumAttempts: 7},
	})
	var future workflow.Future
	if rec := recorderOf(ctx); rec != nil {
		future, last = rec.execute(ctx, activity, input)
	} else {
		future = workflow.ExecuteActivity(ctx, activity, input)
	}
	err = future.Get(ctx, &result)
	return result, last, err
}

// do is call for an activity that has no result.
func do(ctx workflow.Context, summary string, activity, input any) error {
	_, err := call[struct{}](ctx, summary, activity, input)
	return err
}

// callLocal runs a quick, harmless activity inside the workflow's own worker. A
// resumed run can thus read its spec again before any pending step may go on.
func callLocal[T any](ctx workflow.Context, summary string, activity, input any) (T, error) {
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		Summary:             escapeMarkdown(summary),
		StartToCloseTimeout: time.Minute,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: 1},
	})
	var result T
	err := workflow.ExecuteLocalActivity(ctx, activity, input).Get(ctx, &result)
	return result, err
}

// maxInFlight keeps a workflow task short: with a thousand activities pending,
// a task after a restart outlasts its timeout, again and again.
const maxInFlight = 50

// forEach calls body for 0 to n-1, several at a time, until ctx is cancelled.
func forEach(ctx workflow.Context, n int, body func(ctx workflow.Context, i int)) {
	next := 0
	group := workflow.NewWaitGroup(ctx)
	for range min(n, maxInFlight) {
		group.Go(ctx, func(ctx workflow.Context) {
			for next < n && ctx.Err() == nil {
				next++
				body(ctx, next-1)
			}
		})
	}
	group.Wait(ctx)
}

// inParallel runs the bodies at once, and waits for them all.
func inParallel(ctx workflow.Context, bodies ...func(workflow.Context)) {
	forEach(ctx, len(bodies), func(ctx workflow.Context, i int) { bodies[i](ctx) })
}
