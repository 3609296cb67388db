package host

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/host/docker"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// A decision says what is removed from a host and what is kept. It is a pure function of the scan.
type decision struct {
	*scanResult
	mounts  mountTable
	present []*distro.Distribution
	// sharedRuntime is set if a distribution's own containerd holds other people's containers, or was seen to.
	sharedRuntime bool
	// keptPaths are the paths that stay, with the reasons.
	keptPaths map[string]string

	// remove is in the order of removal.
	remove, keep []item
	// removeIfEmpty are folders to be removed once they are empty.
	removeIfEmpty []string
	// refusal says why nothing may be removed, if so.
	refusal error
}

func (f *scanResult) decide() *decision {
	v := &decision{
		scanResult: f, mounts: parseMounts(f.Records["mounts"][""]), sharedRuntime: f.pin.Layout.SharedRuntime, keptPaths: map[string]string{},
		remove: containersToRemove(f.containers), keep: f.keptInDocker(),
	}
	v.detectDistributions()
	v.checkPrograms()
	v.refuse(v.movedErr)
	v.decideCAs()
	v.decideServices()
	v.decideSupervised()
	v.decideEtcd()
	v.decidePods()
	v.decideNetwork()
	v.decideFiles()
	v.keepMovedConfigs()
	slices.SortStableFunc(v.remove, func(a, b item) int { return cmp.Compare(a.rank, b.rank) })
	if f.pin.Scope == spec.ScopeHost {
		v.checkFolders()
		return v
	}
	if i := slices.IndexFunc(v.remove, func(it item) bool { return it.rank >= rankMounts }); i >= 0 {
		for _, it := range v.remove[i:] {
			v.keep = append(v.keep, keptItem(it.Kind, it.Name, facts.OutOfScope))
		}
		v.remove = v.remove[:i]
	}
	return v
}

func (v *decision) refuse(err error) { v.refusal = cmp.Or(v.refusal, err) }

// shows reports whether d's files are there, or were at preflight: a partial purge may have deleted them.
func (f *scanResult) shows(d *distro.Distribution) bool {
	return len(f.find(f.settings.Expand(d, d.Markers...)...)) > 0 && f.confirms(d) || slices.Contains(f.pin.Layout.Distributions, d.Name)
}

// confirms reports whether d's markers mean what they usually do.
func (s inventory) confirms(d *distro.Distribution) bool {
	switch d {
	case distro.KubesprayEtcd:
		return s.hasKubesprayEtcd()
	case distro.RKE1:
		// Kubespray keeps kubeadm's certificates in the same folder.
		return len(s.find(distro.KubesprayTraces...)) == 0 || len(s.find(distro.RKECAFile)) > 0
	}
	return true
}

func (v *decision) detectDistributions() {
	for _, d := range distro.All {
		var shown bool
		switch d {
		case distro.RKE1:
			shown = slices.ContainsFunc(v.containers, docker.Container.IsRKE)
		case distro.Common:
			shown = len(v.present)+len(v.remove) > 0 || slices.ContainsFunc(v.ruleTables(), func(t *ruleTable) bool {
				return slices.ContainsFunc(t.chains, distro.KubeProxy.Chains.MatchString)
			})
		}
		if shown || v.shows(d) {
			v.present = append(v.present, d)
		}
	}
}

// expand returns the paths that one field of the distributions on this host stands for.
func (v *decision) expand(field func(*distro.Distribution) []string) (paths []string) {
	for _, d := range v.present {
		paths = append(paths, v.settings.Expand(d, field(d)...)...)
	}
	return paths
}

