package docker

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	containers "github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/sundown/sundown/internal/remote"
)

const maxOutput = 1 << 20

// Exec makes the second request itself: for that one the library dials past
// its HTTP client, and can fall back on the Docker of this machine.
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
