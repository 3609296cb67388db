package docker

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/docker/docker/api/types"
	containers "github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/volume"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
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

// Mount is a volume or a bind mount of a container.
type Mount struct {
	Volume string // empty for a bind mount
	Source string
	Target string
}

// Service is the part of RKE that a container is, whatever it was renamed to.
func (c Container) Service() string {
	return cmp.Or(c.Labels["io.rancher.rke.container.name"], c.Labels["io.cattle.process.name"])
}

// IsRKE reports whether RKE or Rancher started it as part of the node.
func (c Container) IsRKE() bool { return c.Service() != "" }

// IsAgent reports whether it is Rancher's node agent.
func (c Container) IsAgent() bool {
	return c.Labels["io.cattle.agent"] == "true" || c.Service() == "share-mnt"
}

// IsPod reports whether a kubelet started it.
func (c Container) IsPod() bool {
	kind := c.Labels["io.kubernetes.docker.type"]
	return kind == "container" || kind == "podsandbox" ||
		c.Labels["io.kubernetes.pod.name"] != "" && strings.HasPrefix(c.Name, "k8s_")
}

// IsSandbox reports whether it only holds a pod's namespaces.
func (c Container) IsSandbox() bool { return strings.HasPrefix(c.Name, "k8s_POD_") }

// MountsAt reports whether something is mounted at that path inside it.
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

// Containers lists them all, running or not.
func (d *Client) Containers(ctx context.Context) ([]Container, error) {
	limited, cancel := context.WithTimeout(ctx, remote.WorkTimeout(d.conn))
	defer cancel()
	list, err := d.api.ContainerList(limited, containers.ListOptions{All: true})
	if err != nil {
		return nil, d.explain(ctx, "list containers", err)
	}
	return lists.Map(list, newContainer), nil
}

// newContainer drops the container's arguments, since those of Rancher's agent hold a token.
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

// Volume is what the decisions need to know of a volume.
type Volume struct {
	// Remote is set when its data is on another machine.
	Remote bool
	// Prunable is set for the only kind that Docker prunes: of the local driver, with no options.
	Prunable bool
}

// Volumes lists them by name.
func (d *Client) Volumes(ctx context.Context) (map[string]Volume, error) {
	limited, cancel := context.WithTimeout(ctx, remote.WorkTimeout(d.conn))
	defer cancel()
	list, err := d.api.VolumeList(limited, volume.ListOptions{})
	if err != nil {
		return nil, d.explain(ctx, "list volumes", err)
	}
	volumes := map[string]Volume{}
	for _, v := range list.Volumes {
		volumes[v.Name] = Volume{
			Remote:   v.Scope == "global" || slices.Contains([]string{"nfs", "nfs4", "cifs", "ceph"}, v.Options["type"]),
			Prunable: v.Driver == "local" && len(v.Options) == 0,
		}
	}
	return volumes, nil
}

// diskUsageTimeout is as long as the host's files.sh gives du.
const diskUsageTimeout = 5 * time.Second

// AskedSizes reports whether Sizes has been called on this connection.
func (d *Client) AskedSizes() bool { return d.askedSizes.Load() }

// Sizes returns the bytes in each volume and in each container's own layer, by kind and
// name. They are only shown, so a Docker that is slow or will not tell is no fault.
func (d *Client) Sizes(ctx context.Context) map[spec.Item]int64 {
	d.askedSizes.Store(true)
	ctx, cancel := context.WithTimeout(ctx, diskUsageTimeout)
	defer cancel()
	usage, _ := d.api.DiskUsage(ctx, types.DiskUsageOptions{Types: []types.DiskUsageObject{types.ContainerObject, types.VolumeObject}})
	sizes := map[spec.Item]int64{}
	for _, c := range usage.Containers {
		sizes[spec.Item{Kind: spec.ItemContainer, Name: newContainer(*c).Name}] = c.SizeRw
	}
	for _, v := range usage.Volumes {
		if v.UsageData != nil {
			sizes[spec.Item{Kind: spec.ItemVolume, Name: v.Name}] = max(v.UsageData.Size, 0)
		}
	}
	return sizes
}
