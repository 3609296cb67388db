package node

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/sundown/sundown/internal/lists"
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
	others := lists.Filter(trees, func(tree string) bool { return !holdsAny(tree, signs) })
	shown := lists.Filter(trees, func(tree string) bool { return holdsAny(tree, signs) })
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
	return lists.Filter(all, func(p string) bool { return !withinAny(path.Dir(p), all) }), aliases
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
