package state

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/secret"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tfstate"
)

func TestMachinesAreReadFromEachProvidersAttributes(t *testing.T) {
	const want = "192.0.2.1 2001:db8::1"
	for _, lines := range [][]string{
		{`aws_instance.a {"id":"i-1","tags":{"Name":"n"},"private_ip":"192.0.2.1","public_ip":""}`, `aws_eip.a {"instance":"i-1","public_ip":"2001:db8::1"}`},
		{`azurerm_linux_virtual_machine.a {"name":"n","public_ip_address":"192.0.2.1","private_ip_addresses":["192.0.2.1","2001:db8::1"]}`},
		{`digitalocean_droplet.a {"name":"n","ipv4_address":"192.0.2.1","ipv6_address":"2001:DB8:0::1"}`},
		{`docker_container.a {"name":"n","network_data":[{"ip_address":"192.0.2.1","global_ipv6_address":"2001:db8::1"}]}`},
		{`google_compute_instance.a {"name":"n","network_interface":[{"network_ip":"192.0.2.1","ipv6_access_config":[{"external_ipv6":"2001:db8::1"}]}]}`},
		{`hcloud_server.a {"id":"7","name":"n","ipv4_address":"192.0.2.1"}`, `hcloud_server_network.a {"server_id":7,"ip":"2001:db8::1"}`, `hcloud_server_network.b {"server_id":8,"ip":"192.0.2.8"}`},
		{`libvirt_domain.a {"id":"u","name":"n","network_interface":[{"addresses":["192.0.2.1","fe80::1","2001:db8::1"]}]}`},
		{`libvirt_domain.a {"id":3,"uuid":"u","name":"n"}`, `libvirt_domain_interface_addresses.a {"domain":"n","interfaces":[{"addrs":[{"addr":"192.0.2.1"},{"addr":"172.17.0.1"},{"addr":"2001:db8::1"}]}]}`},
		{`openstack_compute_instance_v2.a {"id":"s","name":"n","access_ip_v4":"192.0.2.1","network":[{"port":"p"}]}`, `openstack_networking_floatingip_v2.a {"port_id":"p","address":"2001:db8::1"}`},
		{`proxmox_virtual_environment_vm.a {"name":"n","network_interface_names":["lo","eth0","cni0"],"ipv4_addresses":[["127.0.0.1"],["192.0.2.1"],["203.0.113.1"]],` +
			`"ipv6_addresses":[["::1"],["2001:db8::1"],[]],"initialization":[{"ip_config":[{"ipv4":[{"address":"dhcp"}]}]}]}`},
		{`proxmox_vm_qemu.a {"name":"n","ipconfig0":"ip=192.0.2.1/24,gw=192.0.2.254","ipconfig1":"ip=dhcp,ip6=2001:db8::1/64"}`},
		{`terraform_data.a {"input":{"name":"n","address":["192.0.2.1","2001:db8::1"]}}`, `terraform_data.b {"input":"no machine"}`},
		{`vsphere_virtual_machine.a {"name":"n","default_ip_address":"192.0.2.1","guest_ip_addresses":["192.0.2.1","172.17.0.1","10.42.0.1","169.254.20.10","2001:db8::1"]}`},
		{`vsphere_virtual_machine.a {"name":"n","guest_ip_addresses":["fe80::1"],"clone":[{"customize":[{"network_interface":[{"ipv4_address":"192.0.2.1","ipv6_address":"2001:db8::1"}]}]}]}`},
		{`vsphere_virtual_machine.a {"name":"n","guest_ip_addresses":["192.0.2.1","2001:db8::1"],"clone":[{"customize":[{"network_interface":[{"ipv4_address":"192.0.2.9"}]}]}]}`},
		{`aws_spot_instance_request.a {"id":"sir-1","spot_instance_id":"i-1","tags":{"Name":"n"},"private_ip":"192.0.2.1"}`, `aws_eip.a {"instance":"i-1","public_ip":"2001:db8::1"}`},
		{`azurerm_virtual_machine.a {"name":"n","network_interface_ids":["/nic/a"]}`, `azurerm_public_ip.a {"id":"/ip/a","ip_address":"2001:db8::1"}`,
			`azurerm_network_interface.a {"id":"/nic/a","private_ip_addresses":["192.0.2.1"],"ip_configuration":[{"public_ip_address_id":"/ip/a"}]}`,
			`azurerm_network_interface.b {"id":"/nic/b","private_ip_addresses":["192.0.2.8"]}`},
		{`google_compute_instance_from_template.a {"name":"n","network_interface":[{"network_ip":"192.0.2.1","ipv6_access_config":[{"external_ipv6":"2001:db8::1"}]}]}`},
		{`harvester_virtualmachine.a {"name":"vm","hostname":"n","network_interface":[{"ip_address":"192.0.2.1"},{"ip_address":"2001:db8::1"}]}`},
		{`harvester_virtualmachine.a {"name":"n","network_interface":[{"ip_address":""}],"cloudinit":[{"network_data":` +
			`"network: {version: 2, ethernets: {eth0: {addresses: [192.0.2.1/24, '2001:db8::1/64'], gateway4: 192.0.2.254, nameservers: {addresses: [192.0.2.53]}}}}"}]}`},
		{`harvester_virtualmachine.a {"name":"n","cloudinit":[{"network_data":` +
			`"{version: 1, config: [{subnets: [{address: 192.0.2.1/24}, {address: '2001:db8::1'}]}, {type: nameserver, address: [192.0.2.53]}]}"}]}`},
		{`linode_instance.a {"id":"7","label":"n","private_ip":true,"ipv4":["192.0.2.1"],"ipv6":"2001:db8::1/128","shared_ipv4":["192.0.2.9"]}`},
		{`nutanix_virtual_machine.a {"name":"n","nic_list_status":[{"ip_endpoint_list":[{"ip":"192.0.2.1"},{"ip":"172.17.0.1"},{"ip":"2001:db8::1"}]}]}`},
		{`nutanix_virtual_machine.a {"name":"n","nic_list":[{"ip_endpoint_list":[{"ip":"192.0.2.1"},{"ip":"2001:db8::1"}]}]}`},
		{`nutanix_virtual_machine_v2.a {"name":"n","nics":[{"network_info":[{"ipv4_config":[{"ip_address":[{"value":"2001:db8::1"}]}]}],` +
			`"nic_network_info":[{"virtual_ethernet_nic_network_info":[{"ipv4_config":[{"ip_address":[{"value":"192.0.2.1"}]}]}]}]}]}`},
		{`oci_core_instance.a {"display_name":"n","public_ip":"192.0.2.1","private_ip":"2001:db8::1"}`},
		{`proxmox_lxc.a {"hostname":"n","network":[{"ip":"192.0.2.1/24","ip6":"manual","gw":"192.0.2.254"},{"ip":"dhcp","ip6":"2001:db8::1/64"}]}`},
		{`proxmox_lxc_guest.a {"name":"n","network":[{"ipv4_address":"192.0.2.1/24","ipv6_address":"2001:db8::1/64"}]}`},
		{`proxmox_virtual_environment_container.a {"initialization":[{"hostname":"n"}],"ipv4":{"eth0":"192.0.2.1","cni0":"203.0.113.1"},"ipv6":{"eth0":"2001:db8::1"}}`},
		{`proxmox_virtual_environment_container.a {"ipv4":{},"initialization":[{"hostname":"n","ip_config":[{"ipv4":[{"address":"192.0.2.1/24"}],"ipv6":[{"address":"2001:db8::1/64"}]}]}]}`},
		{`scaleway_baremetal_server.a {"name":"n","ips":[{"address":"192.0.2.1"},{"address":"2001:db8::1"}]}`},
		{`scaleway_instance_server.a {"id":"fr-par-1/u","name":"n","public_ips":[{"address":"192.0.2.1"}]}`, `scaleway_instance_private_nic.a {"server_id":"u","private_ips":[{"address":"2001:db8::1"}]}`},
		{`vultr_bare_metal_server.a {"label":"n","main_ip":"192.0.2.1","v6_main_ip":"2001:db8::1"}`},
		{`vultr_instance.a {"id":"u","label":"n","main_ip":"0.0.0.0","internal_ip":"192.0.2.1"}`, `vultr_instance_ipv4.a {"instance_id":"u","ip":"2001:db8::1"}`},
	} {
		found := Machines(stateOf(t, lines...).Instances, nil)
		require.Len(t, found, 1, lines[0])
		assert.Equal(t, "n", found[0].Name, lines[0])
		assert.Equal(t, want, strings.Join(found[0].Addresses, " "), lines[0])
	}
}

