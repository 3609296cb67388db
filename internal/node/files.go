package node

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/sundown/sundown/spec"
)

// decideFiles takes the trees of the tables apart around what they keep, and finds the mounts in the rest.
func (v *verdict) decideFiles() {
	roots, aliases := v.roots()
	v.findSpared(roots)
	v.findShared(roots)
	var trees []string
	for _, root := range roots {
		trees = append(trees, v.open(root)...)
	}
	trees = append(trees, aliases...)

	var signs, configs []string
	for _, d := range v.present {
		signs = append(signs, v.find(v.settings.expand(d, d.signs...)...)...)
		configs = append(configs, v.configsOf(d)...)
		v.shells = append(v.shells, v.settings.expand(d, d.shells...)...)
	}
	// A sign outlasts the other files of its rank, and a unit its variables.
	slices.Reverse(trees)
	others := slices.DeleteFunc(slices.Clone(trees), func(tree string) bool { return holdsAny(tree, signs) })
	shown := slices.DeleteFunc(slices.Clone(trees), func(tree string) bool { return !holdsAny(tree, signs) })
	for _, tree := range slices.Concat(others, shown) {
		it := newItem(spec.ItemPath, tree, rankFiles, "guarded", tree, escapeMount(tree), "delete")
		if holdsAny(tree, configs) {
			it.rank = rankConfig
		} else if holdsAny(tree, signs) {
			it.rank = rankIdentity
		}
		v.remove = append(v.remove, it)
	}
	v.decideMounts(trees, slices.Concat(roots, v.shells))
	v.keepStrangers(roots)
	for _, p := range slices.Sorted(maps.Keys(v.spared)) {
		v.keep = append(v.keep, item{Item: spec.Item{Kind: spec.ItemPath, Name: p, Bytes: v.size(p), Reason: v.spared[p]}})
	}
}

// roots returns the outermost trees that exist, and the symlinks to the cluster's programs.
func (v *verdict) roots() (roots, aliases []string) {
	for _, d := range v.present {
		roots = append(roots, v.find(v.settings.expand(d, d.remove...)...)...)
		for _, unit := range v.unitsOf(d) {
			if d.ownsUnits {
				roots = append(roots, v.find(unitFolder+unit, unitFolder+unit+".env")...)
			}
		}
		for _, alias := range d.aliases {
			if target, ok := v.records["symlink"][alias]; ok && slices.Contains(d.programs, path.Base(target)) {
				aliases = append(aliases, alias)
			}
		}
	}
	for _, p := range plugins {
		for _, tree := range v.find(p.remove...) {
			if reason := v.reprieve(p); reason != "" {
				v.spare(tree, reason)
			} else {
				roots = append(roots, tree)
			}
		}
	}
	for _, set := range v.settings {
		// A folder that was named but never used may have a bin or a data of someone else's.
		if set.Variable == dataVariable && flaw(set) == "" && len(v.find(set.Value+"/agent", set.Value+"/server/tls")) == 0 {
			roots = slices.DeleteFunc(roots, func(p string) bool { return path.Dir(p) == set.Value })
		}
	}
	all := sorted(roots)
	return slices.DeleteFunc(slices.Clone(all), func(p string) bool { return withinAny(path.Dir(p), all) }), aliases
}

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

// open returns what is to be deleted of a root.
func (v *verdict) open(root string) []string {
	disk, mounted := v.mounts.diskAt(root)
	switch {
	case v.spared[root] != "":
	case v.linked(root) && !v.isOwnLink(root):
		v.spare(root, "it is a symlink, or behind one")
	case !mounted:
		return v.carve(root)
	case v.has("remote", root) || !v.mounts.dedicated(disk):
		v.spare(root, "it is mounted from elsewhere")
	default:
		v.keep = append(v.keep, keptItem(spec.ItemMount, root, "a disk of the host's, which is emptied"))
		return v.carveEntries(root)
	}
	return nil
}

// isOwnLink reports whether p is a symlink into another of the cluster's trees, as RKE2's bin is.
func (v *verdict) isOwnLink(p string) bool {
	dir := path.Dir(p)
	return v.has("symlink", p) && !v.linked(dir) && within(v.records["symlink"][p], dir+"/data")
}

// carve returns the largest parts of a tree that hold nothing spared.
func (v *verdict) carve(tree string) []string {
	if v.spared[tree] != "" {
		return nil
	}
	spared := slices.Sorted(maps.Keys(v.spared))
	i := slices.IndexFunc(spared, func(p string) bool { return within(p, tree) })
	// The check before a delete sees only the mounts below a path, so no path may lie in one.
	_, mounted := v.mounts.diskAt(tree)
	switch {
	case i < 0:
		return []string{tree}
	case mounted || !v.has("listed", tree) || v.linked(tree):
		v.spare(tree, fmt.Sprintf("it holds %s", spared[i]))
		return nil
	}
	return v.carveEntries(tree)
}

func (v *verdict) carveEntries(dir string) []string {
	var parts []string
	for _, entry := range v.entries(dir) {
		if path.Base(entry) != "lost+found" {
			parts = append(parts, v.carve(entry)...)
		}
	}
	return parts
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

func (v *verdict) decideMounts(trees, folders []string) {
	owners := fstabPoints(v.records["text"]["/etc/fstab"])
	folders = slices.DeleteFunc(folders, func(p string) bool { return slices.Contains(owners, p) })
	for _, m := range v.mounts.below(trees, folders) {
		it := newItem(spec.ItemMount, m.point, rankMounts, "unmount", v.unmountSeconds, m.point)
		it.id += " " + m.id
		if twin, spreads := v.mounts.spreadsTo(m, trees); spreads {
			parent := v.mounts.parentOf(m)
			if it.removal = append(it.removal, parent.point); parent.point == m.point {
				it.removal = call{"say", "failed", m.point, "unmounting it would unmount " + twin.point + " too"}
			}
		}
		v.remove = append(v.remove, it)
	}
}
