package node

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/volume"

	"github.com/sundown/sundown/spec"
)

// dockerVolume is what the decisions need to know of a volume.
type dockerVolume struct {
	// remote is set when its data is on another machine.
	remote bool
	// prunable is set for the only kind that Docker prunes: of the local driver, with no options.
	prunable bool
}

func (d *docker) volumes(ctx context.Context) (map[string]dockerVolume, error) {
	limited, cancel := context.WithTimeout(ctx, patience(d.conn))
	defer cancel()
	list, err := d.api.VolumeList(limited, volume.ListOptions{})
	if err != nil {
		return nil, d.explain(ctx, "list volumes", err)
	}
	volumes := map[string]dockerVolume{}
	for _, v := range list.Volumes {
		volumes[v.Name] = dockerVolume{
			remote:   v.Scope == "global" || slices.Contains([]string{"nfs", "nfs4", "cifs", "ceph"}, v.Options["type"]),
			prunable: v.Driver == "local" && len(v.Options) == 0,
		}
	}
	return volumes, nil
}

// countFor is as long as the survey gives du.
const countFor = 5 * time.Second

// sizes returns the bytes in each volume and in each container's own layer, by kind and
// name. They are only shown, so a Docker that is slow or will not tell is no fault.
func (d *docker) sizes(ctx context.Context) map[spec.Item]int64 {
	ctx, cancel := context.WithTimeout(ctx, countFor)
	defer cancel()
	usage, _ := d.api.DiskUsage(ctx, types.DiskUsageOptions{Types: []types.DiskUsageObject{types.ContainerObject, types.VolumeObject}})
	sizes := map[spec.Item]int64{}
	for _, c := range usage.Containers {
		sizes[spec.Item{Kind: spec.ItemContainer, Name: describe(*c).name}] = c.SizeRw
	}
	for _, v := range usage.Volumes {
		if v.UsageData != nil {
			sizes[spec.Item{Kind: spec.ItemVolume, Name: v.Name}] = max(v.UsageData.Size, 0)
		}
	}
	return sizes
}

// listVolumes also measures what is not the cluster's, if there is any.
func listVolumes(ctx context.Context, f *findings) (err error) {
	if f.volumes, err = f.docker.volumes(ctx); err == nil && len(f.keptInDocker()) > 0 {
		f.sizes = f.docker.sizes(ctx)
	}
	return err
}

func (f *findings) keptInDocker() []item {
	items := kept(f.containers, slices.Sorted(maps.Keys(f.volumes)))
	for i, it := range items {
		items[i].Bytes = f.sizes[it.Item]
	}
	return items
}
