package node

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

const outOfScope = facts.OutOfScope

// A verdict is what is to become of everything on a host. It follows from the facts alone.
type verdict struct {
	*findings
	mounts  mountTable
	present []*distribution
	// shared is set if a distribution's own containerd holds other people's containers, or was seen to.
	shared bool
	// spared are the paths that stay, with the reasons.
	spared map[string]string

	// remove is in the order of removal.
	remove, keep []item
	// shells are folders to be removed once they are empty.
	shells []string
	// refusal says why nothing may be removed, if so.
	refusal error
}

func (f *findings) decide() *verdict {
	v := &verdict{
		findings: f, mounts: parseMounts(f.records["mounts"][""]), shared: f.pin.Layout.SharedRuntime, spared: map[string]string{},
		remove: doomed(f.containers), keep: f.keptInDocker(),
	}
	v.detect()
	v.checkPrograms()
	v.decideCAs()
	v.decideServices()
	v.decidePods()
	v.decideNetwork()
	v.decideFiles()
	slices.SortStableFunc(v.remove, func(a, b item) int { return cmp.Compare(a.rank, b.rank) })
	if f.pin.Scope == spec.ScopeHost {
		v.checkFolders()
		return v
	}
	if i := slices.IndexFunc(v.remove, func(it item) bool { return it.rank >= rankMounts }); i >= 0 {
		for _, it := range v.remove[i:] {
			v.keep = append(v.keep, keptItem(it.Kind, it.Name, outOfScope))
		}
		v.remove = v.remove[:i]
	}
	return v
}

func (v *verdict) refuse(err error) { v.refusal = cmp.Or(v.refusal, err) }

// detect finds the distributions. One that preflight saw still counts when its signs are gone.
func (v *verdict) detect() {
	for _, d := range distributions {
		var shown bool
		switch d {
		case rke1:
			shown = slices.ContainsFunc(v.containers, container.isRKE)
		case anyKubernetes:
			shown = len(v.present)+len(v.remove) > 0 || slices.ContainsFunc(v.ruleTables(), func(t *ruleTable) bool {
				return slices.ContainsFunc(t.chains, kubeProxy.chains.MatchString)
			})
		}
		if shown || len(v.find(v.settings.expand(d, d.signs...)...)) > 0 || slices.Contains(v.pin.Layout.Distributions, d.name) {
			v.present = append(v.present, d)
		}
	}
}

// configsOf returns the files of d that were read.
func (s survey) configsOf(d *distribution) []string {
	return slices.DeleteFunc(matching(s.names("text"), d.configs...), func(file string) bool {
		unit, ok := strings.CutPrefix(strings.TrimSuffix(file, ".env"), unitFolder)
		unit, _, _ = strings.Cut(unit, ".d/")
		return ok && d.ownsUnits && !slices.Contains(s.unitsOf(d), unit)
	})
}

// decideCAs finds the cluster that the host is in. What still runs outweighs an
// old file. If nothing runs, all the files count.
func (v *verdict) decideCAs() {
	current, all := v.cas, sorted(slices.Concat(v.cas, v.fileCAs))
	for _, d := range v.present {
		var bundle []string
		for _, file := range v.settings.expand(d, d.cas...) {
			bundle = append(bundle, v.records["text"][file])
		}
		cas := facts.ParseCAs([]byte(strings.Join(bundle, "\n")))
		all = sorted(slices.Concat(all, cas))
		if !v.active(d) || len(cas) == 0 {
			continue
		}
		if current.Contradict(cas) {
			v.refuse(spec.Problem{
				Code:    spec.CodeMixedClusters,
				Message: fmt.Sprintf("the host runs parts of two clusters: %s has the CA %.12s, and the rest %.12s", d.name, cas[0], current[0]),
				Fix:     "stop and remove by hand the one that is to go, or leave the host as it is with --skip purge:NODE",
			})
		}
		current = sorted(slices.Concat(current, cas))
	}
	v.currentCAs, v.allCAs, v.joined = current, all, len(current) > 0
	if !v.joined {
		v.currentCAs = all
	}
}

// active reports whether d runs, or would after a reboot.
func (v *verdict) active(d *distribution) bool {
	// A kubelet could be any distribution's.
	return len(v.liveUnits(d)) > 0 || slices.ContainsFunc(d.programs, func(name string) bool { return name != "kubelet" && v.runs(name) })
}

// server returns the address by which the host's files name its cluster.
func (v *verdict) server(of ...*distribution) string {
	for _, d := range of {
		for _, file := range v.configsOf(d) {
			if server := serverIn(v.records["text"][file]); server != "" {
				return server
			}
		}
	}
	return ""
}

// apiAddresses returns where, besides apiAddress, the host's kubelet may find its API server.
func (v *verdict) apiAddresses() []string {
	var addresses []string
	for _, d := range v.present {
		address := d.api
		if d == kubeadm {
			address = v.server(d)
		}
		if address != "" && address != apiAddress {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// host is the verdict as the plan needs it.
func (v *verdict) host(sample int) facts.Host {
	host := facts.Host{
		ID:            facts.HostID{HostKey: v.hostKey, MachineID: v.machineID},
		Hostname:      v.hostname,
		CAs:           v.currentCAs,
		Server:        v.server(v.present...),
		RancherServer: v.rancherServer(),
		Layout:        facts.Layout{Settings: v.settings, SharedRuntime: v.shared},
		Remove:        summarise(v.remove, sample),
		Keep:          summarise(v.keep, sample),
		Data:          v.data(sample),
	}
	for _, d := range v.present {
		host.Layout.Distributions = append(host.Layout.Distributions, d.name)
	}
	for _, ca := range v.allCAs {
		if !slices.Contains(v.currentCAs, ca) {
			host.Layout.OldCAs = append(host.Layout.OldCAs, ca)
		}
	}
	for _, ip := range append([]netip.Addr{v.reachedAt}, v.ips...) {
		if ip.IsGlobalUnicast() && !slices.Contains(host.IPs, ip.String()) {
			host.IPs = append(host.IPs, ip.String())
		}
	}
	return host
}
