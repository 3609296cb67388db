package activities

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/sundown/sundown/internal/facts"
)

// Progress is the heartbeat of every activity.
type Progress struct {
	Node string `json:"node,omitempty"`
	// Waiting says what the activity is waiting for.
	Waiting string `json:"waiting,omitempty"`
	// Failures and a purge's Removals carry over to the next attempt, and reach the workflow however the activity ends.
	Failures facts.Failures `json:"failures,omitzero"`
	facts.Removals
	// Statuses are those of a Terraform destroy, and carry over likewise.
	Statuses facts.Statuses `json:"statuses,omitempty"`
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

	// sending keeps an older heartbeat from overtaking a newer one.
	sending sync.Mutex
	beaten  bool
}

func (p *pulse) waiting(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.progress.Waiting = text
}

func (p *pulse) removed(removals facts.Removals) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.progress.Removals = removals
}

func (p *pulse) read() Progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.progress
}

// send hands the progress to the SDK, which may hold it back for a moment.
func (p *pulse) send(ctx context.Context) {
	p.sending.Lock()
	defer p.sending.Unlock()
	p.beaten = true
	activity.RecordHeartbeat(ctx, p.read())
}

// save returns once the server has the progress.
func (p *pulse) save(ctx context.Context) error {
	p.sending.Lock()
	defer p.sending.Unlock()
	ctx = context.WithoutCancel(ctx)
	if p.beaten {
		activity.RecordHeartbeat(ctx, p.read()) // in place of an older one that the SDK holds back
	}
	err := activity.GetClient(ctx).RecordActivityHeartbeat(ctx, activity.GetInfo(ctx).TaskToken, p.read())
	// The server has stored it all the same, and the next beat brings the cancellation.
	if temporal.IsCanceledError(err) {
		return nil
	}
	return err
}

// beat goes on after the body was told to stop, since Terraform takes its time over that.
func (p *pulse) beat(ctx context.Context, done <-chan struct{}, stop context.CancelCauseFunc) {
	pulses.Add(1)
	defer pulses.Add(-1)
	stopping := activity.GetWorkerStopChannel(ctx)
	for {
		select {
		case <-time.After(beatInterval()):
			p.send(ctx)
		case <-stopping:
			stop(errStopping)
			stopping = nil
		case <-done:
			return
		}
	}
}
