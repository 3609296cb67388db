package host

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/host/cri"
	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/spec"
)

const unitFolder = "/etc/systemd/system/"

var startsNode = regexp.MustCompile(`(?m)^ExecStart=\S*/k3s[\s\\]+'?(server|agent)\b`)

// unitsOf returns the units of d, whether or not they exist.
func (s inventory) unitsOf(d *distro.Distribution) []string {
	return slices.DeleteFunc(matching(s.Names("unit"), d.Units...), func(unit string) bool {
		return !slices.Contains(d.Units, unit) && !startsNode.MatchString(s.Records["text"][unitFolder+unit])
	})
}

// liveUnits returns those that run, or would after a reboot.
func (s inventory) liveUnits(d *distro.Distribution) []string {
	return slices.DeleteFunc(s.unitsOf(d), func(unit string) bool {
		active, enabled, _ := strings.Cut(s.Records["unit"][unit], " ")
		return slices.Contains([]string{"", "inactive", "failed", "unknown"}, active) && !strings.HasPrefix(enabled, "enabled")
	})
}

type process struct{ pid, since, name string }

func (s inventory) processes() []process {
	var all []process
	for _, pid := range s.Names("process") {
		since, name, _ := strings.Cut(s.Records["process"][pid], " ")
		all = append(all, process{pid, since, name})
	}
	return all
}

func (s inventory) runs(program string) bool {
	return slices.ContainsFunc(s.processes(), func(p process) bool { return p.name == program })
}

func (p process) item(r rank) item {
	it := newItem(spec.ItemProcess, p.name, r, "end_process", p.pid, p.since)
	it.id += " " + p.pid
	return it
}

// decideServices finds what runs the node. A unit's programs outlive it if it has KillMode=process.
func (v *decision) decideServices() {
	var programs []string
	for _, d := range v.present {
		r := rankUnits
		if d.StartsOthers {
			r = rankSystemAgent
		}
		for _, unit := range v.liveUnits(d) {
			v.remove = append(v.remove, newItem(spec.ItemUnit, unit, r, "stop_unit", unit))
		}
		programs = append(programs, d.Programs...)
	}
	for _, p := range v.processes() {
		if slices.Contains(programs, p.name) && (p.name != "kubelet" || !v.kubeletInDocker()) {
			v.remove = append(v.remove, p.item(rankPrograms))
		}
	}
}

// decidePods removes the pods of the distributions' runtimes, and keeps their other containers.
func (v *decision) decidePods() {
	var sockets []string
	for _, d := range v.present {
		sockets = append(sockets, v.settings.Values(d, distro.SocketVariable)...)
	}
	for _, socket := range sorted(sockets) {
		runtime := cri.Read(v.Records, socket)
		if runtime.Unresponsive {
			v.refuse(unsupported("a container runtime at "+socket+" that does not answer ctr",
				"if it is containerd, restart it and check that ctr is installed; otherwise reset the node by hand, or use --skip purge:NODE"))
		}
		for _, c := range runtime.Pods {
			v.remove = append(v.remove, item{Item: spec.Item{Kind: spec.ItemContainer, Name: c.Name}, id: c.ID, rank: rankContainerd, removal: c.Removal})
		}
		for _, name := range runtime.Others {
			v.keep = append(v.keep, keptItem(spec.ItemContainer, name, ""))
			v.sharedRuntime = v.sharedRuntime || socket == distro.EmbeddedSocket
		}
	}
	for _, socket := range cri.PodSockets(v.Records) {
		if !slices.Contains(sockets, socket) {
			v.refuse(unsupported(fmt.Sprintf("pods in a containerd at %.100s, which belongs to no distribution found there", socket), fixUseUninstaller))
		}
	}
	v.decideRuntime()
}

// decideRuntime stops a containerd that a distribution brought along.
func (v *decision) decideRuntime() {
	own := v.expand(func(d *distro.Distribution) []string { return d.RuntimePaths })
	for _, p := range v.processes() {
		switch {
		case p.name != "containerd" || !withinAny(v.Records["program"][p.pid], own):
		case v.sharedRuntime:
			v.keep = append(v.keep, keptItem(spec.ItemProcess, p.name, "it holds containers that are not pods"))
		default:
			v.remove = append(v.remove, p.item(rankRuntime))
		}
	}
}
