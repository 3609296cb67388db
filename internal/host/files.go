package host

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// A fileDecision is the part of a decision that is about files.
type fileDecision struct {
	*decision
	// keptFolders stay, with the reasons, although what they hold may go.
	keptFolders map[string]string
	// toSetAside are the files that are moved, and not deleted.
	toSetAside []string
}

// decideFiles lists the files to delete, leaving out the kept paths, and the mounts to undo first.
func (v *decision) decideFiles() {
	(&fileDecision{decision: v, keptFolders: map[string]string{}}).decideTrees()
}

func (v *fileDecision) decideTrees() {
	all, symlinks := v.roots()
	roots := lists.Filter(all, func(p string) bool { return !withinAny(path.Dir(p), all) })
	v.removeIfEmpty = v.find(v.expand(func(d *distro.Distribution) []string { return d.RemoveIfEmpty })...)
	v.keepData(roots)
	v.keepShared(roots)
	v.keepOwnEtcdsFiles(roots)
	v.keepPackaged(roots)
	v.keepOperators(all)
	var trees []string
	for _, root := range roots {
		trees = append(trees, v.deletableOfRoot(root)...)
	}
	trees = append(trees, symlinks...)

	for _, file := range v.toSetAside {
		v.remove = append(v.remove, newItem(spec.ItemPath, file, rankFiles, "unless_mounted", file, escapeMount(file), "set_aside"))
	}
	v.decideDeletions(trees)
	v.decideMounts(trees, slices.Concat(roots, v.removeIfEmpty))
	v.keepUnknown(roots)
	v.keepReported()
	v.reportKept()
}

func (v *fileDecision) decideDeletions(trees []string) {
	markers := v.find(v.expand(func(d *distro.Distribution) []string { return d.Markers })...)
	var configs []string
	for _, d := range v.present {
		configs = append(configs, v.configsOf(d)...)
	}
	// Markers are deleted after the other files of their rank, and a unit after its environment file.
	slices.Reverse(trees)
	others := lists.Filter(trees, func(tree string) bool { return !holdsAny(tree, markers) })
	withMarkers := lists.Filter(trees, func(tree string) bool { return holdsAny(tree, markers) })
	for _, tree := range slices.Concat(others, withMarkers) {
		it := newItem(spec.ItemPath, tree, rankFiles, "unless_mounted", tree, escapeMount(tree), "delete")
		if holdsAny(tree, configs) {
			it.rank = rankConfig
		} else if holdsAny(tree, markers) {
			it.rank = rankIdentity
		}
		v.remove = append(v.remove, it)
	}
}

// reportKept names a kept folder only if nothing in it is named, so that it is never taken to cover what goes.
func (v *fileDecision) reportKept() {
	paths, folders := slices.Collect(maps.Keys(v.keptPaths)), slices.Sorted(maps.Keys(v.keptFolders))
	named := maps.Clone(v.keptPaths)
	for _, dir := range folders {
		others := lists.Filter(folders, func(other string) bool { return other != dir })
		if !withinAny(dir, paths) && !holdsAny(dir, paths) && !holdsAny(dir, others) {
			named[dir] = v.keptFolders[dir]
		}
	}
	for _, p := range slices.Sorted(maps.Keys(named)) {
		v.keep = append(v.keep, item{Item: spec.Item{Kind: spec.ItemPath, Name: p, Bytes: v.size(p), Reason: named[p]}})
	}
	v.removeIfEmpty = slices.DeleteFunc(v.removeIfEmpty, func(dir string) bool { return withinAny(dir, paths) || slices.Contains(folders, dir) })
}

