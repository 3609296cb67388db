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

// HeartbeatTimeout is the silence after which the server gives an activity up. It is long enough that a stalled machine loses no healthy one.
const HeartbeatTimeout = time.Minute

// heartbeatingActivities counts the activities of this process that send heartbeats.
var heartbeatingActivities atomic.Int64

// heartbeatInterval is also how soon a cancellation arrives, since it comes in a heartbeat's reply.
// Each heartbeat is a write to Temporal's database, so the more activities there are, the longer it gets.
func heartbeatInterval() time.Duration {
	return min(max(time.Duration(heartbeatingActivities.Load())*200*time.Millisecond, 500*time.Millisecond), 3*time.Second)
}

// heartbeat holds the progress that the next heartbeat carries.
type heartbeat struct {
	mu       sync.Mutex
	progress Progress

	// sending keeps an older heartbeat from overtaking a newer one.
	sending    sync.Mutex
	sentBefore bool
}

func (p *heartbeat) update(change func(*Progress)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.progress)
}

func (p *heartbeat) setWaiting(text string) { p.update(func(now *Progress) { now.Waiting = text }) }

func (p *heartbeat) read() Progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.progress
}

// send hands the progress to the SDK, which may hold it back for a moment.
func (p *heartbeat) send(ctx context.Context) {
	p.sending.Lock()
	defer p.sending.Unlock()
	p.sentBefore = true
	activity.RecordHeartbeat(ctx, p.read())
}

// save returns once the server has the progress.
func (p *heartbeat) save(ctx context.Context) error {
	p.sending.Lock()
	defer p.sending.Unlock()
	ctx = context.WithoutCancel(ctx)
	if p.sentBefore {
		activity.RecordHeartbeat(ctx, p.read()) // in place of an older one that the SDK holds back
	}
	err := activity.GetClient(ctx).RecordActivityHeartbeat(ctx, activity.GetInfo(ctx).TaskToken, p.read())
	// The server has stored it all the same, and the next heartbeat brings the cancellation.
	if temporal.IsCanceledError(err) {
		return nil
	}
	return err
}

// sendUntilDone keeps sending heartbeats after the activity was asked to stop, since Terraform can take long to stop.
func (p *heartbeat) sendUntilDone(ctx context.Context, done <-chan struct{}, stop context.CancelCauseFunc) {
	heartbeatingActivities.Add(1)
	defer heartbeatingActivities.Add(-1)
	stopping := activity.GetWorkerStopChannel(ctx)
	for {
		select {
		case <-time.After(heartbeatInterval()):
			p.send(ctx)
		case <-stopping:
			stop(errStopping)
			stopping = nil
		case <-done:
			return
		}
	}
}
