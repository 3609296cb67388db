package state

import "fmt"

// machineType says in which attributes a resource type keeps a machine's name, ids and addresses. Spaces separate the paths.
type machineType struct {
	// name is the first of its paths that is set.
	name string
	// uuid is set where the platform reuses ids, and is an attribute that it never reuses. uniqueID is set where it reuses none.
	// Both decide an instance's Identity, which stored runs hold.
	uuid     string
	uniqueID bool
	// otherIDs are what other resources, or a Node's provider id, may know the machine by.
	otherIDs string
	// zonedID is set for an id of the form ZONE/ID, which others may hold without its zone.
	zonedID bool
	// addresses are those that the platform gave the machine.
	addresses string
	// reported are those that the guest agent reports, on any interface.
	reported string
	// configured are those that were asked for, and cloudInit is cloud-init's network configuration, perhaps in base64. They count
	// only while the machine has no other address, since the guest may have moved to another.
	configured, cloudInit string
	// ports are the ids of the resources in addressTypes that the machine uses.
	ports string
}

// machineTypes are the resource types that are machines. A new type needs only a row here.
var machineTypes = map[string]machineType{
	"aws_instance":                          {name: "tags.Name", uniqueID: true, addresses: awsAddresses},
	"aws_spot_instance_request":             {name: "tags.Name", otherIDs: "spot_instance_id", addresses: awsAddresses},
	"azurerm_linux_virtual_machine":         {name: "name", uuid: "virtual_machine_id", addresses: "public_ip_address public_ip_addresses private_ip_address private_ip_addresses"},
	"azurerm_virtual_machine":               {name: "name", ports: "network_interface_ids"},
	"digitalocean_droplet":                  {name: "name", uniqueID: true, addresses: "ipv4_address ipv4_address_private ipv6_address"},
	"docker_container":                      {name: "name", uniqueID: true, addresses: "network_data.ip_address network_data.global_ipv6_address ip_address"},
	"google_compute_instance":               {name: "name", uuid: "instance_id", addresses: googleAddresses},
	"google_compute_instance_from_template": {name: "name", otherIDs: "instance_id", addresses: googleAddresses},
	"harvester_virtualmachine":              {name: "hostname name", addresses: "network_interface.ip_address", cloudInit: "cloudinit.network_data cloudinit.network_data_base64"},
	"hcloud_server":                         {name: "name", uniqueID: true, addresses: "ipv4_address ipv6_address network.ip"},
	"libvirt_domain":                        {name: "name", uuid: "uuid", addresses: "network_interface.addresses"},
	"linode_instance":                       {name: "label", addresses: "ip_address private_ip_address ipv4 ipv6 config.interface.ipam_address config.interface.ipv4.vpc " + linodeInterfaces},
	"nutanix_virtual_machine":               {name: "name", reported: "nic_list_status.ip_endpoint_list.ip", configured: "nic_list.ip_endpoint_list.ip"},
	"nutanix_virtual_machine_v2":            {name: "name", otherIDs: "bios_uuid", reported: nutanixNICs("ipv4_info.learned_ip_addresses.value"), configured: nutanixNICs("ipv4_config.ip_address.value")},
	"oci_core_instance":                     {name: "display_name", addresses: "public_ip private_ip", configured: "create_vnic_details.private_ip"},
	"openstack_compute_instance_v2":         {name: "name", uniqueID: true, addresses: "access_ip_v4 access_ip_v6 network.fixed_ip_v4 network.fixed_ip_v6", ports: "network.port"},
	"proxmox_cloned_vm":                     {name: "name"},
	"proxmox_lxc":                           {name: "hostname", addresses: "network.ip network.ip6"},
	"proxmox_lxc_guest":                     {name: "name", addresses: lxcGuestAddresses()},
	"proxmox_virtual_environment_cloned_vm": {name: "name"},
	"proxmox_virtual_environment_container": {name: "initialization.hostname", reported: "ipv4 ipv6", configured: proxmoxAddresses},
	"proxmox_virtual_environment_vm":        {name: "name", uuid: "smbios.uuid", addresses: proxmoxAddresses, reported: "ipv4_addresses ipv6_addresses"},
	"proxmox_virtual_environment_vm2":       {name: "name"},
	"proxmox_vm":                            {name: "name"},
	"proxmox_vm_qemu":                       {name: "name", uuid: "smbios.uuid", addresses: "default_ipv4_address default_ipv6_address ssh_host " + ipconfigs},
	"scaleway_baremetal_server":             {name: "hostname name", zonedID: true, addresses: "ips.address private_ips.address"},
	"scaleway_instance_server":              {name: "name", zonedID: true, addresses: "public_ips.address private_ips.address public_ip private_ip ipv6_address"},
	"terraform_data":                        {name: "input.name", uuid: "input.uuid", addresses: "input.address"},
	"vsphere_virtual_machine":               {name: "name", uniqueID: true, addresses: "default_ip_address", reported: "guest_ip_addresses", configured: "clone.customize.network_interface.ipv4_address clone.customize.network_interface.ipv6_address"},
	"vultr_bare_metal_server":               {name: "label hostname", addresses: "main_ip v6_main_ip"},
	"vultr_instance":                        {name: "label hostname", addresses: "main_ip internal_ip v6_main_ip"},
}

