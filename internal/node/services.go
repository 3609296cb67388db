package node

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/spec"
)

const (
	unitFolder    = "/etc/systemd/system/"
	podNamespace  = "k8s.io"
	sharedRuntime = "its containerd holds containers that are no pods"
)

var startsNode = regexp.MustCompile(`(?m)^ExecStart=\S*/k3s[\s\\]+'?(server|agent)\b`)

// unitsOf returns the units of d, whether or not they exist.
func (s survey) unitsOf(d *distribution) []string {
	return slices.DeleteFunc(matching(s.names("unit"), d.units...), func(unit string) bool {
		return !slices.Contains(d.units, unit) && !startsNode.MatchString(s.records["text"][unitFolder+unit])
	})
}

// liveUnits returns those that run, or would after a reboot.
func (s survey) liveUnits(d *distribution) []string {
	return slices.DeleteFunc(s.unitsOf(d), func(unit string) bool {
		active, enabled, _ := strings.Cut(s.records["unit"][unit], " ")
		return slices.Contains([]string{"", "inactive", "failed", "unknown"}, active) && !strings.HasPrefix(enabled, "enabled")
	})
}

type process struct{ pid, since, name string }

func (s survey) processes() []process {
	var all []process
	for _, pid := range s.names("process") {
		since, name, _ := strings.Cut(s.records["process"][pid], " ")
		all = append(all, process{pid, since, name})
	}
	return all
}

func (s survey) runs(program string) bool {
	return slices.ContainsFunc(s.processes(), func(p process) bool { return p.name == program })
}

func (p process) item(r rank) item {
	it := newItem(spec.ItemProcess, p.name, r, "end_process", p.pid, p.since)
	it.id += " " + p.pid
	return it
}

// decideServices finds what runs the node. A unit's programs outlive it if it has KillMode=process.
func (v *verdict) decideServices() {
	var programs []string
	for _, d := range v.present {
		for _, unit := range v.liveUnits(d) {
			v.remove = append(v.remove, newItem(spec.ItemUnit, unit, d.unitRank, "stop_unit", unit))
		}
		programs = append(programs, d.programs...)
	}
	for _, p := range v.processes() {
		if slices.Contains(programs, p.name) && (p.name != "kubelet" || !v.kubeletInDocker()) {
			v.remove = append(v.remove, p.item(rankPrograms))
		}
	}
}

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
