// Package cri finds the pods of a container runtime other than Docker, and says how root removes them.
// The only runtime so far is containerd, which is read through ctr and through its shims.
package cri

import (
	_ "embed" // for the scripts
	"fmt"
	"slices"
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

const podNamespace = "k8s.io"

// Runtime is what one containerd holds.
type Runtime struct {
	// Unresponsive is set if something listens on the socket, but does not answer.
	Unresponsive bool
	Pods         []Container
	// Others are the containers that belong to no pod, as namespace/id.
	Others []string
}

// Container is a pod's sandbox, or one of its containers.
type Container struct {
	ID, Name string
	Removal  remote.Call
}

// List returns the call whose records Read takes.
func List(socket string) remote.Call { return remote.Call{"containers", socket} }

// Read returns the runtime at a socket. RKE2's and K3s's containerd stops with their unit, and then only its shims show the pods.
func Read(records remote.Records, socket string) Runtime {
	runtime := Runtime{Unresponsive: records.Has("unread", socket)}
	addPod := func(id string, removal ...string) {
		runtime.Pods = append(runtime.Pods, Container{ID: podNamespace + "/" + id, Name: fmt.Sprintf("%s/%.12s", podNamespace, id), Removal: removal})
	}
	pods, all := strings.Fields(records["pods"][socket]), strings.Fields(records["containers"][socket])
	for _, id := range pods {
		addPod(id, "delete_container", socket, id)
	}
	for _, s := range shims(records) {
		switch name := s.namespace + "/" + s.id; {
		case s.socket != socket || slices.Contains(all, name):
		case s.pod:
			addPod(s.id, "end_shim", s.pid, s.since)
		default:
			all = append(all, name)
		}
	}
	runtime.Others = slices.DeleteFunc(all, func(name string) bool {
		id, ok := strings.CutPrefix(name, podNamespace+"/")
		return ok && slices.Contains(pods, id)
	})
	return runtime
}

// PodSockets returns the socket of each running pod's runtime.
func PodSockets(records remote.Records) (sockets []string) {
	for _, s := range shims(records) {
		if s.pod {
			sockets = append(sockets, s.socket)
		}
	}
	return sockets
}

// SocketPath gives one spelling to the address of a runtime's socket.
func SocketPath(address string) string {
	return strings.Replace(strings.TrimPrefix(address, "unix://"), "/var/run/", "/run/", 1)
}

// A shim is the parent process of a container, or of a pod's containers. It outlives its containerd.
type shim struct {
	pid, since, socket, namespace, id string
	pod                               bool
}

func shims(records remote.Records) (all []shim) {
	for _, pid := range records.Names("shim") {
		args := strings.Split(records["shim"][pid], "\n")
		s := shim{pid: pid, socket: SocketPath(remote.WordAfter(args, "-address")), namespace: remote.WordAfter(args, "-namespace"), id: remote.WordAfter(args, "-id")}
		s.since, _, _ = strings.Cut(records["process"][pid], " ")
		s.pod = s.namespace == podNamespace && !records.Has("nopod", pid)
		if s.id != "" && s.namespace != "moby" { // Docker's containers are removed through Docker
			all = append(all, s)
		}
	}
	return all
}