const (
	awsAddresses     = "public_ip private_ip ipv6_addresses public_dns private_dns"
	googleAddresses  = "network_interface.access_config.nat_ip network_interface.network_ip network_interface.ipv6_access_config.external_ipv6"
	linodeInterfaces = "interface.ipam_address interface.ipv4.vpc"
	proxmoxAddresses = "initialization.ip_config.ipv4.address initialization.ip_config.ipv6.address"
	ipconfigs        = "ipconfig0 ipconfig1 ipconfig2 ipconfig3 ipconfig4 ipconfig5 ipconfig6 ipconfig7 " +
		"ipconfig8 ipconfig9 ipconfig10 ipconfig11 ipconfig12 ipconfig13 ipconfig14 ipconfig15"
)

// lxcGuestAddresses covers both a list of interfaces and the block with a slot for each.
func lxcGuestAddresses() string {
	paths := "network.ipv4_address network.ipv6_address"
	for slot := range 16 {
		paths += fmt.Sprintf(" networks.net%[1]d.ipv4.address networks.net%[1]d.ipv6.address", slot)
	}
	return paths
}

// nutanixNICs returns a path under both the present and the older block of a NIC.
func nutanixNICs(path string) string {
	return "nics.nic_network_info.virtual_ethernet_nic_network_info." + path + " nics.network_info." + path
}

// addressTypes give an address to the machine whose id, name or port they hold in link. Their own ports pass on the addresses of others.
var addressTypes = map[string]struct{ link, addresses, reported, ports string }{
	"aws_eip":                                      {link: "instance", addresses: "public_ip"},
	"aws_eip_association":                          {link: "instance_id", addresses: "public_ip"},
	"azurerm_network_interface":                    {link: "id", addresses: "private_ip_address private_ip_addresses", ports: "ip_configuration.public_ip_address_id"},
	"azurerm_public_ip":                            {link: "id", addresses: "ip_address"},
	"hcloud_server_network":                        {link: "server_id", addresses: "ip"},
	"libvirt_domain_interface_addresses":           {link: "domain", reported: "interfaces.addrs.addr"},
	"linode_instance_config":                       {link: "linode_id", addresses: linodeInterfaces},
	"linode_instance_ip":                           {link: "linode_id", addresses: "address"},
	"linode_networking_ip":                         {link: "linode_id", addresses: "address"},
	"openstack_compute_floatingip_associate_v2":    {link: "instance_id", addresses: "floating_ip"},
	"openstack_networking_floatingip_associate_v2": {link: "port_id", addresses: "floating_ip"},
	"openstack_networking_floatingip_v2":           {link: "port_id", addresses: "address"},
	"openstack_networking_port_v2":                 {link: "id device_id", addresses: "all_fixed_ips fixed_ip.ip_address"},
	"scaleway_instance_private_nic":                {link: "server_id", addresses: "private_ips.address"},
	"vultr_instance_ipv4":                          {link: "instance_id", addresses: "ip"},
}
