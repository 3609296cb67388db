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

	"github.com/docker/docker/api/types/image"
)

// idleImage is the one image there is: busybox, and a program that waits for SIGTERM. Others are tags of it.
const idleImage = "lab/idle:latest"

// idlePrograms are the names that the real images' programs have, by which the idle one can be run.
var idlePrograms = []string{
	"pause", "usr/bin/run.sh", "usr/bin/entrypoint.sh", "usr/bin/nginx-proxy", "usr/local/bin/etcd",
	"opt/rke-tools/entrypoint.sh", "opt/rke-tools/rke-etcd-backup",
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
	files := fstest.MapFS{"bin/busybox": {Data: program, Mode: 0o755}, "tmp": {Mode: fs.ModeDir | 0o777}}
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
