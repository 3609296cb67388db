package host

import (
	_ "embed" // for the scripts
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sundown/sundown/internal/host/cri"
	"github.com/sundown/sundown/internal/host/distro"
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
