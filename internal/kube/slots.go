package kube

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/spec"
)

// maxInFlight is a small part of the 200 writes that an API server takes at once by default.
// Unlike a rate, this bound lets a quick server go quickly and eases off a slow one.
const maxInFlight = 32

// semaphore bound the evictions and cordons that are in flight to one cluster.
type semaphore chan struct{}

// semaphores is shared by the whole process, since each node's drain has a Client of its own.
var semaphores sync.Map

func semaphoreFor(server string) semaphore {
	shared, _ := semaphores.LoadOrStore(server, make(semaphore, maxInFlight))
	return shared.(semaphore)
}

// inParallel calls do for each item as slots come free. One item's failure does not keep the
// others from being tried, unless many find the server out of reach: each would wait for its own timeout.
func inParallel[T any](ctx context.Context, s semaphore, items []T, do func(T) error) error {
	errs := make([]error, len(items))
	var unanswered atomic.Int32
	var running sync.WaitGroup
	for i := 0; i < len(items) && unanswered.Load() < maxInFlight && s.acquire(ctx); i++ {
		running.Go(func() {
			defer func() { <-s }()
			if errs[i] = do(items[i]); fault.Is(errs[i], spec.CodeKubernetesUnreachable) {
				unanswered.Add(1)
			}
		})
	}
	running.Wait()
	return cmp.Or(ctx.Err(), oneOfEachCode(errs...))
}

func (s semaphore) acquire(ctx context.Context) bool {
	select {
	case s <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}
