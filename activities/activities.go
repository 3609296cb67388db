// Package activities connects workflows to the outside systems. Each activity
// can be repeated, checks its target first, and classifies its error as it
// returns. All but the quick, local ones send heartbeats.
//
// Histories hold the activities' names and the JSON keys of what they take and
// return, so neither may change. Each is an object, and so can gain a key.
package activities

import (
	"context"
	"sync"
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/report"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/internal/webhook"
)

// Activities holds what a worker's activities share. Every exported method is an activity.
type Activities struct {
	// SSH keeps one connection per node from preflight to verification.
	SSH *ssh.Pool
	// SpecDir holds the specs that a request may name. Empty means none.
	SpecDir string
	// AllowInline accepts a spec in the request, and so lets every caller use
	// the worker's credentials on anything.
	AllowInline bool
	// RemovalsElsewhere is set on a worker whose server is not the one that has the earlier runs.
	RemovalsElsewhere func(ctx context.Context, name string) ([]plan.Removal, error)
	// Webhook takes the notifications. Nil means that none are sent.
	Webhook *webhook.Hook
	// OnNotify, if set, is told how each attempt to post a notification ended.
	OnNotify func(report.Message, error)
}

// withHeartbeat runs an activity's body. It heartbeats from a timer, so a slow system
// does not look like a dead worker, and ends the body when the worker stops.
func withHeartbeat[T any](ctx context.Context, node string, body func(context.Context, *heartbeat) (T, error)) (T, error) {
	p := &heartbeat{progress: progressOfEarlierAttempts(ctx)}
	p.progress.Node = node
	bodyCtx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	done := make(chan struct{})
	// A heartbeat on a cancelled context is never sent, and the attempt would time out while it is still at work.
	uncancelled := context.WithoutCancel(ctx)
	var beating sync.WaitGroup
	beating.Go(func() { p.sendUntilDone(uncancelled, done, stop) })

	result, err := body(bodyCtx, p)
	close(done)
	beating.Wait()
	if err = classify(bodyCtx, err, p.read()); err != nil && !temporal.IsCanceledError(err) {
		p.progress.Failures = p.progress.Failures.Plus(Failed(err, time.Now()), facts.MaxFailures)
		p.send(uncancelled)
	}
	return result, err
}

// withHeartbeatNoResult is withHeartbeat for an activity that has no result.
func withHeartbeatNoResult(ctx context.Context, node string, body func(context.Context, *heartbeat) error) error {
	_, err := withHeartbeat(ctx, node, func(ctx context.Context, p *heartbeat) (struct{}, error) { return struct{}{}, body(ctx, p) })
	return err
}

// inspect is withHeartbeat for a preflight check. What it finds wrong is its result and
// not its error, so that a refusal is never retried.
func inspect[T any](ctx context.Context, node string, check func(context.Context) (T, error)) (facts.Finding[T], error) {
	return withHeartbeat(ctx, node, func(ctx context.Context, _ *heartbeat) (facts.Finding[T], error) {
		found, err := check(ctx)
		return facts.Finding[T]{Facts: found, Problems: fault.Problems(err)}.Bounded(), ctx.Err()
	})
}
