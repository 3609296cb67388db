package lab

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing/fstest"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"
)

// idleImage is the one image there is: busybox, and a program that waits for SIGTERM. Others are tags of it.
const idleImage = "lab/idle:latest"

// idlePrograms are the names that the real images' programs have, by which the idle one can be run.
var idlePrograms = []string{
	"pause", "usr/bin/run.sh", "usr/bin/entrypoint.sh", "usr/bin/nginx-proxy", "usr/local/bin/etcd",
	"opt/rke-tools/entrypoint.sh", "opt/rke-tools/rke-etcd-backup",
}

// A Container idles, under whatever name, image and labels it is given. It gets no added privileges.
type Container struct {
	Name        string
	Image       string // any name; default lab/idle
	Labels      map[string]string
	Restart     container.RestartPolicyMode
	Binds       []string // as for docker run --volume SOURCE:TARGET
	Volumes     []string // the paths of anonymous volumes
	VolumesFrom []string
	Args        []string
	CreatedOnly bool

	entrypoint string // one of idlePrograms, or of busybox
}

// Start puts containers on the host, all at once.
func (h *Host) Start(containers ...Container) {
	h.lab.t.Helper()
	h.must(h.startContainers(containers...))
}

func (h *Host) startContainers(containers ...Container) error {
	ctx := context.Background()
	return each(containers, func(c Container) error {
		id, err := h.create(ctx, c)
		if err != nil || c.CreatedOnly {
			return err
		}
		return h.docker.ContainerStart(ctx, id, container.StartOptions{})
	})
}

func (h *Host) create(ctx context.Context, c Container) (id string, err error) {
	config := &container.Config{Image: idleImage, Labels: c.Labels, Entrypoint: []string{"/pause"}, Cmd: c.Args, Volumes: map[string]struct{}{}}
	if c.entrypoint != "" {
		config.Entrypoint = []string{c.entrypoint}
	}
	for _, path := range c.Volumes {
		config.Volumes[path] = struct{}{}
	}
	if c.Image != "" {
		config.Image = c.Image
		if err := h.docker.ImageTag(ctx, idleImage, c.Image); err != nil {
			return "", err
		}
	}
	created, err := h.docker.ContainerCreate(ctx, config, &container.HostConfig{
		NetworkMode:   "host", // the lab host's, which is the cheapest
		LogConfig:     container.LogConfig{Type: "none"},
		RestartPolicy: container.RestartPolicy{Name: c.Restart},
		Binds:         c.Binds,
		VolumesFrom:   c.VolumesFrom,
	}, nil, nil, c.Name)
	return created.ID, err
}

func (h *Host) importImage() error {
	layer, err := idleLayer(filepath.Join(h.lab.system, "bin/busybox"))
	if err != nil {
		return err
	}
	progress, err := h.docker.ImageImport(context.Background(), image.ImportSource{Source: layer, SourceName: "-"},
		idleImage, image.ImportOptions{Changes: []string{`CMD ["/pause"]`}})
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, progress)
	return errors.Join(err, progress.Close())
}

func idleLayer(busybox string) (io.Reader, error) {
	program, err := os.ReadFile(busybox)
	if err != nil {
		return nil, err
	}
	files := fstest.MapFS{"bin/busybox": {Data: program, Mode: 0o755}}
	for _, name := range []string{"sh", "sleep", "cat", "true"} {
		files["bin/"+name] = &fstest.MapFile{Data: []byte("busybox"), Mode: fs.ModeSymlink | 0o777}
	}
	for _, name := range idlePrograms {
		files[name] = &fstest.MapFile{Data: []byte("#!/bin/sh\ntrap exit TERM\nsleep 999999 &\nwait\n"), Mode: 0o755}
	}
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	return &layer, errors.Join(archive.AddFS(files), archive.Close())
}
