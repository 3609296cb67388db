package engine

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// WithEagerActivities returns options for a client whose workflow worker hands the activities that it schedules on
// that queue straight to its activity worker. The server then starts each in the transaction that schedules it,
// and spares it the task queue: a quarter of the server's work. Retries, and whatever is scheduled while no activity
// worker runs, go through the queue as usual.
//
// The SDK does this only within one worker, and a command has two, so that it can start and stop its activities alone.
func WithEagerActivities(o client.Options, taskQueue string) client.Options {
	relay := &eagerRelay{taskQueue: taskQueue, tasks: make(chan *workflowservice.PollActivityTaskQueueResponse, maxPendingActivities)}
	o.ConnectionOptions.DialOptions = append(slices.Clip(o.ConnectionOptions.DialOptions), grpc.WithChainUnaryInterceptor(relay.intercept))
	return o
}

const (
	// maxPendingActivities is Temporal's limit for one workflow.
	maxPendingActivities = 2000
	// relayPollTimeout ends a poll well before the SDK would take it for a failure.
	relayPollTimeout = 30 * time.Second
)

// An eagerRelay lets one of a worker's polls at a time through to the server, and answers the others itself.
// A task that it still holds when the worker stops is like one whose poll was cut off: Recover releases it.
type eagerRelay struct {
	taskQueue string
	tasks     chan *workflowservice.PollActivityTaskQueueResponse
	// polls counts those under way, and pollsServer is set while one of them is at the server.
	polls       atomic.Int32
	pollsServer atomic.Bool
	// polledHere shows that the worker makes a second poll, without which nothing would take the tasks.
	polledHere atomic.Bool
}

func (r *eagerRelay) intercept(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	send := func() error { return invoke(ctx, method, request, reply, conn, options...) }
	switch request := request.(type) {
	case *workflowservice.RespondWorkflowTaskCompletedRequest:
		return r.completeWorkflowTask(request, reply.(*workflowservice.RespondWorkflowTaskCompletedResponse), send)
	case *workflowservice.PollActivityTaskQueueRequest:
		if request.GetTaskQueue().GetName() == r.taskQueue {
			return r.poll(ctx, reply.(*workflowservice.PollActivityTaskQueueResponse), send)
		}
	}
	return send()
}

func (r *eagerRelay) completeWorkflowTask(
	request *workflowservice.RespondWorkflowTaskCompletedRequest, reply *workflowservice.RespondWorkflowTaskCompletedResponse, send func() error,
) error {
	eager := r.polls.Load() > 0 && r.polledHere.Load()
	for _, command := range request.GetCommands() {
		if activity := command.GetScheduleActivityTaskCommandAttributes(); activity != nil {
			activity.RequestEagerExecution = eager && activity.GetTaskQueue().GetName() == r.taskQueue
		}
	}
	err := send()
	for _, task := range reply.GetActivityTasks() {
		r.tasks <- task
	}
	reply.ActivityTasks = nil // the SDK did not ask for them
	return err
}

func (r *eagerRelay) poll(ctx context.Context, reply *workflowservice.PollActivityTaskQueueResponse, send func() error) error {
	r.polls.Add(1)
	defer r.polls.Add(-1)
	if r.pollsServer.CompareAndSwap(false, true) {
		defer r.pollsServer.Store(false)
		return send()
	}
	r.polledHere.Store(true)
	select {
	case task := <-r.tasks:
		proto.Merge(reply, task)
	case <-time.After(relayPollTimeout):
	case <-ctx.Done():
		return status.FromContextError(ctx.Err()).Err()
	}
	return nil
}
