package host

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/remote"
)

func pathsToList(s distro.Settings) []string {
	var paths, trees []string
	for _, d := range distro.All {
		trees = append(trees, s.Expand(d, d.Remove...)...)
		paths = append(paths, s.Expand(d, slices.Concat(d.Markers, d.Symlinks, d.RemoveIfEmpty)...)...)
		paths = append(paths, lists.Map(d.Reported, func(k distro.KeptPath) string { return k.Path })...)
	}
	for _, p := range distro.Plugins {
		trees, paths = append(trees, p.Remove...), append(paths, p.SharedWith...)
	}
	for _, f := range foldersOf(s, distro.All) {
		if paths = append(paths, f.Path); f.If != "" {
			paths = append(paths, f.If)
		}
	}
	paths = slices.Concat(paths, distro.EtcdUnits, possibleSockets(s))
	// To delete a tree except for a kept path, each folder on the way to that path has to be listed.
	for _, k := range distro.KeptPaths(s) {
		paths = append(paths, k.Path)
		for dir := path.Dir(k.Path); withinAny(dir, trees); dir = path.Dir(dir) {
			paths = append(paths, dir)
		}
	}
	paths = append(paths, trees...)
	for i, p := range paths {
		if strings.Contains(p, "*") {
			paths[i] = path.Dir(p)
		}
	}
	return sorted(append(paths, "/etc/systemd/system"))
}

// possibleSockets returns every place where a runtime other than Docker may listen, whatever the host has installed.
func possibleSockets(s distro.Settings) []string {
	sockets := slices.Clone(distro.RuntimeSockets)
	for _, d := range distro.All {
		sockets = append(sockets, s.Values(d, distro.SocketVariable)...)
	}
	return sockets
}

// packageCall asks which of the paths that a purge may delete belong to a package. It follows the listing of those paths.
func packageCall(s distro.Settings) remote.Call {
	var paths []string
	for _, d := range distro.All {
		paths = append(paths, s.Expand(d, slices.Concat(d.Remove, d.RemoveIfEmpty)...)...)
	}
	for _, p := range distro.Plugins {
		paths = append(paths, p.Remove...)
	}
	paths = sorted(lists.Map(paths, func(p string) string { return strings.Split(p, "*")[0] }))
	outermost := lists.Filter(paths, func(p string) bool { return !withinAny(path.Dir(p), paths) })
	return remote.Call{"packages", strings.Join(outermost, "\n")}
}

// packaged returns the paths that a package owns, whether or not they exist.
func (s inventory) packaged() []string {
	var paths []string
	for _, list := range s.Records["packaged"] {
		paths = append(paths, lists.Filter(strings.Split(list, "\n"), path.IsAbs)...)
	}
	return sorted(paths)
}

// find returns the paths that exist and match one of the patterns.
func (s inventory) find(patterns ...string) []string {
	var found []string
	for _, pattern := range patterns {
		if !strings.Contains(pattern, "*") {
			if s.Has("path", pattern) || s.Has("entry", pattern) {
				found = append(found, pattern)
			}
			continue
		}
		found = append(found, matching(s.entries(path.Dir(pattern)), pattern)...)
	}
	return found
}

func (s inventory) entries(dir string) []string {
	var entries []string
	for entry := range s.Records["entry"] {
		if path.Dir(entry) == dir {
			entries = append(entries, entry)
		}
	}
	return sorted(entries)
}

// linked reports whether a path is a symlink, or is reached through one.
func (s inventory) linked(p string) bool {
	actual, looked := s.Records["path"][p]
	if !looked && p != "/" {
		return s.Has("entry", p) && s.linked(path.Dir(p))
	}
	return actual != p || s.Has("symlink", p)
}

// target returns what a symlink names, and "" for anything else.
func (s inventory) target(p string) string {
	target := s.Records["symlink"][p]
	switch {
	case target == "":
		return ""
	case path.IsAbs(target):
		return path.Clean(target)
	}
	return path.Join(path.Dir(p), target)
}

// size is in bytes, and 0 if unknown.
func (s inventory) size(p string) int64 {
	kib, _ := strconv.ParseInt(s.Records["size"][p], 10, 64)
	return kib << 10
}
