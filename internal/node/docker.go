package node

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	containers "github.com/docker/docker/api/types/container"
	"github.com/docker/docker/client"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/spec"
)

const defaultSocket = "/var/run/docker.sock"

// patience is how long a host may work on a request, as against merely answering.
func patience(conn *ssh.Conn) time.Duration { return 3 * conn.Timeout() }

// docker is one host's engine, reached through its forwarded socket.
type docker struct {
	api    *client.Client
	conn   *ssh.Conn
	socket string
}

// openDocker agrees on an API version, which firstListing then proves.
func openDocker(ctx context.Context, conn *ssh.Conn, socket string) (*docker, error) {
	// The transport is ours and knows one way only, so no option or variable can
	// lead the client to the Docker of the machine that Sundown runs on.
	transport := &http.Transport{
		DialContext:         func(ctx context.Context, _, _ string) (net.Conn, error) { return conn.Dial(ctx, "unix", socket) },
		MaxIdleConnsPerHost: parallelRemovals,
		IdleConnTimeout:     time.Minute,
		DisableCompression:  true,
	}
	api, err := client.NewClientWithOpts(client.WithHTTPClient(&http.Client{Transport: transport, CheckRedirect: client.CheckRedirect}))
	if err != nil {
		return nil, err
	}
	d := &docker{api: api, conn: conn, socket: socket}
	limited, cancel := context.WithTimeout(ctx, conn.Timeout())
	defer cancel()
	ping, err := api.Ping(limited)
	if err != nil {
		return nil, d.explain(ctx, "answer a ping", err)
	}
	api.NegotiateAPIVersionPing(ping)
	return d, nil
}

// rest closes the many channels that removals opened. The login is kept, and would keep their memory too.
func (d *docker) rest() {
	if d != nil {
		_ = d.api.Close() // it only closes what is idle, and the client stays usable
	}
}

var maximumVersion = regexp.MustCompile(`(?i)maximum supported API version is (\d+\.\d+)`)

// firstListing steps down to the version that a refusal names: a proxy on the
// socket can accept less than the engine behind it announces.
func (d *docker) firstListing(ctx context.Context) ([]container, error) {
	found, err := d.containers(ctx)
	if err != nil {
		if limit := maximumVersion.FindStringSubmatch(err.Error()); limit != nil {
			d.api.NegotiateAPIVersionPing(types.Ping{APIVersion: limit[1]})
			return d.containers(ctx)
		}
	}
	return found, err
}

func (d *docker) containers(ctx context.Context) ([]container, error) {
	limited, cancel := context.WithTimeout(ctx, patience(d.conn))
	defer cancel()
	list, err := d.api.ContainerList(limited, containers.ListOptions{All: true})
	if err != nil {
		return nil, d.explain(ctx, "list containers", err)
	}
	return lists.Map(list, describe), nil
}

// describe leaves the container's arguments behind: an agent's hold a token.
func describe(s containers.Summary) container {
	c := container{id: s.ID, name: s.ID, image: s.Image, labels: s.Labels}
	c.running = s.State == containers.StateRunning || s.State == containers.StateRestarting || s.State == containers.StatePaused
	c.program, _, _ = strings.Cut(s.Command, " ")
	for _, name := range s.Names {
		// Further names, of the form /other/alias, come from links.
		if name = strings.TrimPrefix(name, "/"); !strings.Contains(name, "/") {
			c.name = name
		}
	}
	for _, m := range s.Mounts {
		c.mounts = append(c.mounts, mount{volume: m.Name, source: m.Source, target: m.Destination})
	}
	return c
}

func (d *docker) hostname(ctx context.Context) (string, error) {
	limited, cancel := context.WithTimeout(ctx, patience(d.conn))
	defer cancel()
	info, err := d.api.Info(limited)
	if err != nil {
		return "", d.explain(ctx, "describe itself", err)
	}
	return info.Name, nil
}

// proveRemoval removes a container that cannot exist. Only an engine that would
// have gone ahead says that there is none.
func (d *docker) proveRemoval(ctx context.Context) error {
	err := d.delete(ctx, "sundown-probe-"+rand.Text())
	switch {
	case err == nil, errdefs.IsNotFound(err):
		return nil
	case isReply(err):
		return removalForbidden(err)
	}
	return d.explain(ctx, "remove containers", err)
}

func (d *docker) delete(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, patience(d.conn))
	defer cancel()
	// RemoveVolumes takes anonymous volumes only, and only those that nothing else uses.
	return d.api.ContainerRemove(ctx, id, containers.RemoveOptions{Force: true, RemoveVolumes: true})
}

func (d *docker) doomed(ctx context.Context) ([]item, error) {
	found, err := d.containers(ctx)
	if err != nil {
		return nil, err
	}
	return doomed(found), refuseRancherServer(rancherContainer(found))
}

func (d *docker) remove(ctx context.Context, it item) error {
	err := d.delete(ctx, it.id)
	switch {
	case err == nil:
		return nil
	case errdefs.IsNotFound(err):
		return errVanished
	case isDenial(err):
		return removalForbidden(err)
	case errors.Is(err, context.DeadlineExceeded):
		return errUnanswered
	}
	return errors.New(reason(err))
}

func removalForbidden(err error) error {
	return spec.Problem{
		Code:    spec.CodeDockerReadOnly,
		Message: "Docker lists containers but forbids removing them: " + reason(err),
		Fix:     "allow DELETE /containers in the authorization plugin or socket proxy, or set the node's dockerSocket to the engine's own",
	}
}
