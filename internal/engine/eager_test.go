package engine

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"google.golang.org/grpc"
)

// A wire counts what passes between the relay and the server.
type wire struct{ polls, queued, eager atomic.Int32 }

func (w *wire) intercept(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if _, isPoll := request.(*workflowservice.PollActivityTaskQueueRequest); isPoll {
		w.polls.Add(1)
		defer w.polls.Add(-1)
	}
	err := invoke(ctx, method, request, reply, conn, options...)
	switch reply := reply.(type) {
	case *workflowservice.PollActivityTaskQueueResponse:
		if len(reply.GetTaskToken()) > 0 {
			w.queued.Add(1)
		}
	case *workflowservice.RespondWorkflowTaskCompletedResponse:
		w.eager.Add(int32(len(reply.GetActivityTasks())))
	}
	return err
}

func openWithWire(t *testing.T) (*Engine, *wire) {
	w, options := &wire{}, WithEagerActivities(client.Options{}, queue)
	options.ConnectionOptions.DialOptions = append(options.ConnectionOptions.DialOptions, grpc.WithChainUnaryInterceptor(w.intercept))
	e := open(t, Options{Client: options})
	workflows := worker.New(e.Client, queue, worker.Options{LocalActivityWorkerOnly: true})
	workflows.RegisterWorkflow(fanOut)
	require.NoError(t, workflows.Start())
	t.Cleanup(workflows.Stop)
	return e, w
}

func startActivities(t *testing.T, e *Engine, pollers int) worker.Worker {
	activities := worker.New(e.Client, queue, worker.Options{DisableWorkflowWorker: true, MaxConcurrentActivityTaskPollers: pollers})
	activities.RegisterActivity(step)
	require.NoError(t, activities.Start())
	t.Cleanup(activities.Stop)
	return activities
}

func startFanOut(t *testing.T, e *Engine, activities int) client.WorkflowRun {
	run, err := e.Client.ExecuteWorkflow(bounded(t), startOptions(), fanOut, activities)
	require.NoError(t, err)
	return run
}

func TestActivitiesGoStraightToARunningWorkerAndEachOnce(t *testing.T) {
	const activities = 120
	e, w := openWithWire(t)
	startActivities(t, e, 2)
	require.NoError(t, startFanOut(t, e, activities).Get(bounded(t), nil))
	assert.EqualValues(t, activities, w.eager.Load()+w.queued.Load())
	assert.Greater(t, w.eager.Load(), w.queued.Load())
}

func TestNoActivityStartsOnceItsWorkerHasStopped(t *testing.T) {
	e, w := openWithWire(t)
	stopped := startActivities(t, e, 2)
	require.NoError(t, startFanOut(t, e, 60).Get(bounded(t), nil))
	require.Positive(t, w.eager.Load())
	stopped.Stop()
	require.Eventually(t, func() bool { return w.polls.Load() == 0 }, patience, 10*time.Millisecond)

	run := startFanOut(t, e, 1)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		described, err := e.Client.DescribeWorkflowExecution(bounded(t), workflowID, "")
		require.NoError(c, err)
		require.Len(c, described.GetPendingActivities(), 1)
		assert.Equal(c, enumspb.PENDING_ACTIVITY_STATE_SCHEDULED, described.GetPendingActivities()[0].GetState())
	}, patience, 10*time.Millisecond)
	startActivities(t, e, 2)
	require.NoError(t, run.Get(bounded(t), nil))
}

func TestAWorkerWithOnePollerGetsItsActivitiesFromTheQueue(t *testing.T) {
	e, w := openWithWire(t)
	startActivities(t, e, 1)
	require.NoError(t, startFanOut(t, e, 60).Get(bounded(t), nil))
	assert.EqualValues(t, 60, w.queued.Load())
}
