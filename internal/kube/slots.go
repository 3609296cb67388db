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

// slots bound the evictions and cordons that are in flight to one cluster.
type slots chan struct{}

// slotsByServer is shared by the whole process, since each node's drain has a Client of its own.
var slotsByServer sync.Map

func slotsFor(server string) slots {
	shared, _ := slotsByServer.LoadOrStore(server, make(slots, maxInFlight))
	return shared.(slots)
}

// inParallel calls do for each item as slots come free. One item's failure does not keep the
// others from being tried, unless many find the server out of reach: each would wait for its own timeout.
func inParallel[T any](ctx context.Context, s slots, items []T, do func(T) error) error {
	errs := make([]error, len(items))
	var unanswered atomic.Int32
	var running sync.WaitGroup
	for i := 0; i < len(items) && unanswered.Load() < maxInFlight && s.take(ctx); i++ {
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

func (s slots) take(ctx context.Context) bool {
	select {
	case s <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}
