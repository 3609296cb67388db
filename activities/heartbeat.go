package activities

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/sundown/sundown/internal/plan"
)

// Progress is the heartbeat of every activity.
type Progress struct {
	Node string `json:"node,omitempty"`
	// Waiting says what the activity is waiting for.
	Waiting string `json:"waiting,omitempty"`
	// Removed carries a purge's count over to its next attempt.
	Removed plan.Items `json:"removed,omitzero"`
}

// pulses counts the activities of this process that are beating.
var pulses atomic.Int64

// beatInterval is also how soon a cancellation arrives, as it rides on a heartbeat's reply.
// Each beat is a write to Temporal's database, so many activities at once beat less often.
func beatInterval() time.Duration {
	return min(max(time.Duration(pulses.Load())*200*time.Millisecond, 500*time.Millisecond), 3*time.Second)
}

// pulse holds the progress that the next heartbeat carries.
type pulse struct {
	mu       sync.Mutex
	progress Progress
}

func (p *pulse) waiting(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.progress.Waiting = text
}

func (p *pulse) removed(items plan.Items) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.progress.Removed = items
}

func (p *pulse) read() Progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.progress
}

// beat goes on after the body was told to stop, since Terraform takes its time over that.
func (p *pulse) beat(ctx context.Context, done <-chan struct{}, stop context.CancelCauseFunc) {
	pulses.Add(1)
	defer pulses.Add(-1)
	stopping := activity.GetWorkerStopChannel(ctx)
	for {
		select {
		case <-time.After(beatInterval()):
			activity.RecordHeartbeat(ctx, p.read())
		case <-stopping:
			stop(errStopping)
			stopping = nil
		case <-done:
			return
		}
	}
}
