package activities

import (
	"context"
	"slices"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/sundown/sundown/internal/poll"
)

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
