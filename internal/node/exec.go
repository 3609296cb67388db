package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	containers "github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/ssh"
)

const maxExecOutput = 1 << 20

// ExecRKE runs a command in one of RKE's containers on the pinned host, and
// returns what it printed, whatever its exit status. It may run twice.
func ExecRKE(ctx context.Context, pool *ssh.Pool, access facts.Access, pin facts.Pin, name string, command []string) (stdout, stderr string, err error) {
	err = pool.Reuse(ctx, access, pin.ID.HostKey, func(ctx context.Context, conn *ssh.Conn) error {
		found, err := rescan(ctx, conn, look{socket: access.DockerSocket, pin: pin})
		if err != nil {
			return err
		}
		i := slices.IndexFunc(found.containers, func(c container) bool { return c.running && c.name == name && c.service() == name })
		if i < 0 {
			return fmt.Errorf("RKE's container %s is not running", name)
		}
		stdout, stderr, err = found.docker.exec(ctx, found.containers[i].id, command)
		return err
	})
	return stdout, stderr, err
}

// exec makes the second request itself: for that one the library dials past
// its HTTP client, and can fall back on the Docker of this machine.
func (d *docker) exec(ctx context.Context, id string, command []string) (stdout, stderr string, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience(d.conn))
	defer cancel()
	created, err := d.api.ContainerExecCreate(ctx, id, containers.ExecOptions{Cmd: command, AttachStdout: true, AttachStderr: true})
	if err != nil {
		return "", "", errors.New("docker exec failed: " + reason(err))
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
	_, err = stdcopy.StdCopy(&out, &errOut, io.LimitReader(response.Body, maxExecOutput))
	return out.String(), errOut.String(), err
}

// Run runs a shell script on the pinned host, and returns its exit status.
func Run(ctx context.Context, pool *ssh.Pool, access facts.Access, pin facts.Pin, script string, output io.Writer) (status int, err error) {
	err = pool.Reuse(ctx, access, pin.ID.HostKey, func(ctx context.Context, conn *ssh.Conn) error {
		found, err := readSystem(ctx, conn)
		if err != nil {
			return err
		}
		if err := (&findings{system: found}).differsFrom(pin); err != nil {
			return err
		}
		status, err = conn.Shell(ctx, script, output)
		return err
	})
	return status, err
}
