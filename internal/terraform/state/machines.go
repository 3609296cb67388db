package state

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/netif"
)

// machineType says in which attributes a resource type keeps a machine's name and addresses. Spaces separate the paths.
type machineType struct {
	name string
	// uuid is set where the platform reuses ids, and is an attribute that it never reuses.
	uuid string
	// addresses are those that the platform gave the machine.
	addresses string
	// reported are those that the guest agent reports, on any interface.
	reported string
}

// machineTypes are the resource types that are machines. A new type needs only a row here.
var machineTypes = map[string]machineType{
	"aws_instance":                   {name: "tags.Name", addresses: "public_ip private_ip ipv6_addresses public_dns private_dns"},
	"azurerm_linux_virtual_machine":  {name: "name", uuid: "virtual_machine_id", addresses: "public_ip_address public_ip_addresses private_ip_address private_ip_addresses"},
	"digitalocean_droplet":           {name: "name", addresses: "ipv4_address ipv4_address_private ipv6_address"},
	"docker_container":               {name: "name", addresses: "network_data.ip_address network_data.global_ipv6_address ip_address"},
	"google_compute_instance":        {name: "name", uuid: "instance_id", addresses: "network_interface.access_config.nat_ip network_interface.network_ip network_interface.ipv6_access_config.external_ipv6"},
	"hcloud_server":                  {name: "name", addresses: "ipv4_address ipv6_address network.ip"},
	"libvirt_domain":                 {name: "name", uuid: "uuid", addresses: "network_interface.addresses"},
	"openstack_compute_instance_v2":  {name: "name", addresses: "access_ip_v4 access_ip_v6 network.fixed_ip_v4 network.fixed_ip_v6"},
	"proxmox_virtual_environment_vm": {name: "name", uuid: "smbios.uuid", addresses: "initialization.ip_config.ipv4.address initialization.ip_config.ipv6.address", reported: "ipv4_addresses ipv6_addresses"},
	"proxmox_vm_qemu":                {name: "name", uuid: "smbios.uuid", addresses: "default_ipv4_address default_ipv6_address ssh_host " + ipconfigs},
	"terraform_data":                 {name: "input.name", uuid: "input.uuid", addresses: "input.address"},
	"vsphere_virtual_machine":        {name: "name", addresses: "default_ip_address", reported: "guest_ip_addresses"},
}

const ipconfigs = "ipconfig0 ipconfig1 ipconfig2 ipconfig3 ipconfig4 ipconfig5 ipconfig6 ipconfig7 " +
	"ipconfig8 ipconfig9 ipconfig10 ipconfig11 ipconfig12 ipconfig13 ipconfig14 ipconfig15"

// addressTypes give an address to the machine whose id, name or port they hold in link.
var addressTypes = map[string]struct{ link, addresses, reported string }{
	"aws_eip":                                      {link: "instance", addresses: "public_ip"},
	"aws_eip_association":                          {link: "instance_id", addresses: "public_ip"},
	"hcloud_server_network":                        {link: "server_id", addresses: "ip"},
	"libvirt_domain_interface_addresses":           {link: "domain", reported: "interfaces.addrs.addr"},
	"openstack_compute_floatingip_associate_v2":    {link: "instance_id", addresses: "floating_ip"},
	"openstack_networking_floatingip_associate_v2": {link: "port_id", addresses: "floating_ip"},
	"openstack_networking_floatingip_v2":           {link: "port_id", addresses: "address"},
	"openstack_networking_port_v2":                 {link: "id device_id", addresses: "all_fixed_ips fixed_ip.ip_address"},
}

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
	given := map[string][]string{}
	for _, o := range slices.Concat(instances, sources) {
		if t, ok := addressTypes[o.Type]; ok {
			for _, link := range o.Attributes.all(strings.Fields(t.link)...) {
				given[link] = append(given[link], o.hosts(t.addresses, t.reported)...)
			}
		}
	}
	var list []facts.Machine
	for _, o := range instances {
		if !o.IsMachine() || o.Deposed != "" {
			continue
		}
		t := machineTypes[o.Type]
		m := facts.Machine{Address: o.Address, Name: o.Attributes.First(t.name), IDs: lists.Distinct(append([]string{o.id()}, o.Attributes.all(t.uuid)...)...)}
		m.Addresses = o.hosts(t.addresses, t.reported)
		for _, link := range slices.Concat(m.IDs, o.Attributes.all("name", "network.port")) {
			m.Addresses = append(m.Addresses, given[link]...)
		}
		m.Addresses = lists.Distinct(m.Addresses...)
		list = append(list, m)
	}
	slices.SortFunc(list, func(a, b facts.Machine) int { return strings.Compare(a.Address, b.Address) })
	return list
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
	if byInterface, _ := o.Attributes[path].([]any); len(names) > 0 && len(names) == len(byInterface) {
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
		case err != nil && hostName.MatchString(part) && !slices.Contains([]string{"dhcp", "auto", "localhost"}, part):
			hosts = append(hosts, part)
		}
	}
	return hosts
}
