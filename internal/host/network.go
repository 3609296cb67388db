package host

import (
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// reasonToKeep says why what a plugin left must stay, if it must.
func (v *decision) reasonToKeep(p *distro.Plugin) string {
	if len(v.present) == 0 {
		return "nothing else shows that the host was in a cluster"
	}
	if shared := v.find(p.SharedWith...); len(shared) > 0 {
		return "other software uses " + p.Name + " too, going by " + shared[0]
	}
	return ""
}

// decideNetworkItem lists an item for removal by the command, if a plugin owns it.
func (v *decision) decideNetworkItem(kind spec.ItemKind, name string, owns func(*distro.Plugin) bool, command ...string) {
	i := slices.IndexFunc(distro.Plugins, owns)
	if i < 0 {
		return
	}
	if reason := v.reasonToKeep(distro.Plugins[i]); reason != "" {
		v.keep = append(v.keep, keptItem(kind, name, reason))
		return
	}
	v.remove = append(v.remove, newItem(kind, name, rankNetwork, append([]string{"try", name}, command...)...))
}

// decideNetwork lists things in the order of their removal.
func (v *decision) decideNetwork() {
	for _, file := range v.entries("/run/netns") {
		name := path.Base(file)
		v.decideNetworkItem(spec.ItemNamespace, name, func(p *distro.Plugin) bool { return matches(p.Namespaces, name) }, "ip", "netns", "delete", name)
	}
	// IPVS services go before kube-ipvs0, whose addresses show which of them are kube-proxy's.
	v.decideIPVS()
	v.decideRoutes()
	v.decideLinks()
	used := v.decideFirewall()
	for _, words := range fieldsOfLines(v.Records["nft"]["nft"]) {
		if len(words) == 3 {
			v.decideNetworkItem(spec.ItemFirewall, "nft "+strings.Join(words, " "), func(p *distro.Plugin) bool { return matches(p.NFTTables, words[2]) },
				"nft", "delete", "table", words[1], words[2])
		}
	}
	for name := range strings.SplitSeq(v.Records["ipsets"]["ipset"], "\n") {
		owns := func(p *distro.Plugin) bool { return matches(p.IPSets, name) }
		if slices.Contains(used, name) && slices.ContainsFunc(distro.Plugins, owns) {
			v.keep = append(v.keep, keptItem(spec.ItemIPSet, name, "a rule of the host's uses it"))
			continue
		}
		v.decideNetworkItem(spec.ItemIPSet, name, owns, "ipset", "destroy", name)
	}
}

var linkLine = regexp.MustCompile(`(?m)^\d+: ([^\s:@]+)(?:@\S+)?: .*$`)

func (v *decision) decideLinks() {
	for _, match := range linkLine.FindAllStringSubmatch(v.Records["links"]["ip"], -1) {
		name, words := match[1], strings.Fields(match[0])
		// A pod's link has a random name, and is known by the bridge that it is a port of.
		bridge := ""
		if strings.HasPrefix(name, "veth") && slices.Contains(words, "veth") {
			bridge = remote.WordAfter(words, "master")
		}
		owns := func(p *distro.Plugin) bool { return matches(p.Links, name) || matches(p.Links, bridge) }
		switch {
		case name == "tunl0" && len(v.addressesOf(name)) > 0 && len(v.present) > 0:
			v.keep = append(v.keep, keptItem(spec.ItemLink, name, "it is the kernel's, and loses its address when the host reboots"))
		case slices.ContainsFunc(distro.Plugins, owns) && slices.Contains(v.addressesOf(name), v.sshAddress):
			v.keep = append(v.keep, keptItem(spec.ItemLink, name, "SSH reaches the host through it"))
		default:
			v.decideNetworkItem(spec.ItemLink, name, owns, "ip", "link", "delete", "dev", name)
		}
	}
}

func (s inventory) addressesOf(link string) []netip.Addr {
	return parseAddresses(s.Records["addresses"]["ip"], func(name string) bool { return name == link })
}

// decideIPVS leaves the services on the host's own addresses, which could be anyone's.
func (v *decision) decideIPVS() {
	own := v.addressesOf(distro.IPVSLink)
	for _, words := range fieldsOfLines(v.Records["ipvs"]["ipvsadm"]) {
		if len(words) < 3 || words[0] != "-A" {
			continue
		}
		name := words[1] + " " + words[2]
		if service, err := netip.ParseAddrPort(words[2]); err == nil && slices.Contains(own, service.Addr()) {
			v.decideNetworkItem(spec.ItemIPVS, name, func(p *distro.Plugin) bool { return p == distro.KubeProxy }, "ipvsadm", "-D", words[1], words[2])
		} else {
			v.keep = append(v.keep, keptItem(spec.ItemIPVS, name, "its address is not kube-proxy's"))
		}
	}
}

func (v *decision) decideRoutes() {
	if v.runs(distro.CalicoRouter) {
		return
	}
	for _, family := range v.Names("routes") {
		for _, words := range fieldsOfLines(v.Records["routes"][family]) {
			protocol, route := remote.WordAfter(words, "proto"), words[:1]
			if route[0] == "blackhole" && len(words) > 1 {
				route = words[:2]
			}
			owns := func(p *distro.Plugin) bool {
				return slices.Contains(p.Protocols, protocol) && route[0] != "default" && len(v.find(p.Remove...)) > 0
			}
			v.decideNetworkItem(spec.ItemRoute, strings.Join(route, " "), owns, slices.Concat([]string{"ip", family, "route", "delete"}, route, []string{"proto", protocol})...)
		}
	}
}

func fieldsOfLines(text string) [][]string {
	var lines [][]string
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, words)
		}
	}
	return lines
}
