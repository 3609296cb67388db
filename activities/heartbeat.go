package activities

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/poll"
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

const heartbeatRetryTimeout = HeartbeatTimeout / 2

// WithHeartbeatRetry returns options for a worker's client, whose heartbeats wait for a server that is slow or restarting.
// The SDK allows one as little as a second, and then cancels a healthy activity, even in the middle of Terraform's work.
func WithHeartbeatRetry(o client.Options) client.Options {
	o.ConnectionOptions.DialOptions = append(slices.Clip(o.ConnectionOptions.DialOptions), grpc.WithChainUnaryInterceptor(retryHeartbeat))
	return o
}

func retryHeartbeat(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if method != workflowservice.WorkflowService_RecordActivityTaskHeartbeat_FullMethodName {
		return invoke(ctx, method, request, reply, conn, options...)
	}
	retrying, cancel := context.WithTimeout(context.WithoutCancel(ctx), heartbeatRetryTimeout)
	defer cancel()
	// A worker that is stopping waits no longer than the SDK would.
	defer context.AfterFunc(ctx, func() {
		select {
		case <-stopping(ctx):
			cancel()
		case <-retrying.Done():
		}
	})()
	for {
		err := invoke(retrying, method, request, reply, conn, options...)
		if code := status.Code(err); code != codes.Unavailable && code != codes.ResourceExhausted || poll.Sleep(retrying, time.Second/2) != nil {
			return err
		}
	}
}

// stopping is nil for the heartbeat that the SDK sends itself, as an activity ends.
func stopping(ctx context.Context) <-chan struct{} {
	if !activity.IsActivity(ctx) {
		return nil
	}
	return activity.GetWorkerStopChannel(ctx)
}
