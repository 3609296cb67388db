package runs

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/engine"
)

func TestAHeartbeatThatIsSlowAndThenRefusedDoesNotCancelItsActivity(t *testing.T) {
	var refused atomic.Bool
	slow := func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		if method == workflowservice.WorkflowService_RecordActivityTaskHeartbeat_FullMethodName && !refused.Swap(true) {
			time.Sleep(1200 * time.Millisecond)
			return status.Error(codes.Unavailable, "restarting")
		}
		return invoke(ctx, method, request, reply, conn, options...)
	}
	o := activities.WithHeartbeatRetry(client.Options{})
	o.ConnectionOptions.DialOptions = append(o.ConnectionOptions.DialOptions, grpc.WithChainUnaryInterceptor(slow))
	e, err := engine.Open(t.Context(), engine.Options{Client: o})
	require.NoError(t, err)
	defer e.Close()

	w := worker.New(e.Client, "slow", worker.Options{MaxHeartbeatThrottleInterval: 500 * time.Millisecond})
	w.RegisterActivityWithOptions(func(ctx context.Context) error {
		activity.RecordHeartbeat(ctx)
		return context.Cause(ctx)
	}, activity.RegisterOptions{Name: "beat"})
	w.RegisterWorkflowWithOptions(func(ctx workflow.Context) error {
		once := workflow.ActivityOptions{StartToCloseTimeout: time.Hour, RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1}}
		return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, once), "beat").Get(ctx, nil)
	}, workflow.RegisterOptions{Name: "once"})
	require.NoError(t, w.Start())
	defer w.Stop()

	run, err := e.Client.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{TaskQueue: "slow"}, "once")
	require.NoError(t, err)
	require.NoError(t, run.Get(t.Context(), nil))
}
