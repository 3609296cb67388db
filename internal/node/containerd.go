package node

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/spec"
)

const (
	podNamespace  = "k8s.io"
	sharedRuntime = "its containerd holds containers that are no pods"
)

// A shim holds a container, or a pod's containers, and lives on without its containerd.
type shim struct {
	process
	socket, namespace, id string
	pod                   bool
}

func (s survey) shims() []shim {
	var all []shim
	for _, p := range s.processes() {
		args := strings.Split(s.records["shim"][p.pid], "\n")
		sh := shim{process: p, socket: plainSocket(after(args, "-address")), namespace: after(args, "-namespace"), id: after(args, "-id")}
		if sh.id != "" && sh.namespace != "moby" {
			sh.pod = sh.namespace == podNamespace && !s.has("nopod", p.pid)
			all = append(all, sh)
		}
	}
	return all
}

func (v *verdict) sockets(of ...*distribution) []string {
	var sockets []string
	for _, d := range of {
		sockets = append(sockets, v.settings.values(d, socketVariable)...)
	}
	return sorted(sockets)
}

// decidePods removes pods through containerd. RKE2's and K3s's ends with their unit, and then only the shims are left to go by.
func (v *verdict) decidePods() {
	sockets := v.sockets(v.present...)
	for _, socket := range sockets {
		if v.has("unread", socket) {
			v.refuse(unsupported("a container runtime at "+socket+" that does not answer ctr",
				"if it is containerd, restart it and check that ctr is installed; otherwise reset the node by hand, or use --skip purge:NODE"))
		}
		pods, others := strings.Fields(v.records["pods"][socket]), strings.Fields(v.records["containers"][socket])
		for _, id := range pods {
			v.remove = append(v.remove, podItem(id, "drop_container", socket, id))
		}
		for _, sh := range v.shims() {
			switch name := sh.namespace + "/" + sh.id; {
			case sh.socket != socket || slices.Contains(others, name):
			case sh.pod:
				v.remove = append(v.remove, podItem(sh.id, "end_shim", sh.pid, sh.since))
			default:
				others = append(others, name)
			}
		}
		for _, name := range others {
			if id, ok := strings.CutPrefix(name, podNamespace+"/"); !ok || !slices.Contains(pods, id) {
				v.keep = append(v.keep, keptItem(spec.ItemContainer, name, ""))
				v.shared = v.shared || socket == embeddedSocket
			}
		}
	}
	for _, sh := range v.shims() {
		if sh.pod && !slices.Contains(sockets, sh.socket) {
			v.refuse(unsupported(fmt.Sprintf("pods in a containerd at %.100s, which belongs to no distribution found there", sh.socket), useUninstaller))
			break
		}
	}
	v.decideRuntime()
}

// decideRuntime ends a containerd that a distribution brought along.
func (v *verdict) decideRuntime() {
	var own []string
	for _, d := range v.present {
		own = append(own, v.settings.expand(d, d.runtime...)...)
	}
	for _, p := range v.processes() {
		switch {
		case p.name != "containerd" || !withinAny(v.records["program"][p.pid], own):
		case v.shared:
			v.keep = append(v.keep, keptItem(spec.ItemProcess, p.name, "it holds containers that are no pods"))
		default:
			v.remove = append(v.remove, p.item(rankRuntime))
		}
	}
}

func podItem(id string, removal ...string) item {
	it := newItem(spec.ItemContainer, fmt.Sprintf("%s/%.12s", podNamespace, id), rankContainerd, removal...)
	it.id = podNamespace + "/" + id
	return it
}
