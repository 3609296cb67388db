package node

import (
	"cmp"
	"maps"
	"path"
	"slices"
)

func (v *verdict) spare(p, reason string) { v.spared[p] = cmp.Or(v.spared[p], reason) }

// findSpared notes the data that stays, although it may lie in one of the trees.
func (v *verdict) findSpared(roots []string) {
	for _, k := range keepers(v.settings) {
		for _, p := range v.find(k.path) {
			v.spare(p, k.reason)
			for _, actual := range []string{v.records["path"][p], v.target(p)} {
				if withinAny(actual, roots) {
					v.spare(actual, k.reason)
				}
			}
		}
	}
	// Without its configuration, a later purge would take such data for the distribution's own files.
	for _, d := range v.present {
		for _, set := range v.settings {
			if set.Distribution == d.name && set.Variable != socketVariable && !removesBelow(set) && withinAny(set.Value, roots) {
				for _, file := range v.configsOf(d) {
					v.spare(file, "it says that "+set.Value+" holds data")
				}
			}
		}
	}
}

// findShared notes what in the trees is used by others than the cluster.
func (v *verdict) findShared(roots []string) {
	spareWithin := func(p, reason string) {
		if withinAny(p, roots) && (len(v.find(p)) > 0 || !v.has("listed", path.Dir(p))) {
			v.spare(p, reason)
		}
	}
	for _, c := range v.containers {
		if _, clusters := c.rank(); !clusters {
			for _, m := range c.mounts {
				spareWithin(m.source, "the container "+c.name+" mounts it")
			}
		}
	}
	for _, point := range fstabPoints(v.records["text"]["/etc/fstab"]) {
		if !slices.Contains(roots, point) {
			spareWithin(point, "/etc/fstab mounts it")
		}
	}
	for _, n := range neighbours {
		if len(v.find(n.signs...)) > 0 || v.runs(n.program) {
			for _, p := range n.paths {
				spareWithin(p, "the host has its own "+n.program)
			}
		}
	}
	for _, d := range v.present {
		if v.shared {
			for _, p := range v.settings.expand(d, d.runtime...) {
				spareWithin(p, sharedRuntime)
			}
		}
	}
}

// keepStrangers reports what else lies in a folder that the host's configuration names.
func (v *verdict) keepStrangers(roots []string) {
	known := slices.Concat(roots, slices.Collect(maps.Keys(v.spared)))
	for _, d := range v.present {
		for _, dir := range v.settings.expand(d, dataVariable, kubeletRoot.variable) {
			for _, entry := range v.entries(dir) {
				if !holdsAny(entry, known) && !withinAny(entry, roots) {
					v.spare(entry, "not known to be "+d.name+"'s")
				}
			}
		}
	}
}
