package state

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/address"
)

// networkTypes give a machine its place on a network: ports, addresses, and what ties them to it.
var networkTypes = strings.Fields(`
	aws_eip aws_eip_association aws_network_interface aws_network_interface_attachment
	azurerm_network_interface azurerm_public_ip
	digitalocean_floating_ip digitalocean_floating_ip_assignment digitalocean_reserved_ip digitalocean_reserved_ip_assignment
	google_compute_address
	hcloud_floating_ip hcloud_floating_ip_assignment hcloud_primary_ip hcloud_server_network
	libvirt_domain_interface_addresses
	openstack_compute_floatingip_v2 openstack_compute_floatingip_associate_v2 openstack_compute_interface_attach_v2
	openstack_networking_floatingip_v2 openstack_networking_floatingip_associate_v2 openstack_networking_port_v2`)

var recordTypes = strings.Fields(`
	aws_route53_record azurerm_dns_a_record azurerm_dns_aaaa_record azurerm_dns_cname_record azurerm_dns_ptr_record
	azurerm_private_dns_a_record azurerm_private_dns_aaaa_record azurerm_private_dns_cname_record azurerm_private_dns_ptr_record
	cloudflare_dns_record cloudflare_record digitalocean_record
	dns_a_record_set dns_aaaa_record_set dns_cname_record dns_ptr_record
	google_dns_record_set hcloud_rdns hcloud_zone_rrset hetznerdns_record linode_domain_record linode_rdns
	openstack_dns_recordset_v2 powerdns_record`)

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
	hcloud_load_balancer_target linode_nodebalancer_node openstack_lb_member_v2`)

// configurationTypes hold nothing but what the configuration gives them.
var configurationTypes = strings.Fields(`terraform_data null_resource time_sleep libvirt_cloudinit_disk proxmox_cloud_init_disk ansible_host`)

var datalessTypes = slices.Concat(networkTypes, recordTypes, attachmentTypes, configurationTypes)

func (o *Instance) isNetworkAttachment() bool { return slices.Contains(networkTypes, o.Type) }

// holdsNoData reports whether o is known to hold no data. What its address shares with node's is no sign of any.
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

// namedForData looks at the resource's name, and at the modules and keys that node does not have too.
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