// configsOf returns the files of d that were read.
func (f *scanResult) configsOf(d *distro.Distribution) []string {
	found := slices.DeleteFunc(matching(f.Names("text"), d.Configs...), func(file string) bool {
		unit, ok := strings.CutPrefix(strings.TrimSuffix(file, ".env"), unitFolder)
		unit, _, _ = strings.Cut(unit, ".d/")
		return ok && d.OwnsUnits && !slices.Contains(f.unitsOf(d), unit)
	})
	for _, moved := range f.moved {
		if moved.Distribution == d.Name {
			found = append(found, matching(f.Names("text"), distro.ConfigPatterns(moved)...)...)
		}
	}
	return found
}

// keepMovedConfigs reports the configuration that lies outside the folders that go. Someone chose to have it there.
func (v *decision) keepMovedConfigs() {
	decided := lists.Map(lists.Filter(slices.Concat(v.remove, v.keep), func(it item) bool { return it.Kind == spec.ItemPath }), func(it item) string { return it.Name })
	for _, moved := range lists.Filter(v.moved, distro.IsOwnConfig) {
		for _, file := range matching(v.Names("text"), distro.ConfigPatterns(moved)...) {
			if !withinAny(file, decided) {
				v.keep, decided = append(v.keep, keptItem(spec.ItemPath, file, moved.Distribution+"'s configuration, outside its own folders")), append(decided, file)
			}
		}
	}
}

// active reports whether d runs, or would after a reboot.
func (v *decision) active(d *distro.Distribution) bool {
	// A kubelet could be any distribution's.
	return len(v.liveUnits(d)) > 0 || slices.ContainsFunc(d.Programs, func(name string) bool { return name != "kubelet" && v.runs(name) })
}

// server returns the address by which the host's files name its cluster.
func (v *decision) server(of ...*distro.Distribution) string {
	for _, d := range of {
		for _, file := range append(v.configsOf(d), v.settings.Expand(d, d.CAFiles...)...) {
			if server := distro.ServerIn(v.Records["text"][file]); server != "" {
				return server
			}
		}
	}
	return ""
}

// apiAddresses returns where, besides apiAddress, the host's kubelet may find its API server.
func (v *decision) apiAddresses() []string {
	var addresses []string
	for _, d := range v.present {
		address := d.APIAddress
		if d.KubeconfigHasServer {
			address = v.server(d)
		}
		if address != "" && address != apiAddress {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// isBareController reports whether the host is a controller of k0s that has never had a kubelet.
func (v *decision) isBareController() bool {
	return slices.Contains(v.present, distro.K0s) && !v.runs("kubelet") && len(v.find(v.settings.Expand(distro.K0s, distro.K0sKubeletConfig)...)) == 0
}

// hostFacts returns the part of the decision that the plan needs.
func (v *decision) hostFacts(sample int) facts.Host {
	host := facts.Host{
		ID:             facts.HostID{HostKey: v.hostKey, MachineID: v.machineID},
		Hostname:       v.hostname,
		CAs:            v.currentCAs,
		Server:         v.server(v.present...),
		Roles:          v.roles(),
		RancherServer:  v.rancherServer(),
		Layout:         facts.Layout{Settings: v.settings, Configs: v.moved, SharedRuntime: v.sharedRuntime},
		DockerUnusable: v.dockerUnusable,
		Remove:         summarise(v.remove, sample),
		Keep:           summarise(v.keep, sample),
		Data:           v.data(sample),
	}
	for _, d := range v.present {
		host.Layout.Distributions = append(host.Layout.Distributions, d.Name)
	}
	host.Layout.Docker = v.configuredForDocker || len(containersToRemove(v.containers)) > 0
	host.Etcd, host.Layout.EtcdCAs, host.NoKubelet = v.etcdState(), v.etcdCAs(), v.isBareController()
	host.Layout.OldCAs = lists.Filter(v.allCAs, func(ca string) bool { return !slices.Contains(v.currentCAs, ca) })
	for _, ip := range append([]netip.Addr{v.reachedAt}, v.ips...) {
		if ip.IsGlobalUnicast() && !slices.Contains(host.IPs, ip.String()) {
			host.IPs = append(host.IPs, ip.String())
		}
	}
	return host
}
