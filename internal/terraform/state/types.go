package state

import (
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
)

// networkTypes give a machine its place on a network: ports, addresses, and what ties them to it.
var networkTypes = strings.Fields(`
	aws_eip aws_eip_association aws_network_interface aws_network_interface_attachment
	azurerm_network_interface azurerm_public_ip
	digitalocean_floating_ip digitalocean_floating_ip_assignment digitalocean_reserved_ip digitalocean_reserved_ip_assignment
	google_compute_address
	hcloud_floating_ip hcloud_floating_ip_assignment hcloud_primary_ip hcloud_server_network
	libvirt_domain_interface_addresses
	linode_instance_ip linode_interface linode_networking_ip
	nutanix_floating_ip nutanix_floating_ip_v2
	oci_core_ipv6 oci_core_private_ip oci_core_public_ip oci_core_vnic_attachment
	scaleway_flexible_ip scaleway_instance_ip scaleway_instance_private_nic scaleway_ipam_ip
	vultr_instance_ipv4 vultr_reserved_ip
	openstack_compute_floatingip_v2 openstack_compute_floatingip_associate_v2 openstack_compute_interface_attach_v2
	openstack_networking_floatingip_v2 openstack_networking_floatingip_associate_v2 openstack_networking_port_v2`)

var recordTypes = strings.Fields(`
	aws_route53_record azurerm_dns_a_record azurerm_dns_aaaa_record azurerm_dns_cname_record azurerm_dns_ptr_record
	azurerm_private_dns_a_record azurerm_private_dns_aaaa_record azurerm_private_dns_cname_record azurerm_private_dns_ptr_record
	cloudflare_dns_record cloudflare_record digitalocean_record
	dns_a_record_set dns_aaaa_record_set dns_cname_record dns_ptr_record
	google_dns_record_set hcloud_rdns hcloud_zone_rrset hetznerdns_record linode_domain_record linode_rdns
	oci_dns_record oci_dns_rrset openstack_dns_recordset_v2 powerdns_record
	scaleway_domain_record scaleway_instance_ip_reverse_dns scaleway_ipam_ip_reverse_dns
	vultr_dns_record vultr_reverse_ipv4 vultr_reverse_ipv6`)

// attachmentTypes tie a machine to a volume, a firewall or a pool, which outlives them.
var attachmentTypes = strings.Fields(`
	aws_volume_attachment azurerm_virtual_machine_data_disk_attachment digitalocean_volume_attachment
	google_compute_attached_disk hcloud_volume_attachment openstack_compute_volume_attach_v2
	aws_network_interface_sg_attachment aws_security_group_rule aws_vpc_security_group_egress_rule aws_vpc_security_group_ingress_rule
	azurerm_network_interface_application_security_group_association azurerm_network_interface_security_group_association
	openstack_networking_port_secgroup_associate_v2 openstack_networking_secgroup_rule_v2
	aws_alb_target_group_attachment aws_elb_attachment aws_lb_target_group_attachment
	azurerm_lb_backend_address_pool_address azurerm_network_interface_backend_address_pool_association
	azurerm_network_interface_nat_rule_association
	google_compute_instance_group_membership google_compute_network_endpoint
	hcloud_load_balancer_target linode_nodebalancer_node openstack_lb_member_v2
	aws_ec2_tag linode_firewall_device linode_instance_config linode_placement_group_assignment
	oci_core_network_security_group_security_rule oci_core_volume_attachment oci_load_balancer_backend oci_network_load_balancer_backend
	proxmox_haresource proxmox_virtual_environment_firewall_options proxmox_virtual_environment_firewall_rules proxmox_virtual_environment_haresource
	scaleway_instance_user_data scaleway_vpc_public_gateway_dhcp_reservation scaleway_vpc_public_gateway_pat_rule vultr_firewall_rule`)

// configurationTypes hold nothing but what the configuration gives them.
var configurationTypes = strings.Fields(`terraform_data null_resource time_sleep libvirt_cloudinit_disk proxmox_cloud_init_disk ansible_host`)

var datalessTypes = slices.Concat(networkTypes, recordTypes, attachmentTypes, configurationTypes, talosNodeTypes)

func (o *Instance) isNetworkAttachment() bool { return slices.Contains(networkTypes, o.Type) }

// holdsNoData reports whether o is known to hold no data. The parts of its address that it shares with node's are ignored.
func (o *Instance) holdsNoData(node address.Address) bool {
	return slices.Contains(datalessTypes, o.Type) && !o.IsMachine() && !o.namedForData(node)
}