// roots returns the trees that exist, and the symlinks to the cluster's programs.
func (v *decision) roots() (roots, symlinks []string) {
	for _, d := range v.present {
		roots = append(roots, v.find(v.settingsInUse(d).Expand(d, d.Remove...)...)...)
		for _, unit := range v.unitsOf(d) {
			if d.OwnsUnits {
				roots = append(roots, v.find(unitFolder+unit, unitFolder+unit+".env")...)
			}
		}
		for _, symlink := range d.Symlinks {
			if target, ok := v.Records["symlink"][symlink]; ok && slices.Contains(d.Programs, path.Base(target)) {
				symlinks = append(symlinks, symlink)
			}
		}
	}
	for _, p := range distro.Plugins {
		for _, tree := range v.find(p.Remove...) {
			// Whoever else uses CNI, the cluster's own network configuration must not be there for the next one.
			if reason := v.reasonToKeep(p); reason != "" && (len(v.present) == 0 || !within(distro.CNIConfigs, tree)) {
				v.keepPath(tree, reason)
			} else {
				roots = append(roots, tree)
			}
		}
	}
	return sorted(roots), symlinks
}

// settingsInUse leaves out a data folder that d never used, since a bin or a data folder in it is someone else's.
func (v *decision) settingsInUse(d *distro.Distribution) distro.Settings {
	return lists.Filter(v.settings, func(set facts.Setting) bool {
		return set.Variable != distro.DataVariable || len(v.find(lists.Map(d.DataMarkers, func(m string) string { return path.Join(set.Value, m) })...)) > 0
	})
}

// deletableOfRoot returns what is to be deleted of a root.
func (v *fileDecision) deletableOfRoot(root string) []string {
	disk, mounted := v.mounts.diskAt(root)
	switch {
	case v.keptPaths[root] != "":
	case v.linked(root) && !v.isOwnLink(root):
		v.keepPath(root, "it is a symlink, or behind one")
	case !mounted:
		return v.deletableParts(root)
	case v.Has("remote", root) || !v.mounts.dedicated(disk):
		v.keepPath(root, "it is mounted from elsewhere")
	default:
		v.keep = append(v.keep, keptItem(spec.ItemMount, root, "a disk of the host's, which is emptied"))
		return v.deletableEntries(root)
	}
	return nil
}

// isOwnLink reports whether p is a symlink into another of the cluster's trees, as RKE2's bin is.
func (v *decision) isOwnLink(p string) bool {
	dir := path.Dir(p)
	return v.Has("symlink", p) && !v.linked(dir) && within(v.Records["symlink"][p], dir+"/data")
}

// deletableParts returns the largest parts of a tree that hold no kept path.
func (v *fileDecision) deletableParts(tree string) []string {
	if v.keptPaths[tree] != "" || slices.Contains(v.toSetAside, tree) {
		return nil
	}
	kept := sorted(slices.Concat(slices.Collect(maps.Keys(v.keptPaths)), slices.Collect(maps.Keys(v.keptFolders)), v.toSetAside))
	i := slices.IndexFunc(kept, func(p string) bool { return within(p, tree) })
	// The check before a delete sees only the mounts below a path, so no path may lie in one.
	_, mounted := v.mounts.diskAt(tree)
	switch {
	case i < 0:
		return []string{tree}
	case mounted || !v.Has("listed", tree) || v.linked(tree):
		v.keepPath(tree, fmt.Sprintf("it holds %s", kept[i]))
		return nil
	}
	return v.deletableEntries(tree)
}

func (v *fileDecision) deletableEntries(dir string) []string {
	var parts []string
	for _, entry := range v.entries(dir) {
		if path.Base(entry) != "lost+found" {
			parts = append(parts, v.deletableParts(entry)...)
		}
	}
	return parts
}

func (v *decision) decideMounts(trees, folders []string) {
	owners := fstabPoints(v.Records["text"]["/etc/fstab"])
	folders = slices.DeleteFunc(folders, func(p string) bool { return slices.Contains(owners, p) })
	for _, m := range v.mounts.below(trees, folders) {
		it := newItem(spec.ItemMount, m.point, rankMounts, "unmount", v.unmountSeconds, m.point)
		it.id += " " + m.id
		if twin, spreads := v.mounts.propagatesTo(m, trees); spreads {
			parent := v.mounts.parentOf(m)
			if it.removal = append(it.removal, parent.point); parent.point == m.point {
				it.removal = remote.Call{"say", "failed", m.point, "unmounting it would unmount " + twin.point + " too"}
			}
		}
		v.remove = append(v.remove, it)
	}
}
