// Package docker talks to the Docker API of a host, through its forwarded socket.
package docker

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/containerd/errdefs"
	containers "github.com/docker/docker/api/types/container"
	"github.com/docker/docker/client"

	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

const (
	// DefaultSocket is where dockerd listens unless the spec says otherwise.
	DefaultSocket = "/var/run/docker.sock"
	// ParallelRemovals is how many containers are removed from one host at once.
	ParallelRemovals = 32
)

// The outcomes of Remove that are neither a success nor a refusal.
var (
	ErrNotFound = errors.New("already gone")
	ErrTimeout  = errors.New("dockerd did not answer in time")
)

// Client is one host's engine, reached through its forwarded socket.
type Client struct {
	api    *client.Client
	conn   remote.Conn
	socket string
}

// Connect returns the connection's client for a socket. A new one negotiates an API version, which FirstContainers then tests.
func Connect(ctx context.Context, conn remote.Conn, socket string) (*Client, error) {
	if cached, ok := conn.Cache().Load(socket); ok {
		return cached.(*Client), nil
	}
	// The transport is ours and knows one way only, so no option or variable can
	// lead the client to the Docker of the machine that Sundown runs on.
	transport := &http.Transport{
		DialContext:         func(ctx context.Context, _, _ string) (net.Conn, error) { return conn.Dial(ctx, "unix", socket) },
		MaxIdleConnsPerHost: ParallelRemovals,
		IdleConnTimeout:     time.Minute,
		DisableCompression:  true,
	}
	api, err := client.NewClientWithOpts(client.WithHTTPClient(&http.Client{Transport: transport, CheckRedirect: client.CheckRedirect}))
	if err != nil {
		return nil, err
	}
	d := &Client{api: api, conn: conn, socket: socket}
	limited, cancel := context.WithTimeout(ctx, conn.Info().Timeout)
	defer cancel()
	ping, err := api.Ping(limited)
	if err != nil {
		return nil, d.explain(ctx, "answer a ping", err)
	}
	api.NegotiateAPIVersionPing(ping)
	conn.Cache().Store(socket, d)
	return d, nil
}

// CloseIdle closes the many channels that removals opened. The login is kept, and would keep their memory too.
func (d *Client) CloseIdle() {
	if d != nil {
		_ = d.api.Close() // it only closes what is idle, and the client stays usable
	}
}

func (d *Client) Hostname(ctx context.Context) (string, error) {
	limited, cancel := context.WithTimeout(ctx, remote.WorkTimeout(d.conn))
	defer cancel()
	info, err := d.api.Info(limited)
	if err != nil {
		return "", d.explain(ctx, "describe itself", err)
	}
	return info.Name, nil
}

// CheckCanRemove removes a container that cannot exist. Only an engine that would
// have gone ahead says that there is none.
func (d *Client) CheckCanRemove(ctx context.Context) error {
	err := d.delete(ctx, "sundown-probe-"+rand.Text())
	switch {
	case err == nil, errdefs.IsNotFound(err):
		return nil
	case isReply(err):
		return removalForbidden(err)
	}
	return d.explain(ctx, "remove containers", err)
}

func (d *Client) delete(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, remote.WorkTimeout(d.conn))
	defer cancel()
	// RemoveVolumes takes anonymous volumes only, and only those that nothing else uses.
	return d.api.ContainerRemove(ctx, id, containers.RemoveOptions{Force: true, RemoveVolumes: true})
}

func (d *Client) Remove(ctx context.Context, id string) error {
	err := d.delete(ctx, id)
	switch {
	case err == nil:
		return nil
	case errdefs.IsNotFound(err):
		return ErrNotFound
	case isDenial(err):
		return removalForbidden(err)
	case errors.Is(err, context.DeadlineExceeded):
		return ErrTimeout
	}
	return errors.New(message(err))
}

func removalForbidden(err error) error {
	return spec.Problem{
		Code:    spec.CodeDockerReadOnly,
		Message: "Docker lists containers but forbids removing them: " + message(err),
		Fix:     "allow DELETE /containers in the authorization plugin or socket proxy, or set the node's dockerSocket to the engine's own",
	}
}
