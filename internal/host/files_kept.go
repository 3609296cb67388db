package host

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/sundown/sundown/internal/host/distro"
)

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
func (v *decision) keepShared(roots []string) {
	spareWithin := func(p, reason string) {
		if withinAny(p, roots) && (len(v.find(p)) > 0 || !v.Has("listed", path.Dir(p))) {
			v.keepPath(p, reason)
		}
	}
	for _, c := range v.containers {
		if _, ofCluster := rankOf(c); !ofCluster {
			for _, m := range c.Mounts {
				spareWithin(m.Source, "the container "+c.Name+" mounts it")
			}
		}
	}
	for _, point := range fstabPoints(v.Records["text"]["/etc/fstab"]) {
		if !slices.Contains(roots, point) {
			spareWithin(point, "/etc/fstab mounts it")
		}
	}
	for _, n := range distro.OtherServices {
		if len(v.find(n.Markers...)) > 0 || v.runs(n.Program) {
			for _, p := range n.Paths {
				spareWithin(p, "the host has its own "+n.Program)
			}
		}
	}
	for _, d := range v.present {
		if v.sharedRuntime {
			for _, p := range v.settings.Expand(d, d.RuntimePaths...) {
				spareWithin(p, "its containerd holds containers that are no pods")
			}
		}
	}
}

// keepUnknown reports what else lies in a folder that the host's configuration names.
func (v *decision) keepUnknown(roots []string) {
	known := slices.Concat(roots, slices.Collect(maps.Keys(v.keptPaths)))
	for _, d := range v.present {
		for _, dir := range v.settings.Expand(d, distro.DataVariable, distro.KubeletRoot.Variable) {
			for _, entry := range v.entries(dir) {
				if !holdsAny(entry, known) && !withinAny(entry, roots) {
					v.keepPath(entry, "not known to be "+d.Name+"'s")
				}
			}
		}
	}
}
