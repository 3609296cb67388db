package engine

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime"
	"strconv"

	"go.temporal.io/server/common/primitives"
)

const loopback = "127.0.0.1"

// ports gives each of the server's services its port.
type ports map[primitives.ServiceName]int

func (p ports) frontend() string { return loopbackAddress(p[primitives.FrontendService]) }

func loopbackAddress(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

// freePorts finds the ports that the server must be told before it listens.
func freePorts(ctx context.Context, frontend int) (ports, error) {
	found := ports{primitives.FrontendService: frontend}
	for _, service := range []primitives.ServiceName{
		primitives.FrontendService, primitives.HistoryService, primitives.MatchingService, primitives.WorkerService,
	} {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", loopbackAddress(found[service]))
		if err != nil {
			return nil, fmt.Errorf("no port for the embedded Temporal server: %w", err)
		}
		// Each stays open until all are found, so that they differ.
		defer func() { _ = listener.Close() }()
		if err := reserve(ctx, listener); err != nil {
			return nil, fmt.Errorf("reserve %s: %w", listener.Addr(), err)
		}
		found[service] = listener.Addr().(*net.TCPAddr).Port
	}
	return found, nil
}

// reserve leaves a connection to the listener's port in TIME_WAIT. For a minute
// Linux then gives that port only to a listener that asks for it by number.
func reserve(ctx context.Context, listener net.Listener) error {
	if runtime.GOOS != "linux" {
		return nil
	}
	dialled, err := new(net.Dialer).DialContext(ctx, "tcp", listener.Addr().String())
	if err != nil {
		return err
	}
	accepted, err := listener.Accept()
	if err == nil {
		err = accepted.Close()
	}
	return errors.Join(err, dialled.Close())
}
