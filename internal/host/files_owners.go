package host

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/spec"
)

// keepPackaged notes what a package owns in the trees, and the folders of a package that would otherwise go once empty.
func (v *fileDecision) keepPackaged(roots []string) {
	if unasked := v.Names("unasked"); len(unasked) > 0 && len(roots) > 0 && v.pin.Scope == spec.ScopeHost {
		v.refuse(unsupported(fmt.Sprintf("a database of %s that cannot be read, so there is no telling which files a package owns", unasked[0]),
			"repair the database, or use scope containers"))
	}
	for _, p := range v.packaged() {
		exists := len(v.find(p)) > 0
		switch {
		case !withinAny(p, roots) && !slices.Contains(v.removeIfEmpty, p):
		case v.Has("listed", p):
			v.keptFolders[p] = distro.FromPackage
		case exists || v.mayHide(p):
			v.keepPath(p, distro.FromPackage)
		}
	}
}

// mayHide reports whether p could be in a folder that exists, but was not listed.
func (s inventory) mayHide(p string) bool {
	for dir := path.Dir(p); dir != "/"; dir = path.Dir(dir) {
		if len(s.find(dir)) > 0 {
			return !s.Has("listed", dir)
		}
	}
	return false
}

// foldersOf returns the distributions' Folders, with their variables filled in.
func foldersOf(s distro.Settings, of []*distro.Distribution) []distro.Folder {
	var all []distro.Folder
	for _, d := range of {
		for _, f := range d.Folders {
			for _, f.Path = range s.Expand(d, f.Path) {
				all = append(all, f)
			}
		}
	}
	return all
}

// keepOperators notes what lies in one of the cluster's usual folders, and is not known to be the cluster's.
func (v *fileDecision) keepOperators(trees []string) {
	folders := map[string]distro.Folder{}
	for _, f := range foldersOf(v.settings, v.present) {
		if withinAny(f.Path, trees) && len(v.find(f.Path)) > 0 && (f.If == "" || len(v.find(f.If)) > 0) {
			same := folders[f.Path]
			f.Entries, f.Loaded, f.Header = slices.Concat(same.Entries, f.Entries), slices.Concat(same.Loaded, f.Loaded), cmp.Or(same.Header, f.Header)
			folders[f.Path] = f
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		switch {
		case withinAny(dir, slices.Collect(maps.Keys(v.keptPaths))):
		case !v.linked(dir):
			v.keepOthersIn(folders[dir], slices.Concat(trees, slices.Collect(maps.Keys(folders))))
		// A symlink into the cluster's trees is the cluster's. deletableOfRoot sees to those that are trees themselves.
		case withinAny(path.Dir(dir), trees) && !v.linked(path.Dir(dir)) && !withinAny(v.target(dir), trees):
			v.keepPath(dir, "it is a symlink, or behind one")
		}
	}
}

// keepOthersIn notes the entries of a folder that it does not name, and that do not lead to a known path.
func (v *fileDecision) keepOthersIn(f distro.Folder, known []string) {
	for _, entry := range v.entries(f.Path) {
		name := []string{path.Base(entry)}
		switch {
		case v.keptPaths[entry] != "" || name[0] == "lost+found" || len(matching(name, f.Entries...)) > 0 || slices.Contains(known, entry):
		case f.Header != "" && strings.HasPrefix(v.Records["text"][entry], f.Header):
		case holdsAny(entry, known) && v.Has("listed", entry) && !v.linked(entry):
			v.keepOthersIn(distro.Folder{Path: entry}, known)
		case len(matching(name, f.Loaded...)) > 0 && v.maySetAside(f.Path):
			v.toSetAside = append(v.toSetAside, entry)
			if v.pin.Scope == spec.ScopeHost {
				v.keepPath(f.Path+distro.SetAside, distro.NotLoaded)
			}
		case v.wasSetAside(entry):
			v.keepPath(entry, distro.NotLoaded)
		case f.Path == distro.CNIPrograms:
			v.keepPath(entry, cniProgram)
		default:
			v.keepPath(entry, "not known to be the cluster's")
		}
	}
}

func (v *decision) wasSetAside(p string) bool {
	return slices.ContainsFunc(foldersOf(v.settings, v.present), func(f distro.Folder) bool { return len(f.Loaded) > 0 && f.Path+distro.SetAside == p })
}

// maySetAside is false where the files could be those of other software that is in use.
func (v *decision) maySetAside(folder string) bool {
	return !slices.ContainsFunc(distro.Plugins, func(p *distro.Plugin) bool { return withinAny(folder, p.Remove) && v.reasonToKeep(p) != "" })
}

// keepReported notes what an installer leaves outside the cluster's folders.
func (v *decision) keepReported() {
	for _, d := range v.present {
		for _, k := range d.Reported {
			if len(v.find(k.Path)) > 0 {
				v.keepPath(k.Path, k.Reason)
			}
		}
	}
}

// isReported reports whether p is among those, which are nobody's data.
func isReported(p string) bool {
	return slices.ContainsFunc(distro.All, func(d *distro.Distribution) bool {
		return slices.ContainsFunc(d.Reported, func(k distro.KeptPath) bool { return k.Path == p })
	})
}

// keepUnknown reports what else lies in a folder that the host's configuration names.
func (v *fileDecision) keepUnknown(roots []string) {
	known := slices.Concat(roots, slices.Collect(maps.Keys(v.keptPaths)), v.removeIfEmpty)
	for _, d := range v.present {
		for _, dir := range v.find(v.settings.Expand(d, d.RemoveIfEmpty...)...) {
			if !withinAny(dir, v.settings.Expand(d, distro.FolderVariables...)) {
				continue
			}
			for _, entry := range v.entries(dir) {
				switch {
				case holdsAny(entry, known) || withinAny(entry, roots) || path.Base(entry) == "lost+found":
				case v.wasSetAside(entry):
					v.keepPath(entry, distro.NotLoaded)
				default:
					v.keepPath(entry, "not known to be "+d.Name+"'s")
				}
			}
		}
	}
}
