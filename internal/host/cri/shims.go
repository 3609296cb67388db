package cri

import (
	_ "embed" // for the scripts
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sundown/sundown/internal/remote"
)

// These are added to the host's scripts of the same names.
var (
	//go:embed inventory.sh
	InventoryFunctions string
	//go:embed remove.sh
	RemoveFunctions string
)

// ShimPrograms are the names of containerd's and CRI-O's shims, as the kernel shortens them.
var ShimPrograms = []string{"containerd-shim", "conmon"}

// CRIOSocket is that of crio.service.
const CRIOSocket = "/run/crio/crio.sock"

// A Shim is the parent process of a container, or of a pod's containers. It outlives its runtime: RKE2's, K3s's
// and k0s's containerd stops with their unit, and then only its shims show the pods.
type Shim struct {
	pid, since, namespace, id string
	Socket                    string
	IsPod                     bool
}

// ID is the same as that of the shim's Pod.
func (s Shim) ID() string { return s.namespace + "/" + s.id }

// Name is how a report names a pod's shim.
func (s Shim) Name() string { return shortName(s.id) }

func shortName(id string) string { return fmt.Sprintf("%s/%.12s", podNamespace, id) }

// Terminate returns the call that sends SIGTERM to the shim's containers. KillTerminated must follow it.
func (s Shim) Terminate() remote.Call { return remote.Call{"terminate_pod", s.pid, s.since} }

// KillTerminated returns the call that waits out the grace period, and then kills the shims with all that is left in them.
func KillTerminated() remote.Call {
	return remote.Call{"kill_terminated_pods", strconv.Itoa(int(Grace.Seconds()))}
}

// Shims returns those in an inventory, other than Docker's and Podman's.
func Shims(records remote.Records) (all []Shim) {
	arguments := remote.LinesByFile(records["shims"][""])
	for _, pid := range records.Names("process") {
		args := arguments["/proc/"+pid+"/cmdline"]
		s := Shim{pid: pid, Socket: SocketPath(remote.WordAfter(args, "-address")), namespace: remote.WordAfter(args, "-namespace"), id: remote.WordAfter(args, "-id")}
		s.IsPod = s.namespace == podNamespace && !records.Has("nopod", pid)
		if strings.HasSuffix(remote.WordAfter(args, "--exit-dir"), "/crio/exits") {
			s = Shim{pid: pid, Socket: CRIOSocket, namespace: podNamespace, id: remote.WordAfter(args, "-c"), IsPod: true}
		}
		s.since, _, _ = strings.Cut(records["process"][pid], " ")
		if s.id != "" && s.namespace != dockerNamespace {
			all = append(all, s)
		}
	}
	return all
}

// Knows reports whether the runtime has a record of the shim's container.
func (r Runtime) Knows(s Shim) bool { return slices.Contains(r.ids, s.ID()) }

// SocketPath gives one spelling to the address of a runtime's socket.
func SocketPath(address string) string {
	return strings.Replace(strings.TrimPrefix(address, "unix://"), "/var/run/", "/run/", 1)
}
