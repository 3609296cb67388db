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
	//go:embed common.sh
	commonFunctions string
	//go:embed inventory.sh
	inventoryFunctions string
	//go:embed supervised.sh
	supervisedFunctions string
	//go:embed files.sh
	fileFunctions string
	//go:embed network.sh
	networkFunctions string
	//go:embed remove.sh
	removeFunctions string
)

// inventoryScript asks about everything in package distro's tables that is not carried over. Root makes the further calls too.
func inventoryScript(s distro.Settings, options scanOptions, further ...remote.Call) string {
	calls := []remote.Call{{"mounts"}, {"read_files", "/etc", "fstab"}, {"list_path", namespaceFolder}}
	for _, p := range pathsToList(s) {
		calls = append(calls, remote.Call{"list_path", p})
	}
	if options.asksPackages() {
		calls = append(calls, packageCall(s))
	}
	if options.carried.network == nil {
		calls, further = append(calls, remote.Call{"links"}), append(further, networkCalls()...)
	}
	for _, c := range append(rootCalls(s, options.carried), further...) {
		calls = append(calls, append(remote.Call{"if_root"}, c...))
	}
	if options.forDisplay {
		// These come last, since they run in the background and could write into the middle of another record.
		for _, k := range distro.KeptPaths(s) {
			calls = append(calls, remote.Call{"measure", path.Dir(k.Path), path.Base(k.Path)})
		}
	}
	return remote.Script(systemFunctions+commonFunctions+inventoryFunctions+supervisedFunctions+fileFunctions+networkFunctions+rollbackFunctions+cri.InventoryFunctions, calls...)
}

// toolCalls add the distributions' own ipset and iptables to the end of PATH.
func toolCalls(s distro.Settings) []remote.Call {
	var calls []remote.Call
	for _, d := range distro.All {
		for _, p := range s.Expand(d, d.ToolDirs...) {
			calls = append(calls, remote.Call{"tools", p})
		}
	}
	return calls
}

func rootCalls(s distro.Settings, c carried) []remote.Call {
	root := append(toolCalls(s), remote.Call{"check_as_root"})
	programs := append([]string{"containerd", distro.EtcdProgram}, cri.ShimPrograms...)
	var units, sockets []string
	for _, d := range distro.All {
		for _, p := range s.Expand(d, slices.Concat(d.Configs, d.CAFiles)...) {
			root = append(root, remote.Call{"read_files", path.Dir(p), path.Base(p)})
		}
		units = append(units, d.Units...)
		programs, sockets = append(programs, d.Programs...), append(sockets, s.Values(d, distro.SocketVariable)...)
	}
	root = append(root, supervisedCalls(s)...)
	for _, p := range append(virtualAddressManifests(s), distro.FlannelSubnetFile) {
		root = append(root, remote.Call{"read_files", path.Dir(p), path.Base(p)})
	}
	if c.runtimes == nil {
		root = append(root, lists.Map(sorted(sockets), cri.Probe)...)
	}
	return append(root, append(remote.Call{"units", strconv.FormatBool(c.unitsStopped)}, units...), remote.Call{"processes", strings.Join(programs, "|")},
		remote.Call{"cgroups", "kubepods", "kubepods.slice"}, remote.Call{"find_rollbacks"})
}

// An inventory is what a host holds outside Docker. It is empty if the script did not run.
type inventory struct{ remote.Records }

func (s inventory) root() bool { return s.Has("root", "") }

func matching(names []string, patterns ...string) []string {
	return lists.Filter(names, func(name string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			ok, _ := path.Match(pattern, name) // the patterns are the tables'
			return ok
		})
	})
}

// within reports whether p is dir, or lies below it.
func within(p, dir string) bool {
	rest, found := strings.CutPrefix(p, dir)
	return found && (rest == "" || rest[0] == '/')
}

func withinAny(p string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(p, dir) })
}

func holdsAny(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(p string) bool { return within(p, dir) })
}

func sorted(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