func TestARecordOrAPoolMemberIsNeverTakenForAMachine(t *testing.T) {
	for kind, may := range map[string]bool{
		"exoscale_compute_instance": true, "equinix_metal_device": true, "null_resource": true,
		"aws_route53_record": false, "ovh_domain_zone_record": false, "openstack_lb_member_v2": false, "bigip_ltm_pool_attachment": false,
	} {
		o, err := NewInstance(kind+".a", "", kind, Attributes{"ip": "192.0.2.7"})
		require.NoError(t, err)
		assert.Equal(t, may, len(PossibleMachines([]*Instance{o})) == 1, kind)
	}
}

func TestNamesThatSuggestData(t *testing.T) {
	node, err := address.Parse(`module.db_nodes["db1"].hcloud_server.vm`)
	require.NoError(t, err)
	for text, dataless := range map[string]bool{
		"terraform_data.webserver": true, "aws_volume_attachment.this": true, "null_resource.revolve": true,
		`module.db_nodes["db1"].aws_eip.this`: true, `aws_route53_record.node["db1"]`: true,
		"terraform_data.mainDB": false, "terraform_data.DBMain": false, "terraform_data.vol2": false, "null_resource.OSDISK": false,
		"module.Backups.terraform_data.this": false, `terraform_data.extra["etcd-disk"]`: false,
		"aws_ami_from_instance.this": false, "never_heard_of.this": false,
	} {
		assert.Equal(t, dataless, stateOf(t, text+" {}").Instances[0].holdsNoData(node), text)
	}
}

func TestRedactionKnowsASecretsOtherSpellings(t *testing.T) {
	s := Secrets{secret.Set{}}
	s.AddState(stateOf(t, `rancher2_cluster.a {"name":"staging","cluster_registration_token":[{"name":"default","token":"hush&1","node_command":"run hush two"}]}`))
	s.addMarked(map[string]any{"plain": "staging", "pem": []any{"hush-line-1\nhush-line-2"}}, map[string]any{"pem": []any{true}})
	got := s.Redact("staging default hush%261 aHVzaCYx run\n  hush two; hush-line-2 /v3/import/hush_c-1.yaml CATTLE_TOKEN=hush token-abcde:hush Bearer hush")
	assert.Equal(t, "staging default _ _ _; _ /v3/import/_.yaml CATTLE_TOKEN=_ _ Bearer _", strings.ReplaceAll(got, secret.Redacted, "_"))
}

func stateOf(t testing.TB, lines ...string) *State {
	st, err := Parse(tfstate.File(t, lines...))
	require.NoError(t, err)
	return st
}

func selectionOf(t testing.TB, st *State, cfg spec.Terraform) Selection {
	sc, err := ParseScope(cfg)
	require.NoError(t, err)
	return Select(sc, st)
}
