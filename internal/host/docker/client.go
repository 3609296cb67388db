// Package docker talks to the Docker API of a host, through its forwarded socket.
package docker

import (
	"archive/tar"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	containers "github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/system"
	"github.com/docker/docker/client"
	"github.com/docker/docker/pkg/stdcopy"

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
	// closeOverflow closes the idle channels beyond those that a scan needs.
	closeOverflow func()
	// askedSizes is set once a scan on this connection has needed Sizes.
	askedSizes atomic.Bool
}

// Connect returns the connection's client for a socket. A new one negotiates an API version, which LowerVersion may have to correct.
func Connect(ctx context.Context, conn remote.Conn, socket string) (*Client, error) {
	if cached, ok := conn.Cache().Load(socket); ok {
		return cached.(*Client), nil
	}
	transport := newTransport(conn, socket)
	api, err := client.NewClientWithOpts(client.WithHTTPClient(&http.Client{Transport: transport, CheckRedirect: client.CheckRedirect}))
	if err != nil {
		return nil, err
	}
	d := &Client{api: api, conn: conn, socket: socket, closeOverflow: transport.overflow.CloseIdleConnections}
	limited, cancel := context.WithTimeout(ctx, conn.Info().Timeout)
	defer cancel()
	// Further pings open, in the same round trip, the channels that the scan is about to need.
	var others sync.WaitGroup
	for range keptChannels - 1 {
		others.Go(func() { _, _ = api.Ping(limited) })
	}
	ping, err := api.Ping(limited)
	others.Wait()
	if err != nil {
		return nil, d.explain(ctx, "answer a ping", err)
	}
	api.NegotiateAPIVersionPing(ping)
	conn.Cache().Store(socket, d)
	return d, nil
}

// CloseIdle closes the many channels that removals opened, whose memory the pooled connection would hold on to.
func (d *Client) CloseIdle() {
	if d != nil {
		d.closeOverflow()
	}
}

// Hostname returns the host's name, as Docker knows it.
func (d *Client) Hostname(ctx context.Context) (string, error) {
	info, err := d.info(ctx)
	return info.Name, err
}

// DataRoot returns the folder in which this daemon stores its containers.
func (d *Client) DataRoot(ctx context.Context) (string, error) {
	info, err := d.info(ctx)
	return info.DockerRootDir, err
}

func (d *Client) info(ctx context.Context) (system.Info, error) {
	limited, cancel := context.WithTimeout(ctx, remote.WorkTimeout(d.conn))
	defer cancel()
	info, err := d.api.Info(limited)
	if err != nil {
		return system.Info{}, d.explain(ctx, "describe itself", err)
	}
	return info, nil
}

// CheckCanRemove removes a container that cannot exist. Docker answers "not found" only if removals are allowed.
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

// Stop sends a container its stop signal, and kills it after the grace period. Remove deals with one that does not stop.
func (d *Client) Stop(ctx context.Context, id string, grace time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, grace+d.conn.Info().Timeout)
	defer cancel()
	_ = d.api.ContainerStop(ctx, id, containers.StopOptions{Timeout: new(int(grace.Seconds()))})
}

// Remove force-removes a container. It returns a spec.Problem if a retry cannot help.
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

const maxOutput = 1 << 20

// Exec runs a command in a container. It makes the second request itself, because for that one the library bypasses its
// HTTP client, and could fall back on the Docker of this machine.
func (d *Client) Exec(ctx context.Context, id string, command []string) (stdout, stderr string, err error) {
	ctx, cancel := context.WithTimeout(ctx, remote.WorkTimeout(d.conn))
	defer cancel()
	created, err := d.api.ContainerExecCreate(ctx, id, containers.ExecOptions{Cmd: command, AttachStdout: true, AttachStderr: true})
	if err != nil {
		return "", "", errors.New("docker exec failed: " + message(err))
	}
	url := fmt.Sprintf("http://docker/v%s/exec/%s/start", d.api.ClientVersion(), created.ID)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader("{}"))
	if err != nil {
		return "", "", err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := d.api.HTTPClient().Do(request)
	if err != nil {
		return "", "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", "", errors.New("docker exec failed: " + response.Status)
	}
	var out, errOut strings.Builder
	_, err = stdcopy.StdCopy(&out, &errOut, io.LimitReader(response.Body, maxOutput))
	return out.String(), errOut.String(), err
}

// ReadCAFile returns a CA file from inside a container, or nothing if Docker answers that it cannot.
func (d *Client) ReadCAFile(ctx context.Context, id, path string) ([]byte, error) {
	bundle, err := d.readFile(ctx, id, path)
	if err != nil && (!isReply(err) || isDenial(err)) {
		return nil, d.explain(ctx, "read the cluster's CA from a container", err)
	}
	return bundle, nil
}

func (d *Client) readFile(ctx context.Context, id, path string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, remote.WorkTimeout(d.conn))
	defer cancel()
	archive, stat, err := d.api.CopyFromContainer(ctx, id, path)
	if err == nil && stat.LinkTarget != "" {
		// A service account's files are links, which Docker reports fully resolved.
		_ = archive.Close()
		archive, _, err = d.api.CopyFromContainer(ctx, id, stat.LinkTarget)
	}
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	limited := io.LimitReader(archive, maxOutput)
	// Reading to the end lets the next request use the same channel.
	defer func() { _, _ = io.Copy(io.Discard, limited) }()
	entries := tar.NewReader(limited)
	if _, err := entries.Next(); err != nil {
		return nil, err
	}
	return io.ReadAll(entries)
}

var maximumVersion = regexp.MustCompile(`(?i)maximum supported API version is (\d+\.\d+)`)

// LowerVersion falls back to the API version that a refusal names, if it names one: a proxy on the socket may accept less
// than the engine behind it announces. No request may be under way.
func (d *Client) LowerVersion(refusal error) (lowered bool) {
	if refusal == nil {
		return false
	}
	limit := maximumVersion.FindStringSubmatch(refusal.Error())
	if limit != nil {
		d.api.NegotiateAPIVersionPing(types.Ping{APIVersion: limit[1]})
	}
	return limit != nil
}
