package activities

import (
	"context"
	"sync"
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
)

// work runs an activity's body. It heartbeats from a timer, so a slow system
// does not look like a dead worker, and ends the body when the worker stops.
func work[T any](ctx context.Context, node string, body func(context.Context, *pulse) (T, error)) (T, error) {
	p := &pulse{progress: resumed(ctx)}
	p.progress.Node = node
	bodyCtx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	done := make(chan struct{})
	// A heartbeat on a cancelled context is never sent, and the attempt would time out while it is still at work.
	lasting := context.WithoutCancel(ctx)
	var beating sync.WaitGroup
	beating.Go(func() { p.beat(lasting, done, stop) })

	result, err := body(bodyCtx, p)
	close(done)
	beating.Wait()
	if err = classify(bodyCtx, err, p.read()); err != nil && !temporal.IsCanceledError(err) {
		p.progress.Failures = p.progress.Failures.Plus(Failed(err, time.Now()), facts.MaxFailures)
		p.send(lasting)
	}
	return result, err
}

// do is work for an activity that has no result.
func do(ctx context.Context, node string, body func(context.Context, *pulse) error) error {
	_, err := work(ctx, node, func(ctx context.Context, p *pulse) (struct{}, error) { return struct{}{}, body(ctx, p) })
	return err
}

// inspect is work for a preflight check. What it finds wrong is its result and
// not its error, so that a refusal is never retried.
func inspect[T any](ctx context.Context, node string, check func(context.Context) (T, error)) (facts.Finding[T], error) {
	return work(ctx, node, func(ctx context.Context, _ *pulse) (facts.Finding[T], error) {
		found, err := check(ctx)
		return facts.Finding[T]{Facts: found, Problems: fault.Problems(err)}.Bounded(), ctx.Err()
	})
}
