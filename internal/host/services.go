package host

import (
	"regexp"
	"slices"
	"strings"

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

func (s inventory) processes() []process { return s.processesUnder("process") }

// processesUnder reads the records with that key.
func (s inventory) processesUnder(key string) []process {
	var all []process
	for _, pid := range s.Names(key) {
		since, name, _ := strings.Cut(s.Records[key][pid], " ")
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
		if len(d.Units) > 0 && v.Has("unread", "systemctl") {
			v.refuse(unsupported(d.Name+", and a systemd that does not list its units", "see why `systemctl status` fails on the host"))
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
