package host

import (
	"path"
	"strings"

	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/remote"
)

// A host may have an etcd or a keepalived of its own, so it takes more than a name to show that a process is a distribution's.

// commLength is as much of a program's name as the kernel keeps.
const commLength = 15

// supervisedCalls ask for those processes, and for the CA of Kubespray's etcd.
func supervisedCalls(s distro.Settings) []remote.Call {
	calls := []remote.Call{
		{"read_files", path.Dir(distro.KubesprayEtcdCA), path.Base(distro.KubesprayEtcdCA)},
		append(remote.Call{"etcds_with_token", distro.KubesprayEtcd.Name, distro.KubesprayEtcd.Markers[0]}, distro.KubesprayEtcdTokens...),
	}
	for _, d := range distro.All {
		names := map[string][]string{}
		var folders []string
		for _, program := range s.Expand(d, d.Supervised...) {
			dir, name := path.Dir(program), path.Base(program)
			folders, names[dir] = append(folders, dir), append(names[dir], name[:min(len(name), commLength)])
		}
		for _, dir := range sorted(folders) {
			calls = append(calls, remote.Call{"started_from", d.Name, dir, strings.Join(names[dir], "|")})
		}
	}
	return calls
}

// supervisedBy returns the processes that d started, other than its Programs.
func (s inventory) supervisedBy(d *distro.Distribution) []process {
	return s.processesUnder("supervised by " + d.Name)
}

// decideSupervised ends those that outlive their unit.
func (v *decision) decideSupervised() {
	for _, d := range v.present {
		for _, p := range v.supervisedBy(d) {
			v.remove = append(v.remove, p.item(rankPrograms))
		}
	}
}
