package docker

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/sundown/sundown/internal/remote"
)

// keptChannels is how many requests a scan makes at once. Opening a channel takes a round trip, so these stay open between steps.
const keptChannels = 3

// A transport can only dial the host's socket, so no option or environment variable can lead the client to the Docker
// of the machine that Sundown runs on.
type transport struct {
	// overflow takes the requests that find all of kept's channels busy, so that its own can be closed apart from those.
	kept, overflow *http.Transport
	busy           chan struct{}
}

func newTransport(conn remote.Conn, socket string) *transport {
	withChannels := func(most int) *http.Transport {
		return &http.Transport{
			DialContext:         func(ctx context.Context, _, _ string) (net.Conn, error) { return conn.Dial(ctx, "unix", socket) },
			MaxIdleConnsPerHost: most,
			IdleConnTimeout:     time.Minute,
			DisableCompression:  true,
		}
	}
	return &transport{kept: withChannels(keptChannels), overflow: withChannels(ParallelRemovals), busy: make(chan struct{}, keptChannels)}
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	select {
	case t.busy <- struct{}{}:
		defer func() { <-t.busy }()
		return t.kept.RoundTrip(request)
	default:
		return t.overflow.RoundTrip(request)
	}
}
