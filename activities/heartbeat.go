package activities

import (
	"context"
	"sync"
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

// beatInterval is also how soon a cancellation arrives, as it rides on a heartbeat's reply.
const beatInterval = 500 * time.Millisecond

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
	ticker := time.NewTicker(beatInterval)
	defer ticker.Stop()
	stopping := activity.GetWorkerStopChannel(ctx)
	for {
		select {
		case <-ticker.C:
			activity.RecordHeartbeat(ctx, p.read())
		case <-stopping:
			stop(errStopping)
			stopping = nil
		case <-done:
			return
		}
	}
}
