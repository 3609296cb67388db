package engine

import (
	"context"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
)

// heartbeatPatience is half the time after which the server gives an activity up.
const heartbeatPatience = 30 * time.Second

// patientHeartbeats lets a heartbeat wait for a server that shares a busy machine. The SDK
// allows it as little as a second, and then cancels a healthy activity, which costs an attempt.
func patientHeartbeats(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if method == workflowservice.WorkflowService_RecordActivityTaskHeartbeat_FullMethodName {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), heartbeatPatience)
		defer cancel()
	}
	return invoke(ctx, method, request, reply, conn, options...)
}
