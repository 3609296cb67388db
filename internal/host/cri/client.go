// Package cri lists and removes the pods of a container runtime other than Docker. It asks the runtime itself, through the
// Container Runtime Interface. Where that fails it falls back on containerd's own API, and for a dead runtime on its shims.
package cri

import (
	"context"
	"errors"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/remote"
)

// Grace is how long a container has from SIGTERM to SIGKILL.
const Grace = 10 * time.Second

// maxAnswerSize leaves room for containerd's list of containers, which has each one's whole configuration.
const maxAnswerSize = 64 << 20

// A client is one connection to a runtime's socket.
type client struct {
	runtimeapi.RuntimeServiceClient
	grpc *grpc.ClientConn
	// timeout bounds a request that only reads.
	timeout time.Duration
}

// withClient closes the connection afterwards, since it takes one of the few sessions that an sshd may allow.
func withClient(ctx context.Context, conn remote.Conn, socket string, use func(client) error, options ...grpc.DialOption) error {
	limited, cancel := context.WithTimeout(ctx, remote.WorkTimeout(conn))
	defer cancel()
	relay, err := remote.DialAsRoot(limited, conn, socket)
	if err != nil {
		return err
	}
	defer relay.Close()
	// gRPC gets the one connection, and so can neither dial anything else nor keep starting relays.
	once := make(chan net.Conn, 1)
	once <- relay
	dial := func(context.Context, string) (net.Conn, error) {
		select {
		case c := <-once:
			return c, nil
		default:
			return nil, errors.New("the connection was closed")
		}
	}
	options = append(options, grpc.WithContextDialer(dial), grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxAnswerSize)))
	channel, err := grpc.NewClient("passthrough:///localhost", options...)
	if err != nil {
		return err
	}
	defer channel.Close()
	return use(client{RuntimeServiceClient: runtimeapi.NewRuntimeServiceClient(channel), grpc: channel, timeout: remote.WorkTimeout(conn)})
}

// eachWithin bounds every request by itself, so that a listing may take as long as answers keep coming.
func eachWithin(limit time.Duration) grpc.DialOption {
	return grpc.WithUnaryInterceptor(func(ctx context.Context, method string, request, reply any, channel *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		return invoke(ctx, method, request, reply, channel, options...)
	})
}

func notServed(err error) bool { return status.Code(err) == codes.Unimplemented }

// unlessGone drops the error that says that there is nothing left to do.
func unlessGone(err error) error {
	if status.Code(err) == codes.NotFound {
		return nil
	}
	return err
}

// Message is the runtime's own words for an error, as one short line.
func Message(err error) string { return prose.Brief(status.Convert(err).Message()) }
