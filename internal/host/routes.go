package host

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// routeTypes come before a route's destination.
var routeTypes = []string{"blackhole", "unreachable", "prohibit", "throw", "local", "broadcast", "multicast", "anycast"}

func (v *decision) decideRoutes() {
	for _, family := range v.Names("routes") {
		for _, words := range fieldsOfLines(v.Records["routes"][family]) {
			route := words[:1]
			if slices.Contains(routeTypes, route[0]) && len(words) > 1 {
				route = words[:2]
			}
			protocol, table := remote.WordAfter(words, "proto"), remote.WordAfter(words, "table")
			owns := func(p *distro.Plugin) bool {
				switch {
				case table != "":
					return slices.Contains(p.RouteTables, table) && v.ran(p)
				case protocol == "": // Flannel's host-gw back end does not mark its routes
					return p == distro.Flannel && slices.Contains(words, "via") && v.inFlannelNetwork(route[0])
				}
				return slices.Contains(p.Protocols, protocol) && route[0] != "default" && v.ran(p) && (protocol != "bird" || !v.Has("other_bird", ""))
			}
			name := slices.Concat(route, option(words, "table"))
			if v.leadsToClient(route[0]) && slices.ContainsFunc(distro.Plugins, owns) {
				v.keep = append(v.keep, keptItem(spec.ItemRoute, strings.Join(name, " "), "SSH reaches the host through it"))
				continue
			}
			v.decideNetworkItem(spec.ItemRoute, strings.Join(name, " "), owns, slices.Concat([]string{"ip", family, "route", "delete"}, name, option(words, "proto"))...)
		}
		for _, words := range fieldsOfLines(v.Records["policies"][family]) {
			priority, table := strings.TrimSuffix(words[0], ":"), remote.WordAfter(words, "lookup")
			owns := func(p *distro.Plugin) bool { return slices.Contains(p.RouteTables, table) && v.ran(p) }
			v.decideNetworkItem(spec.ItemRoute, "rule "+strings.Join(words, " "), owns, "ip", family, "rule", "delete", "priority", priority, "table", table)
		}
	}
}

// leadsToClient reports whether a route's destination covers the other end of this connection.
func (s inventory) leadsToClient(destination string) bool {
	text, _, _ := strings.Cut(s.Records["connection"][""], " ")
	client, err := netip.ParseAddr(text)
	network, _ := netip.ParsePrefix(destination) // a route to one address has no length
	return err == nil && (network.Contains(client) || destination == client.String())
}

// option returns a key and its value, or nothing.
func option(words []string, key string) []string {
	if value := remote.WordAfter(words, key); value != "" {
		return []string{key, value}
	}
	return nil
}

// ran reports whether the host has a folder or a link of the plugin's.
func (s inventory) ran(p *distro.Plugin) bool {
	return len(s.find(p.Remove...)) > 0 || slices.ContainsFunc(s.links(), func(l link) bool { return matches(p.Links, l.name) })
}

var flannelNetworkLine = regexp.MustCompile(`(?m)^FLANNEL_(?:IPV6_)?NETWORK=(\S+)`)

// flannelNetworks returns the cluster's pod networks, if Flannel ran on the host.
func (s inventory) flannelNetworks() (networks []netip.Prefix) {
	for _, match := range flannelNetworkLine.FindAllStringSubmatch(s.Records["text"][distro.FlannelSubnetFile], -1) {
		for text := range strings.SplitSeq(match[1], ",") {
			if network, err := netip.ParsePrefix(text); err == nil {
				networks = append(networks, network)
			}
		}
	}
	return networks
}

// inFlannelNetwork reports whether a destination is a node's share of a pod network.
func (s inventory) inFlannelNetwork(destination string) bool {
	subnet, err := netip.ParsePrefix(destination)
	return err == nil && slices.ContainsFunc(s.flannelNetworks(), func(network netip.Prefix) bool {
		return network.Contains(subnet.Addr()) && subnet.Bits() > network.Bits()
	})
}
