package docker

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/docker/docker/api/types"
	containers "github.com/docker/docker/api/types/container"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/remote"
)

// Container is what the decisions need to know of a Docker container.
type Container struct {
	ID      string
	Name    string
	Image   string
	Program string // without its arguments
	Running bool
	Labels  map[string]string
	Mounts  []Mount
}

type Mount struct {
	Volume string // empty for a bind mount
	Source string
	Target string
}

// Service is the part of RKE that a container is, whatever it was renamed to.
func (c Container) Service() string {
	return cmp.Or(c.Labels["io.rancher.rke.container.name"], c.Labels["io.cattle.process.name"])
}

func (c Container) IsRKE() bool { return c.Service() != "" }

func (c Container) IsAgent() bool {
	return c.Labels["io.cattle.agent"] == "true" || c.Service() == "share-mnt"
}

func (c Container) IsPod() bool {
	kind := c.Labels["io.kubernetes.docker.type"]
	return kind == "container" || kind == "podsandbox" ||
		c.Labels["io.kubernetes.pod.name"] != "" && strings.HasPrefix(c.Name, "k8s_")
}

func (c Container) MountsAt(target string) bool {
	return slices.ContainsFunc(c.Mounts, func(m Mount) bool { return m.Target == target })
}

// Repository is the image's name without tag or digest, and with a slash before it.
func (c Container) Repository() string {
	name, _, _ := strings.Cut(c.Image, "@")
	dir, base := path.Split("/" + name)
	base, _, _ = strings.Cut(base, ":")
	return dir + base
}

var maximumVersion = regexp.MustCompile(`(?i)maximum supported API version is (\d+\.\d+)`)

// FirstContainers steps down to the version that a refusal names: a proxy on the
// socket can accept less than the engine behind it announces.
func (d *Client) FirstContainers(ctx context.Context) ([]Container, error) {
	found, err := d.Containers(ctx)
	if err != nil {
		if limit := maximumVersion.FindStringSubmatch(err.Error()); limit != nil {
			d.api.NegotiateAPIVersionPing(types.Ping{APIVersion: limit[1]})
			return d.Containers(ctx)
		}
	}
	return found, err
}

func (d *Client) Containers(ctx context.Context) ([]Container, error) {
	limited, cancel := context.WithTimeout(ctx, remote.WorkTimeout(d.conn))
	defer cancel()
	list, err := d.api.ContainerList(limited, containers.ListOptions{All: true})
	if err != nil {
		return nil, d.explain(ctx, "list containers", err)
	}
	return lists.Map(list, newContainer), nil
}

// newContainer leaves the container's arguments behind: an agent's hold a token.
func newContainer(s containers.Summary) Container {
	c := Container{ID: s.ID, Name: s.ID, Image: s.Image, Labels: s.Labels}
	c.Running = s.State == containers.StateRunning || s.State == containers.StateRestarting || s.State == containers.StatePaused
	c.Program, _, _ = strings.Cut(s.Command, " ")
	for _, name := range s.Names {
		// Further names, of the form /other/alias, come from links.
		if name = strings.TrimPrefix(name, "/"); !strings.Contains(name, "/") {
			c.Name = name
		}
	}
	for _, m := range s.Mounts {
		c.Mounts = append(c.Mounts, Mount{Volume: m.Name, Source: m.Source, Target: m.Destination})
	}
	return c
}
