package node

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// surveyCommand follows systemScript, with the survey as its input. Asking for
// root is logged as an incident if it fails, so a host with only Docker is not asked.
func surveyCommand(root, anyone bool) string {
	return fmt.Sprintf(` root=%t; for f in %s; do [ -e $f ] && root=true; done; if $root; then %s elif %t; then sh; fi;`,
		root, strings.Join(hints(), " "), asRoot, anyone)
}

func hints() []string {
	var paths []string
	for _, d := range distributions {
		paths = append(paths, d.hints...)
	}
	return paths
}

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
