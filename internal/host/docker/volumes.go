package docker

import (
	"context"
	"slices"
	"time"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/volume"

	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// Volume is what the decisions need to know of a volume.
type Volume struct {
	// Remote is set when its data is on another machine.
	Remote bool
	// Prunable is set for the only kind that Docker prunes: of the local driver, with no options.
	Prunable bool
}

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

// diskUsageTimeout is as long as the survey gives du.
const diskUsageTimeout = 5 * time.Second

// Sizes returns the bytes in each volume and in each container's own layer, by kind and
// name. They are only shown, so a Docker that is slow or will not tell is no fault.
func (d *Client) Sizes(ctx context.Context) map[spec.Item]int64 {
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
