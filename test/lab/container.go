package lab

import (
	"context"

	"github.com/docker/docker/api/types/container"
)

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

// Remove removes containers one after the other, as docker rm --force --volumes does.
func (h *Host) Remove(names ...string) {
	h.lab.t.Helper()
	for _, name := range names {
		h.must(h.remove(context.Background(), name))
	}
}

func (h *Host) remove(ctx context.Context, id string) error {
	return h.docker.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
}

func (h *Host) runs(ctx context.Context, id string) bool {
	c, err := h.docker.ContainerInspect(ctx, id)
	return err == nil && c.State.Running
}
