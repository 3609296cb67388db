package state

import (
	"encoding/base64"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/netif"
)

// IsMachineType reports whether resources of the type can be machines.
func IsMachineType(resourceType string) bool {
	_, known := machineTypes[resourceType]
	return known
}

// IsMachine reports whether o is of a type in machineTypes. A terraform_data needs an address in its input.
func (o *Instance) IsMachine() bool {
	return IsMachineType(o.Type) && (o.Type != "terraform_data" || o.Attributes.First("input.address") != "")
}

// Machines lists the machines among the instances, with the addresses that other resources give them.
func Machines(instances, sources []*Instance) []facts.Machine {
	given := givenAddresses(slices.Concat(instances, sources))
	var list []facts.Machine
	for _, o := range instances {
		if !o.IsMachine() || o.Deposed != "" {
			continue
		}
		t := machineTypes[o.Type]
		m := facts.Machine{Address: o.Address, Name: o.Attributes.First(strings.Fields(t.name)...), Addresses: o.ownHosts()}
		m.IDs = lists.Distinct(slices.Concat([]string{o.id()}, o.Attributes.all(t.uuid), o.otherIDs())...)
		for _, link := range slices.Concat(m.IDs, o.Attributes.all("name", t.ports)) {
			m.Addresses = append(m.Addresses, given[link]...)
		}
		m.Addresses = lists.Distinct(m.Addresses...)
		list = append(list, m)
	}
	slices.SortFunc(list, func(a, b facts.Machine) int { return strings.Compare(a.Address, b.Address) })
	return list
}

// givenAddresses returns the addresses that the resources in addressTypes give, by the id, name or port that they give them to.
func givenAddresses(instances []*Instance) map[string][]string {
	given, ports := map[string][]string{}, map[string][]string{}
	for _, o := range instances {
		if t, ok := addressTypes[o.Type]; ok {
			for _, link := range o.Attributes.all(strings.Fields(t.link)...) {
				given[link] = append(given[link], o.ownHosts()...)
				ports[link] = append(ports[link], o.Attributes.all(t.ports)...)
			}
		}
	}
	for link, used := range ports {
		for _, port := range used {
			given[link] = append(given[link], given[port]...)
		}
	}
	return given
}

func (o *Instance) otherIDs() []string {
	t := machineTypes[o.Type]
	if _, id, ok := strings.Cut(o.id(), "/"); ok && t.zonedID {
		return []string{id}
	}
	return o.Attributes.all(t.otherIDs)
}

// ownHosts returns the addresses in the attributes of a machine, or of a resource in addressTypes.
func (o *Instance) ownHosts() []string {
	if t, ok := addressTypes[o.Type]; ok {
		return o.hosts(t.addresses, t.reported)
	}
	t := machineTypes[o.Type]
	if hosts := o.hosts(t.addresses, t.reported); len(hosts) > 0 {
		return hosts
	}
	return append(o.hosts(t.configured, ""), cloudInitHosts(o.Attributes.First(strings.Fields(t.cloudInit)...))...)
}

// staticAddress matches the keys of a static address in versions 1 and 2 of cloud-init's network configuration.
var staticAddress = regexp.MustCompile(`^(network\.)?(config\.subnets\.address|(ethernets|bonds|bridges|vlans)\..+\.addresses)$`)

func cloudInitHosts(text string) (hosts []string) {
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil { // YAML with a colon is never base64
		text = string(decoded)
	}
	var config map[string]any
	if text == "" || yaml.Unmarshal([]byte(text), &config) != nil {
		return nil
	}
	Walk(config, nil, func(keys []string, text string) {
		if staticAddress.MatchString(strings.Join(keys, ".")) && !slices.Contains(keys, "nameservers") {
			hosts = append(hosts, hostsIn(text)...)
		}
	})
	slices.Sort(hosts) // a map has no order
	return hosts
}

// hosts returns the addresses at the paths that can tell one machine from another.
func (o *Instance) hosts(addresses, reported string) []string {
	var hosts []string
	for _, text := range o.Attributes.all(strings.Fields(addresses)...) {
		hosts = append(hosts, hostsIn(text)...)
	}
	for _, path := range strings.Fields(reported) {
		hosts = append(hosts, o.reportedHosts(path)...)
	}
	return hosts
}

// virtualNetwork holds docker0's address and the usual pod and service networks.
var virtualNetwork = regexp.MustCompile(`^(172\.17\.0\.1$|10\.(42|43|244)\.)`)

// reportedHosts leaves out container networks: by interface where the guest names them, else by range.
func (o *Instance) reportedHosts(path string) []string {
	var hosts []string
	names := o.Attributes.all("network_interface_names")
	byInterface, _ := o.Attributes[path].([]any)
	if byName, ok := o.Attributes[path].(map[string]any); ok {
		names = slices.Sorted(maps.Keys(byName))
		byInterface = lists.Map(names, func(name string) any { return byName[name] })
	}
	if len(names) > 0 && len(names) == len(byInterface) {
		for i, name := range names {
			if !netif.VirtualInGuest(name) {
				Walk(byInterface[i], nil, func(_ []string, text string) { hosts = append(hosts, hostsIn(text)...) })
			}
		}
		return hosts
	}
	return slices.DeleteFunc(hostsIn(strings.Join(o.Attributes.all(path), ",")), virtualNetwork.MatchString)
}

var hostName = regexp.MustCompile(`^[\w.-]+$`)

// hostsIn reads names, addresses, CIDRs and Proxmox's "ip=192.0.2.1/24,gw=192.0.2.254".
func hostsIn(text string) []string {
	var hosts []string
	for part := range strings.SplitSeq(text, ",") {
		part = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(part), "ip="), "ip6=")
		part, _, _ = strings.Cut(strings.Trim(part, "[]"), "/")
		ip, err := netip.ParseAddr(part)
		switch {
		case err == nil && ip.IsGlobalUnicast():
			hosts = append(hosts, ip.String())
		case err != nil && hostName.MatchString(part) && !slices.Contains([]string{"dhcp", "auto", "manual", "localhost"}, part):
			hosts = append(hosts, part)
		}
	}
	return hosts
}
