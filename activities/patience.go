package activities

import (
	"context"
	"slices"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"
)

// heartbeatPatience is half the time after which the server gives an activity up.
const heartbeatPatience = 30 * time.Second

// Patient returns options for a worker's client, whose heartbeats wait for a server that is slow or restarting.
// The SDK allows one as little as a second, and then cancels a healthy activity, even in the middle of Terraform's work.
func Patient(o client.Options) client.Options {
	o.ConnectionOptions.DialOptions = append(slices.Clip(o.ConnectionOptions.DialOptions), grpc.WithChainUnaryInterceptor(awaitHeartbeat))
	return o
}

func awaitHeartbeat(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if method != workflowservice.WorkflowService_RecordActivityTaskHeartbeat_FullMethodName {
		return invoke(ctx, method, request, reply, conn, options...)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), heartbeatPatience)
	defer cancel()
	return invoke(ctx, method, request, reply, conn, append(slices.Clip(options), grpc.WaitForReady(true))...)
}
