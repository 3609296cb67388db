package node

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// A survey is what a host holds outside Docker. The zero value saw nothing.
type survey struct{ records }

// surveyScript asks about everything in the tables.
func surveyScript(s settings, sizes bool) string {
	calls := []call{{"mounts"}, {"links"}, {"show", "/etc", "fstab"}}
	for _, p := range pathsToLookAt(s) {
		calls = append(calls, call{"look", p})
	}
	for _, c := range rootCalls(s) {
		calls = append(calls, append(call{"if_root"}, c...))
	}
	if sizes {
		// Last, since these write at any time.
		for _, k := range keepers(s) {
			calls = append(calls, call{"measure", path.Dir(k.path), path.Base(k.path)})
		}
	}
	return script(surveyFunctions, calls)
}

// toolCalls put the distributions' own ctr, ipset and iptables behind the host's.
func toolCalls(s settings) []call {
	var calls []call
	for _, d := range distributions {
		for _, p := range s.expand(d, d.tools...) {
			calls = append(calls, call{"tools", p})
		}
	}
	return calls
}

func rootCalls(s settings) []call {
	root := append(toolCalls(s), call{"as_root"})
	programs := []string{"containerd", "containerd-shim", router}
	var sockets []string
	for _, d := range distributions {
		for _, p := range s.expand(d, slices.Concat(d.configs, d.cas)...) {
			root = append(root, call{"show", path.Dir(p), path.Base(p)})
		}
		for _, unit := range d.units {
			root = append(root, call{"units", unit})
		}
		programs, sockets = append(programs, d.programs...), append(sockets, s.values(d, socketVariable)...)
	}
	for _, n := range neighbours {
		programs = append(programs, n.program)
	}
	for _, socket := range sorted(sockets) {
		root = append(root, call{"containers", socket})
	}
	return append(root, call{"processes", strings.Join(programs, "|")}, call{"network"})
}

func pathsToLookAt(s settings) []string {
	var paths, trees []string
	for _, d := range distributions {
		trees = append(trees, s.expand(d, d.remove...)...)
		paths = append(paths, s.expand(d, slices.Concat(d.signs, d.aliases, d.shells)...)...)
	}
	for _, p := range plugins {
		trees, paths = append(trees, p.remove...), append(paths, p.sharedWith...)
	}
	for _, n := range neighbours {
		paths = append(paths, n.signs...)
	}
	// A tree is taken apart around what it keeps, which takes a listing of each folder on the way.
	for _, k := range keepers(s) {
		paths = append(paths, k.path)
		for dir := path.Dir(k.path); withinAny(dir, trees); dir = path.Dir(dir) {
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

// keepers are kept whether or not their distribution is still there.
func keepers(s settings) []keeper {
	var all []keeper
	for _, d := range distributions {
		for _, k := range d.keep {
			for _, p := range s.expand(d, k.path) {
				all = append(all, keeper{p, k.reason})
			}
		}
	}
	for _, p := range plugins {
		all = append(all, p.keep...)
	}
	return all
}

func (s survey) root() bool { return s.has("root", "") }

// find returns the paths that exist and match one of the patterns.
func (s survey) find(patterns ...string) []string {
	var found []string
	for _, pattern := range patterns {
		if !strings.Contains(pattern, "*") {
			if s.has("path", pattern) || s.has("entry", pattern) {
				found = append(found, pattern)
			}
			continue
		}
		found = append(found, matching(s.entries(path.Dir(pattern)), pattern)...)
	}
	return found
}

func (s survey) entries(dir string) []string {
	var entries []string
	for entry := range s.records["entry"] {
		if path.Dir(entry) == dir {
			entries = append(entries, entry)
		}
	}
	return sorted(entries)
}

// linked reports whether a path is a symlink, or is reached through one.
func (s survey) linked(p string) bool {
	actual, looked := s.records["path"][p]
	if !looked && p != "/" {
		return s.has("entry", p) && s.linked(path.Dir(p))
	}
	return actual != p || s.has("symlink", p)
}

// target returns what a symlink names, and "" for anything else.
func (s survey) target(p string) string {
	target := s.records["symlink"][p]
	switch {
	case target == "":
		return ""
	case path.IsAbs(target):
		return path.Clean(target)
	}
	return path.Join(path.Dir(p), target)
}

// size is in bytes, and 0 if unknown.
func (s survey) size(p string) int64 {
	kib, _ := strconv.ParseInt(s.records["size"][p], 10, 64)
	return kib << 10
}

func matching(names []string, patterns ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !slices.ContainsFunc(patterns, func(pattern string) bool {
			ok, _ := path.Match(pattern, name) // the patterns are the tables'
			return ok
		})
	})
}

// within reports whether p is dir, or lies below it.
func within(p, dir string) bool { return p == dir || strings.HasPrefix(p, dir+"/") }

func withinAny(p string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(p, dir) })
}

func holdsAny(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(p string) bool { return within(p, dir) })
}

func sorted(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
