package state

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/spec"
)

func TestAMachineBringsItsHarmlessDependentsAndNoVolume(t *testing.T) {
	for want, lines := range map[string][]string{
		"aws_spot_instance_request.n[0] aws_volume_attachment.a[0]": {
			`aws_spot_instance_request.n[#] {"id":"sir-0000000#","spot_instance_id":"i-0000000#"}`, `aws_ebs_volume.v[#] {"id":"vol-0000000#"}`,
			`aws_volume_attachment.a[#] aws_spot_instance_request.n aws_ebs_volume.v {"instance_id":"i-0000000#","volume_id":"vol-0000000#"}`},
		"azurerm_network_interface.i[0] azurerm_virtual_machine.n[0]": {
			`azurerm_virtual_machine.n[#] azurerm_network_interface.i {"id":"/machines/n#","network_interface_ids":["/interfaces/i#"]}`,
			`azurerm_network_interface.i[#] {"id":"/interfaces/i#","private_ip_address":"192.0.2.1#"}`},
		"linode_firewall_device.f[0] linode_instance.n[0]": {
			`linode_instance.n[#] {"id":"7#"}`, `linode_firewall_device.f[#] linode_instance.n {"entity_id":"7#"}`,
			`linode_volume.v[#] linode_instance.n {"linode_id":"7#"}`},
		"oci_core_instance.n[0] oci_load_balancer_backend.b[0]": {
			`oci_core_instance.n[#] {"id":"ocid1.instance.n#","private_ip":"192.0.2.1#"}`,
			`oci_load_balancer_backend.b[#] oci_core_instance.n {"ip_address":"192.0.2.1#"}`, `oci_core_image.i[#] oci_core_instance.n {"instance_id":"ocid1.instance.n#"}`},
		"scaleway_instance_ip.p[0] scaleway_instance_server.n[0]": {
			`scaleway_instance_server.n[#] scaleway_instance_ip.p scaleway_instance_volume.v {"id":"fr-par-1/server-#","ip_id":"fr-par-1/ip-#","additional_volume_ids":["fr-par-1/v-#"]}`,
			`scaleway_instance_ip.p[#] {"id":"fr-par-1/ip-#"}`, `scaleway_instance_volume.v[#] {"id":"fr-par-1/v-#"}`},
		"vultr_dns_record.r[0] vultr_instance.n[0]": {
			`vultr_instance.n[#] {"id":"instance-#","main_ip":"192.0.2.1#"}`, `vultr_dns_record.r[#] vultr_instance.n {"data":"192.0.2.1#"}`,
			`vultr_block_storage.v[#] vultr_instance.n {"attached_to_instance":"instance-#"}`},
	} {
		text := strings.Join(lines, "\n")
		st := stateOf(t, strings.Split(strings.ReplaceAll(text, "#", "0")+"\n"+strings.ReplaceAll(text, "#", "1"), "\n")...)
		sel := selectionOf(t, st, spec.Terraform{Targets: []string{st.Instances[0].Address}})
		assert.Equal(t, want, strings.Join(Addresses(sel.ToDestroy()), " "))
	}
}

func TestAMachineWithNoAddressIsKnownByItsName(t *testing.T) {
	found := Machines(stateOf(t, `proxmox_cloned_vm.a {"id":101,"name":"n"}`).Instances, nil)
	if assert.Len(t, found, 1) {
		assert.Equal(t, "n", found[0].Name)
		assert.Empty(t, found[0].Addresses)
	}
}

func TestAnAddressIsFoundInEachPlaceWhereItsProviderKeepsIt(t *testing.T) {
	config := base64.StdEncoding.EncodeToString([]byte("version: 2\nethernets: {eth0: {addresses: [192.0.2.1/24], gateway4: 192.0.2.254}}\n"))
	for _, lines := range [][]string{
		{`proxmox_lxc_guest.a {"networks":[{"net0":[],"net15":[{"ipv4":[{"address":"192.0.2.1/24","gateway":"192.0.2.254"}]}]}]}`},
		{`harvester_virtualmachine.a {"cloudinit":[{"network_data":"","network_data_base64":"` + config + `"}]}`},
		{`linode_instance.a {"config":[{"interface":[{"ipam_address":"192.0.2.1/24"}]}]}`},
		{`linode_instance.a {"id":"70"}`, `linode_instance_config.a {"linode_id":70,"interface":[{"ipv4":[{"vpc":"192.0.2.1"}]}]}`,
			`linode_instance_config.other {"linode_id":71,"interface":[{"ipv4":[{"vpc":"192.0.2.2"}]}]}`},
	} {
		found := Machines(stateOf(t, lines...).Instances, nil)
		if assert.Len(t, found, 1, lines[0]) {
			assert.Equal(t, []string{"192.0.2.1"}, found[0].Addresses, lines[0])
		}
	}
}

func TestWhatCouldTakeUnseenMachinesAlong(t *testing.T) {
	for want, types := range map[bool]string{
		true: "digitalocean_kubernetes_cluster digitalocean_kubernetes_node_pool linode_lke_cluster exoscale_compute_instance aws_cloudformation_stack",
		false: "aws_eks_cluster aws_eks_addon aws_instance rke_cluster rancher2_cluster talos_machine_secrets talos_image_factory_schematic " +
			"helm_release digitalocean_record local_file tls_private_key terraform_data",
	} {
		for _, name := range strings.Fields(types) {
			assert.Equal(t, want, stateOf(t, name+".this {}").Instances[0].MayHaveMachines(), name)
		}
	}
}
