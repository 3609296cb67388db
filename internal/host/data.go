package host

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Reasons for keeping a path that holds nobody's data.
const (
	watchedByRuntime = "the host's container runtime watches this folder"
	cniProgram       = "a CNI program, which the next cluster may need"
)

var notData = []string{facts.OutOfScope, distro.FromPackage, distro.UntilReboot, distro.ImageStore, watchedByRuntime, cniProgram}

func (v *decision) keepPath(p, reason string) { v.keptPaths[p] = cmp.Or(v.keptPaths[p], reason) }

// keepData notes the data that stays, although it may lie in one of the trees.
func (v *decision) keepData(roots []string) {
	for _, k := range distro.KeptPaths(v.settings) {
		for _, p := range v.find(k.Path) {
			v.keepPath(p, k.Reason)
			for _, actual := range []string{v.Records["path"][p], v.target(p)} {
				if withinAny(actual, roots) {
					v.keepPath(actual, k.Reason)
				}
			}
		}
	}
	// Without its configuration, a later purge would take such data for the distribution's own files.
	for _, d := range v.present {
		for _, set := range v.settings {
			if set.Distribution == d.Name && set.Variable != distro.SocketVariable && !distro.RemovesBelow(set) && withinAny(set.Value, roots) {
				for _, file := range v.configsOf(d) {
					v.keepPath(file, "it says that "+set.Value+" holds data")
				}
			}
		}
	}
}

// keepShared notes what in the trees is used by others than the cluster.
func (v *fileDecision) keepShared(roots []string) {
	keepInRoots := func(p, reason string) {
		if withinAny(p, roots) && (len(v.find(p)) > 0 || !v.Has("listed", path.Dir(p))) {
			v.keepPath(p, reason)
		}
	}
	for _, c := range v.containers {
		if _, ofCluster := rankOf(c); !ofCluster && !v.isKubesprayEtcd(c) {
			for _, m := range c.Mounts {
				keepInRoots(m.Source, "the container "+c.Name+" mounts it")
			}
		}
	}
	for _, point := range fstabPoints(v.Records["text"]["/etc/fstab"]) {
		if !slices.Contains(roots, point) {
			keepInRoots(point, "/etc/fstab mounts it")
		}
	}
	if withinAny(distro.CNIConfigs, roots) && len(v.find(distro.CNIConfigs)) > 0 && v.hasOwnRuntime() {
		v.keptFolders[distro.CNIConfigs] = watchedByRuntime
	}
	if v.sharedRuntime {
		for _, p := range v.expand(func(d *distro.Distribution) []string { return d.RuntimePaths }) {
			keepInRoots(p, "its containerd holds containers that are not pods")
		}
	}
}

// hasOwnRuntime reports whether a runtime outlives the cluster. It would not notice a folder that was deleted and made again.
func (v *decision) hasOwnRuntime() bool {
	brought := v.expand(func(d *distro.Distribution) []string { return d.RuntimePaths })
	return slices.ContainsFunc(v.find(possibleSockets(v.settings)...), func(socket string) bool { return !withinAny(socket, brought) })
}

// maxBystanders is as many as can be named one by one. A host with more is refused.
const maxBystanders = 200

// data sorts what a purge keeps by what else could delete it: Terraform, with the machine, or Rancher's node clean-up.
func (v *decision) data(sample int) *facts.HostData {
	all, cleanedUp := lists.Filter(v.keep, v.holdsData), v.rancherCleanUp()
	pruned := lists.Filter(all, cleanedUp)
	return &facts.HostData{
		All:        summariseData(all, sample),
		Pruned:     summariseData(pruned, sample),
		Unpruned:   summarise(lists.Filter(v.keep, func(it item) bool { return !cleanedUp(it) }), sample),
		Bystanders: summarise(lists.Filter(pruned, func(it item) bool { return !v.isClustersData(it) }), maxBystanders),
	}
}

// holdsData reports whether the item is someone's data, on this machine's own disks.
func (v *decision) holdsData(it item) bool {
	switch it.Kind {
	case spec.ItemContainer:
		return true
	case spec.ItemVolume:
		return !v.volumes[it.Name].Remote
	case spec.ItemPath:
		// Docker makes an empty folder of whatever a container is told to mount.
		empty := v.Has("listed", it.Name) && len(v.entries(it.Name)) == 0
		yetToBeMade := it.Reason == distro.NotLoaded && len(v.find(it.Name)) == 0
		return !empty && !yetToBeMade && !isReported(it.Name) && !v.Has("remote", it.Name) && !slices.Contains(notData, it.Reason)
	}
	return false
}

// isClustersData tells snapshots and audit logs from what others may need.
func (v *decision) isClustersData(it item) bool {
	return it.Kind == spec.ItemPath && slices.ContainsFunc(distro.RKE1.Keep, func(k distro.KeptPath) bool { return k.Reason == it.Reason })
}

// What Rancher's clean-up of an RKE1 custom node deletes, as in its pkg/agent/clean.
var (
	cleanUpPaths = []string{
		"/etc/cni", "/opt/cni", "/opt/rke", "/run/secrets/kubernetes.io", "/run/calico", "/var/run/calico", "/run/flannel",
		"/var/log/containers", "/var/log/pods",
	}
	cleanUpPrefixedPaths = []string{
		"$PREFIX/etc/kubernetes", "$PREFIX/var/lib/etcd", "$PREFIX/var/lib/cni", "$PREFIX/var/lib/kubelet",
		"$PREFIX/var/lib/calico", "$PREFIX/var/lib/weave", "$PREFIX/etc/ceph",
	}
	cleanUpLinks = []string{"flannel.1", "cni0", "tunl0", "weave", "datapath", "vxlan-6784"}
)

// rancherCleanUp tells what Rancher's clean-up would delete. It kills the containers of Rancher's images, and
// then prunes containers and volumes. It speaks Docker's API 1.41, in which a prune takes named volumes too.
func (v *decision) rancherCleanUp() func(item) bool {
	pruned, inUse := map[string]bool{}, map[string]bool{}
	for _, c := range v.containers {
		_, ofCluster := rankOf(c)
		pruned[c.Name] = ofCluster || !c.Running || strings.HasPrefix(c.Image, "rancher/")
		for _, m := range c.Mounts {
			inUse[m.Volume] = inUse[m.Volume] || !pruned[c.Name]
		}
	}
	trees := slices.Concat(cleanUpPaths, v.settings.Expand(distro.RKE1, cleanUpPrefixedPaths...))
	return func(it item) bool {
		switch it.Kind {
		case spec.ItemContainer:
			return pruned[it.Name]
		case spec.ItemVolume:
			return v.volumes[it.Name].Prunable && !inUse[it.Name]
		case spec.ItemPath, spec.ItemMount:
			return withinAny(it.Name, trees)
		case spec.ItemLink:
			return slices.Contains(cleanUpLinks, it.Name)
		}
		return it.Kind == spec.ItemFirewall
	}
}

func summariseData(items []item, sample int) facts.Data {
	all := summarise(items, len(items)).Sample
	shown := min(max(sample, 0), len(all))
	data := facts.Data{Items: facts.Items{Total: len(all), Sample: all[:shown]}}
	if rest := lists.Map(all[shown:], func(it spec.Item) string { return string(it.Kind) + " " + it.Name }); len(rest) > 0 {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q", rest))
		data.Rest = fmt.Sprintf("%x", sum[:8])
	}
	return data
}
