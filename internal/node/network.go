package node

import (
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/spec"
)

// reprieve says why what a plugin left must stay, if it must.
func (v *verdict) reprieve(p *plugin) string {
	if len(v.present) == 0 {
		return "nothing else shows that the host was in a cluster"
	}
	if signs := v.find(p.sharedWith...); len(signs) > 0 {
		return "other software uses " + p.name + " too, going by " + signs[0]
	}
	return ""
}

// claim has a thing removed by the command, if its name is one of a plugin's.
func (v *verdict) claim(kind spec.ItemKind, name string, owns func(*plugin) bool, command ...string) {
	i := slices.IndexFunc(plugins, owns)
	if i < 0 {
		return
	}
	if reason := v.reprieve(plugins[i]); reason != "" {
		v.keep = append(v.keep, keptItem(kind, name, reason))
		return
	}
	v.remove = append(v.remove, newItem(kind, name, rankNetwork, append([]string{"try", name}, command...)...))
}

// decideNetwork lists things in the order of their removal.
func (v *verdict) decideNetwork() {
	for _, file := range v.entries("/run/netns") {
		name := path.Base(file)
		v.claim(spec.ItemNamespace, name, func(p *plugin) bool { return matches(p.namespaces, name) }, "ip", "netns", "delete", name)
	}
	// Before the link whose addresses show whose they are.
	v.decideIPVS()
	v.decideRoutes()
	v.decideLinks()
	used := v.decideFirewall()
	for _, words := range fieldsOfLines(v.records["nft"]["nft"]) {
		if len(words) == 3 {
			v.claim(spec.ItemFirewall, "nft "+strings.Join(words, " "), func(p *plugin) bool { return matches(p.nftTables, words[2]) },
				"nft", "delete", "table", words[1], words[2])
		}
	}
	for name := range strings.SplitSeq(v.records["ipsets"]["ipset"], "\n") {
		owns := func(p *plugin) bool { return matches(p.ipsets, name) }
		if slices.Contains(used, name) && slices.ContainsFunc(plugins, owns) {
			v.keep = append(v.keep, keptItem(spec.ItemIPSet, name, "a rule of the host's uses it"))
			continue
		}
		v.claim(spec.ItemIPSet, name, owns, "ipset", "destroy", name)
	}
}

var linkLine = regexp.MustCompile(`(?m)^\d+: ([^\s:@]+)(?:@\S+)?: .*$`)

func (v *verdict) decideLinks() {
	for _, match := range linkLine.FindAllStringSubmatch(v.records["links"]["ip"], -1) {
		name, words := match[1], strings.Fields(match[0])
		// A pod's link has a random name, and is known by the bridge that it is a port of.
		bridge := ""
		if strings.HasPrefix(name, "veth") && slices.Contains(words, "veth") {
			bridge = after(words, "master")
		}
		owns := func(p *plugin) bool { return matches(p.links, name) || matches(p.links, bridge) }
		switch {
		case name == "tunl0" && len(v.addressesOf(name)) > 0 && len(v.present) > 0:
			v.keep = append(v.keep, keptItem(spec.ItemLink, name, "it is the kernel's, and loses its address when the host reboots"))
		case slices.ContainsFunc(plugins, owns) && slices.Contains(v.addressesOf(name), v.sshAddress):
			v.keep = append(v.keep, keptItem(spec.ItemLink, name, "SSH reaches the host through it"))
		default:
			v.claim(spec.ItemLink, name, owns, "ip", "link", "delete", "dev", name)
		}
	}
}

func (s survey) addressesOf(link string) []netip.Addr {
	var found []netip.Addr
	for _, words := range fieldsOfLines(s.records["addresses"]["ip"]) {
		if len(words) > 3 && words[1] == link {
			text, _, _ := strings.Cut(words[3], "/")
			if address, err := netip.ParseAddr(text); err == nil {
				found = append(found, address)
			}
		}
	}
	return found
}

// decideIPVS leaves the services on the host's own addresses, which could be anyone's.
func (v *verdict) decideIPVS() {
	own := v.addressesOf(ipvsLink)
	for _, words := range fieldsOfLines(v.records["ipvs"]["ipvsadm"]) {
		if len(words) < 3 || words[0] != "-A" {
			continue
		}
		name := words[1] + " " + words[2]
		if service, err := netip.ParseAddrPort(words[2]); err == nil && slices.Contains(own, service.Addr()) {
			v.claim(spec.ItemIPVS, name, func(p *plugin) bool { return p == kubeProxy }, "ipvsadm", "-D", words[1], words[2])
		} else {
			v.keep = append(v.keep, keptItem(spec.ItemIPVS, name, "its address is not kube-proxy's"))
		}
	}
}

func (v *verdict) decideRoutes() {
	if v.runs(router) {
		return
	}
	for _, family := range v.names("routes") {
		for _, words := range fieldsOfLines(v.records["routes"][family]) {
			protocol, route := after(words, "proto"), words[:1]
			if route[0] == "blackhole" && len(words) > 1 {
				route = words[:2]
			}
			owns := func(p *plugin) bool {
				return slices.Contains(p.protocols, protocol) && route[0] != "default" && len(v.find(p.remove...)) > 0
			}
			v.claim(spec.ItemRoute, strings.Join(route, " "), owns, slices.Concat([]string{"ip", family, "route", "delete"}, route, []string{"proto", protocol})...)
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

// after returns the word that follows key, if any does.
func after(words []string, key string) string {
	if i := slices.Index(words, key); i >= 0 && i+1 < len(words) {
		return words[i+1]
	}
	return ""
}