var (
	dataAnywhere = regexp.MustCompile(`(?i)volume|disk|snapshot|bucket|backup|data|storage|store|archive|persist|dump|postgres|mysql|mongo|redis`)
	// dataWord has what is too short to look for inside a word: there is an ebs in webserver.
	dataWord = regexp.MustCompile(`(?i)(^|[^a-z])(vol|db|rds|sql|ebs|efs|nfs|pv|pvc|lun|snap|s3|image|ami|drive|share)s?($|[^a-z])`)
	// wordStart finds the second word of dataDB and of DBMain.
	wordStart = regexp.MustCompile(`([a-z])([A-Z])|([A-Z])([A-Z][a-z]{2})`)
)

// namedForData reports whether o's name suggests data, or one of the modules and keys that it does not share with node.
func (o *Instance) namedForData(node address.Address) bool {
	_, name, _ := strings.Cut(o.Addr.Resource.Name, ".")
	names := []string{name}
	for i, m := range o.Addr.Modules {
		if i >= len(node.Modules) || m.Name != node.Modules[i].Name {
			names = append(names, m.Name)
		}
	}
	names = append(names, slices.DeleteFunc(o.Addr.Keys(), func(key string) bool { return slices.Contains(node.Keys(), key) })...)
	text := strings.Join(names, " ")
	return dataAnywhere.MatchString(text) || dataWord.MatchString(wordStart.ReplaceAllString(text, "$1$3 $2$4"))
}

// neverMachine matches the types that can only refer to a machine, whoever their provider is.
var neverMachine = regexp.MustCompile(`^(random|tls|time)_|_(record|record_?set|rrset|rdns|member|attachment|association|rule|firewall|security_group)(_v\d+)?$`)

// MayBeMachine reports whether o could be a machine of a type that is not in the table.
func (o *Instance) MayBeMachine() bool {
	refers := slices.Contains(datalessTypes, o.Type) && !slices.Contains(configurationTypes, o.Type) || neverMachine.MatchString(o.Type)
	return !refers && !o.IsMachine() && !o.IsCluster() && !o.InCluster() && o.Deposed == ""
}

// MayHaveMachines reports whether machines that the state does not show could go with o.
func (o *Instance) MayHaveMachines() bool {
	provider := facts.ProviderOf(o.Address)
	if o.IsCluster() {
		// A known platform's Nodes show their pools, Rancher says which machines are its own, and RKE makes none.
		return o.platform() == "" && provider != "rancher2" && o.Type != RKEType
	}
	return o.MayBeMachine() && !o.isClusterPart() && !slices.Contains(configurationTypes, o.Type) && !slices.Contains(machinelessProviders, provider)
}

// machinelessProviders write files, or configure machines that something else has made.
var machinelessProviders = []string{"local", "talos"}

var (
	ipLike = regexp.MustCompile(`\d+(\.\d+){3}(/\d+)?|[[:xdigit:]]*:[[:xdigit:]]*:[[:xdigit:]:]+(/\d+)?`)
	// nameLike is a DNS name or a provider id. Any other text could be a password, unless its key says otherwise.
	nameLike = regexp.MustCompile(`^([a-z0-9-]+(\.[a-z0-9-]+)+\.?|[a-z0-9-]+://[\w./-]+)$`)
	nameKey  = regexp.MustCompile(`(?i)(^|_)(id|uuid|name|label|host|hostname|address)$`)
)

// IPs returns the hosts' addresses anywhere in o's attributes. A network's is none.
func (o *Instance) IPs() []string {
	var found []string
	o.Attributes.walk(func(_ []string, text string) {
		for _, match := range ipLike.FindAllString(text, -1) {
			if p, err := netip.ParsePrefix(match); err == nil && !p.IsSingleIP() && p == p.Masked() {
				continue
			}
			match, _, _ = strings.Cut(match, "/")
			if ip, err := netip.ParseAddr(match); err == nil && ip.IsGlobalUnicast() {
				found = append(found, match)
			}
		}
	})
	return found
}

// names returns what could be a host's name, or the end of a provider id.
func (o *Instance) names() []string {
	var found []string
	o.Attributes.walk(func(keys []string, text string) {
		generated := slices.Equal(keys, []string{"id"}) && slices.Contains(configurationTypes, o.Type)
		if !generated && (nameLike.MatchString(text) || nameKey.MatchString(keys[len(keys)-1])) {
			found = append(found, path.Base(text))
		}
	})
	return found
}

// PossibleMachines lists the instances that could be machines of an unknown type, with digests of their addresses, names and
// ids.
func PossibleMachines(instances []*Instance) []facts.Holder {
	digests := func(texts []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(lists.Map(texts, facts.DigestOf))))
	}
	var list []facts.Holder
	for _, o := range lists.Filter(instances, (*Instance).MayBeMachine) {
		if values := slices.Concat(o.IPs(), o.names()); len(values) > 0 {
			list = append(list, facts.Holder{Address: o.Address, IDs: digests(lists.Map(o.Attributes.all("id", "uuid"), path.Base)), Holds: digests(values)})
		}
	}
	return list
}
