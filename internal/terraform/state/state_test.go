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
	} {
		found := Machines(stateOf(t, lines...).Instances, nil)
		require.Len(t, found, 1, lines[0])
		assert.Equal(t, "n", found[0].Name, lines[0])
		assert.Equal(t, want, strings.Join(found[0].Addresses, " "), lines[0])
	}
}

func TestARecordOrAPoolMemberIsNeverTakenForAMachine(t *testing.T) {
	for kind, may := range map[string]bool{
		"linode_instance": true, "equinix_metal_device": true, "null_resource": true,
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
