package host

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/host/docker"
	"github.com/sundown/sundown/spec"
)

// containerRules say which containers are the cluster's. The first that matches gives the rank.
var containerRules = []struct {
	rank    rank
	matches func(docker.Container) bool
}{
	{rankKubelet, docker.Container.IsAgent},
	{rankKubelet, rkeService("kubelet")},
	{rankKubelet, rancherTool("cattle-node-cleanup", "share-mnt")},
	{rankPods, docker.Container.IsPod},
	// The other containers use the sidekick's volume, which can only be removed with it once they are gone.
	{rankEtcd, rkeService("etcd", "service-sidekick")},
	{rankControlPlane, docker.Container.IsRKE},
	{rankControlPlane, rancherTool(
		"etcd-rolling-snapshots", "etcd-snapshot-once", "etcd-remove-snapshot", "etcd-restore", "etcd-download-backup",
		"etcd-Serve-backup", "etcd-checksum-checker", "etcd-extract-statefile", "extract-statefile-configmap", "etcd-fix-perm",
		"kube-cleaner", "rke-log-cleaner", "rke-log-linker", "cert-deployer", "cert-fetcher", "cluster-state-deployer",
		"rke-bundle-cert", "file-deployer", "rke-selinux-checker", "rke-port-checker", "rke-etcd-port-listener",
		"rke-cp-port-listener", "rke-worker-port-listener",
	)},
}

func rkeService(names ...string) func(docker.Container) bool {
	return func(c docker.Container) bool { return slices.Contains(names, c.Service()) }
}

// rancherTool matches containers that RKE starts without a label. A private
// registry may hold rke-tools under any path.
func rancherTool(names ...string) func(docker.Container) bool {
	return func(c docker.Container) bool {
		dir, base := path.Split(c.Repository())
		return slices.Contains(names, c.Name) && (strings.HasSuffix(dir, "/rancher/") || base == "rke-tools")
	}
}

func rankOf(c docker.Container) (r rank, ofCluster bool) {
	for _, rule := range containerRules {
		if rule.matches(c) {
			return rule.rank, true
		}
	}
	return 0, false
}

// containersToRemove returns the cluster's containers in the order of their removal.
func containersToRemove(all []docker.Container) []item {
	var items []item
	for _, c := range all {
		if r, ok := rankOf(c); ok {
			items = append(items, item{Item: spec.Item{Kind: spec.ItemContainer, Name: c.Name}, id: c.ID, rank: r, wantsSIGTERM: r == rankPods && c.Running && !c.IsSandbox()})
		}
	}
	slices.SortFunc(items, func(a, b item) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.Name, b.Name)) })
	return items
}

var anonymousVolume = regexp.MustCompile(`^[0-9a-f]{64}$`)

// keptContainersAndVolumes returns the containers and volumes that a purge leaves.
func keptContainersAndVolumes(all []docker.Container, volumes []string) []item {
	var items []item
	byCluster, byOthers := map[string]bool{}, map[string]bool{}
	for _, c := range all {
		used := byCluster
		if _, ok := rankOf(c); !ok {
			used = byOthers
			items = append(items, item{Item: spec.Item{Kind: spec.ItemContainer, Name: c.Name}})
		}
		for _, m := range c.Mounts {
			used[m.Volume] = true
		}
	}
	for _, name := range volumes {
		if !anonymousVolume.MatchString(name) || !byCluster[name] || byOthers[name] {
			items = append(items, item{Item: spec.Item{Kind: spec.ItemVolume, Name: name}})
		}
	}
	return items
}

// listVolumes fetches the sizes in the same round trip, where an earlier scan has shown that they will be needed.
func listVolumes(ctx context.Context, f *scanResult) (err error) {
	var sizes sync.WaitGroup
	defer sizes.Wait()
	if f.docker.AskedSizes() {
		sizes.Go(func() { f.sizes = f.docker.Sizes(ctx) })
	}
	f.volumes, err = f.docker.Volumes(ctx)
	return err
}

func (f *scanResult) keptInDocker() []item {
	items := keptContainersAndVolumes(f.containers, slices.Sorted(maps.Keys(f.volumes)))
	for i, it := range items {
		items[i].Bytes = f.sizes[it.Item]
	}
	return items
}

// rkePrefixes returns RKE's prefix_path, which only its containers' mounts show.
func rkePrefixes(all []docker.Container) distro.Settings {
	var found distro.Settings
	for _, c := range all {
		for _, m := range c.Mounts {
			prefix, ok := strings.CutSuffix(m.Source, "/etc/kubernetes")
			if ok && c.IsRKE() && m.Volume == "" && prefix != "" && !slices.Contains(distro.RKE1.Options[0].Defaults, prefix) {
				found = found.With(prefixSetting(prefix))
			}
		}
	}
	return found
}

func prefixSetting(prefix string) facts.Setting {
	return facts.Setting{Distribution: distro.RKE1.Name, Name: "prefix_path", Variable: distro.PrefixVariable, Value: prefix}
}
