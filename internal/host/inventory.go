package host

import (
	_ "embed" // for the scripts
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sundown/sundown/internal/host/cri"
	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/remote"
)

var (
	//go:embed system.sh
	systemFunctions string
	//go:embed common.sh
	commonFunctions string
	//go:embed inventory.sh
	inventoryFunctions string
	//go:embed remove.sh
	removeFunctions string
)

// scanScript describes the system and then, in the same session, takes the inventory.
func scanScript(s distro.Settings, needsRoot, forDisplay bool) string {
	return remote.Script(systemFunctions,
		slices.Concat([]string{"describe_system", rancherState}, distro.OpenRCServices, distro.RootHints()),
		append([]string{"run_inventory", inventoryScript(s, forDisplay), strconv.FormatBool(needsRoot), strconv.FormatBool(forDisplay)}, distro.RootHints()...))
}

// inventoryScript asks about everything in package distro's tables.
func inventoryScript(s distro.Settings, sizes bool) string {
	calls := []remote.Call{{"mounts"}, {"links"}, {"read_files", "/etc", "fstab"}}
	for _, p := range pathsToList(s) {
		calls = append(calls, remote.Call{"list_path", p})
	}
	for _, c := range rootCalls(s) {
		calls = append(calls, append(remote.Call{"if_root"}, c...))
	}
	if sizes {
		// These come last, since they run in the background and could write into the middle of another record.
		for _, k := range distro.KeptPaths(s) {
			calls = append(calls, remote.Call{"measure", path.Dir(k.Path), path.Base(k.Path)})
		}
	}
	return remote.Script(commonFunctions+inventoryFunctions+cri.InventoryFunctions, calls...)
}

// toolCalls add the distributions' own ctr, ipset and iptables to the end of PATH.
func toolCalls(s distro.Settings) []remote.Call {
	var calls []remote.Call
	for _, d := range distro.All {
		for _, p := range s.Expand(d, d.ToolDirs...) {
			calls = append(calls, remote.Call{"tools", p})
		}
	}
	return calls
}

func rootCalls(s distro.Settings) []remote.Call {
	root := append(toolCalls(s), remote.Call{"check_as_root"})
	programs := []string{"containerd", "containerd-shim", distro.CalicoRouter}
	var sockets []string
	for _, d := range distro.All {
		for _, p := range s.Expand(d, slices.Concat(d.Configs, d.CAFiles)...) {
			root = append(root, remote.Call{"read_files", path.Dir(p), path.Base(p)})
		}
		for _, unit := range d.Units {
			root = append(root, remote.Call{"units", unit})
		}
		programs, sockets = append(programs, d.Programs...), append(sockets, s.Values(d, distro.SocketVariable)...)
	}
	for _, n := range distro.OtherServices {
		programs = append(programs, n.Program)
	}
	for _, socket := range sorted(sockets) {
		root = append(root, cri.List(socket))
	}
	return append(root, remote.Call{"processes", strings.Join(programs, "|")}, remote.Call{"network"})
}

func pathsToList(s distro.Settings) []string {
	var paths, trees []string
	for _, d := range distro.All {
		trees = append(trees, s.Expand(d, d.Remove...)...)
		paths = append(paths, s.Expand(d, slices.Concat(d.Markers, d.Symlinks, d.RemoveIfEmpty)...)...)
	}
	for _, p := range distro.Plugins {
		trees, paths = append(trees, p.Remove...), append(paths, p.SharedWith...)
	}
	for _, n := range distro.OtherServices {
		paths = append(paths, n.Markers...)
	}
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

// An inventory is what a host holds outside Docker. It is empty if the script did not run.
type inventory struct{ remote.Records }

func (s inventory) root() bool { return s.Has("root", "") }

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

func matching(names []string, patterns ...string) []string {
	return lists.Filter(names, func(name string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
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
