package host

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/host/cri"
	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// runtimeSockets returns those of the distributions on this host.
func (v *decision) runtimeSockets() (sockets []string) {
	for _, d := range v.present {
		sockets = append(sockets, v.settings.Values(d, distro.SocketVariable)...)
	}
	return sorted(sockets)
}

// scanRuntimes asks each of the distributions' runtimes that is up what it holds.
func (f *scanResult) scanRuntimes(ctx context.Context, conn remote.Conn) error {
	v := &decision{scanResult: f}
	v.detectDistributions()
	f.runtimes = map[string]cri.Runtime{}
	for _, socket := range v.runtimeSockets() {
		if cri.Listening(f.Records, socket) {
			f.runtimes[socket] = cri.List(ctx, conn, socket)
		}
	}
	return ctx.Err()
}

// decidePods removes the pods of the distributions' runtimes, and keeps their other containers.
func (v *decision) decidePods() {
	own := v.expand(func(d *distro.Distribution) []string { return d.RuntimePaths })
	keepContainer := func(socket, name string) {
		v.keep = append(v.keep, keptItem(spec.ItemContainer, name, ""))
		v.sharedRuntime = v.sharedRuntime || withinAny(socket, own)
	}
	for _, socket := range slices.Sorted(maps.Keys(v.runtimes)) {
		runtime := v.runtimes[socket]
		if fault.Is(runtime.Err, spec.CodeHostUnsupported) {
			v.refuse(runtime.Err)
		} else if runtime.Err != nil {
			v.refuse(unsupported(fmt.Sprintf("a container runtime at %s that does not list its pods: %s", socket, cri.Message(runtime.Err)),
				"restart or stop that runtime; if it is only slow, raise ssh.timeout"))
		}
		for _, pod := range runtime.Pods {
			it := item{Item: spec.Item{Kind: spec.ItemPod, Name: pod.Name}, id: pod.ID(), rank: rankCRIPods, pod: pod}
			if pod.Stranded {
				it.Kind = spec.ItemContainer
			}
			v.remove = append(v.remove, it)
		}
		for _, name := range runtime.Others {
			keepContainer(socket, name)
		}
		if runtime.ImageStore != "" && !withinAny(socket, own) && v.pin.Scope == spec.ScopeHost {
			v.keep = append(v.keep, keptItem(spec.ItemPath, runtime.ImageStore, distro.ImageStore))
		}
	}
	sockets := v.runtimeSockets()
	for _, shim := range cri.Shims(v.Records) {
		switch {
		case !slices.Contains(sockets, shim.Socket):
			if shim.IsPod {
				v.refuse(unsupported(fmt.Sprintf("pods in a runtime at %.100s, which belongs to no distribution found there", shim.Socket), fixUseUninstaller))
			}
		case v.runtimes[shim.Socket].Knows(shim):
		case shim.IsPod:
			v.remove = append(v.remove, item{Item: spec.Item{Kind: spec.ItemContainer, Name: shim.Name()}, id: shim.ID(), rank: rankShims, removal: shim.Terminate()})
		default:
			keepContainer(shim.Socket, shim.ID())
		}
	}
	v.decideRuntime(own)
	v.decideCgroups()
}

// decideRuntime stops a containerd that a distribution brought along, which is one that runs from its own folders.
func (v *decision) decideRuntime(own []string) {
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

// decideCgroups removes the cgroup that the kubelet puts all pods in. With systemd's cgroup driver that is a slice.
func (v *decision) decideCgroups() {
	if len(v.present) == 0 {
		return
	}
	for _, name := range v.Names("cgroup") {
		kind := spec.ItemCgroup
		if strings.HasSuffix(name, ".slice") {
			kind = spec.ItemUnit
		}
		v.remove = append(v.remove, newItem(kind, name, rankKernel, "remove_cgroup", name))
	}
}
