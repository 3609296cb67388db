package host

import (
	_ "embed" // for the scripts
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/host/docker"
	"github.com/sundown/sundown/internal/remote"
)

var (
	//go:embed system.sh
	describeFunctions string
	//go:embed dockers.sh
	dockerFunctions string

	systemFunctions = describeFunctions + dockerFunctions + docker.SocketFunctions
)

// identityScript asks for what tells one host from another, and from the Rancher server.
func identityScript() string {
	return remote.Script(systemFunctions, remote.Call{"describe_system"}, remote.Call{"find_paths", rancherState}, remote.Call{"find_programs", "rancher"})
}

// scanScript describes the system and then, in the same session, takes the inventory.
func (f *scanResult) scanScript(options scanOptions) string {
	hints := slices.Concat(distro.RootHints(), distro.NodeTraces)
	paths := slices.Concat([]string{rancherState}, hints, distro.KubeletUnits, distro.KubeletJoined, distro.KubeadmTraces)
	programs := []string{"kubelet", "k0s", "k3s", "k3s-server", "k3s-agent", "rke2"}
	for _, other := range distro.Foreigners {
		paths, programs = append(paths, other.Markers...), append(programs, other.Programs...)
	}
	findPaths, findRoots := append(remote.Call{"find_paths"}, paths...), append(remote.Call{"find_data_roots"}, distro.DockerRoots...)
	names := strings.Join(programs, "|")

	// Root looks again, since it can see into closed folders.
	asRoot := append([]remote.Call{findPaths, findRoots, {"find_hidden_programs", names}}, f.search.calls()...)
	for _, moved := range f.moved {
		for _, p := range distro.ConfigPatterns(moved) {
			asRoot = append(asRoot, remote.Call{"read_files", path.Dir(p), path.Base(p)})
		}
	}
	calls := []remote.Call{{"describe_system"}, findPaths, {"find_programs", names}, {"describe_docker", options.dockerSocket()}, findRoots}
	if options.pin.ID == (facts.HostID{}) {
		calls = append(calls, remote.Call{"list_ips"})
	}
	if !options.stays {
		calls = append(calls, append(remote.Call{"find_closed"}, slices.Concat(distro.RootHints(), []string{rancherState})...))
	}
	return remote.Script(systemFunctions, append(calls, append(remote.Call{
		"run_inventory", inventoryScript(f.settings, options, asRoot...),
		strconv.FormatBool(whatNeedsRoot(f.pin) != ""), strconv.FormatBool(options.forDisplay),
	}, hints...))...)
}
