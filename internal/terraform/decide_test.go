package terraform

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/secret"
	"github.com/sundown/sundown/spec"
)

// stateOf makes a state of lines like: ADDRESS [DEPENDENCY...] {ATTRIBUTES}.
func stateOf(t testing.TB, lines ...string) *state {
	st := &state{byKey: map[key]*object{}}
	for _, line := range lines {
		head, body, _ := strings.Cut(line, "{")
		words, attrs := strings.Fields(head), attributes{}
		require.NoError(t, decode([]byte("{"+body), &attrs), line)
		o, err := newObject(words[0], "", "", attrs)
		require.NoError(t, err)
		o.kind, _, _ = strings.Cut(o.addr.Resource.Name, ".")
		o.dependencies = words[1:]
		st.objects, st.byKey[o.key] = append(st.objects, o), o
	}
	return st
}

func selectionOf(t testing.TB, st *state, cfg spec.Terraform) selection {
	sc, err := parseScope(cfg)
	require.NoError(t, err)
	return newSelection(sc, st)
}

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
		found := machines(stateOf(t, lines...).objects, nil)
		require.Len(t, found, 1, lines[0])
		assert.Equal(t, "n", found[0].Name, lines[0])
		assert.Equal(t, want, strings.Join(found[0].Addresses, " "), lines[0])
	}
}

func TestIdentityFollowsTheObjectAndNotItsCircumstances(t *testing.T) {
	for _, c := range []struct {
		kind, before, after string
		same                bool
	}{
		{"proxmox_vm_qemu", `"id":"pve1/qemu/100","name":"a"`, `"id":"pve2/qemu/100","name":"a","ssh_host":"192.0.2.1"`, true},
		{"proxmox_vm_qemu", `"id":"pve1/qemu/100","name":"a"`, `"id":"pve1/qemu/100","name":"b"`, false},
		{"google_compute_instance", `"id":"p/a","instance_id":"1"`, `"id":"p/a","instance_id":"2"`, false},
		{"libvirt_domain", `"id":3,"uuid":"u"`, `"id":4,"uuid":"u"`, true},
		{"aws_instance", `"id":"i-1","tags":{"Name":"a"}`, `"id":"i-1","tags":{"Name":"b"}`, true},
		{"rancher2_cluster_sync", `"id":"c-1","synced":true,"kube_config":"k"`, `"id":"c-1","synced":false`, true},
		{"rancher2_cluster_v2", `"id":"fleet/a","cluster_v1_id":"c-1"`, `"id":"fleet/a","cluster_v1_id":"c-2"`, false},
		{"kubernetes_secret", `"id":"ns/a","metadata":[{"uid":"1"}]`, `"id":"ns/a","metadata":[{"uid":"2"}]`, false},
	} {
		both := stateOf(t, c.kind+".a {"+c.before+"}", c.kind+".a {"+c.after+"}").objects
		assert.Equal(t, c.same, both[0].identity() == both[1].identity(), "%+v", c)
		assert.Equal(t, !c.same && both[0].isMachine(), fault.Is(new(module).checkRecord(both[0], both[1]), spec.CodeIdentityChanged), "%+v", c)
	}
}

func TestAllRefusesASecondClusterButNotAnImportOfTheFirst(t *testing.T) {
	rke := `rke_cluster.a {"ca_crt":"-----A-----\n"}`
	imported := func(pem string) string {
		return fmt.Sprintf(`rancher2_cluster.a {"ca_cert":%q}`, base64.StdEncoding.EncodeToString([]byte(pem)))
	}
	check := func(cfg spec.Terraform, lines ...string) error {
		return new(module).checkScope(selectionOf(t, stateOf(t, lines...), cfg))
	}
	all := spec.Terraform{All: true}
	require.NoError(t, check(all, rke, imported("-----A-----"), `rancher2_cluster_sync.a {}`))
	require.NoError(t, check(spec.Terraform{Targets: []string{"rke_cluster.a"}}, rke, imported("-----B-----")))
	assert.Contains(t, problemIn(t, check(all, rke, imported("-----B-----")), spec.CodeTerraformSecondCluster).Message, "rancher2_cluster.a, rke_cluster.a")
	assert.ErrorContains(t, check(all, `rancher2_cluster_v2.a {}`, `rancher2_cluster_v2.b {}`), "2 clusters")
}

// cloud is n workers that have joined master[0], with what usually surrounds them.
func cloud(t testing.TB, n int) *state {
	lines := []string{
		`hcloud_server.master[0] {"id":"900","ipv4_address":"198.51.100.1"}`,
		`rke_cluster.c[0] hcloud_server.master {"id":"the-cluster","nodes":[{"address":"198.51.100.1"}]}`,
		`helm_release.app rke_cluster.c {"id":"app","cluster":"the-cluster"}`,
	}
	for i := range n {
		lines = append(lines, strings.Split(strings.ReplaceAll(`subnet.s[#] {"id":"subnet-#-id"}
database.d[#] subnet.s {"id":"db#","subnets":["subnet-#-id","subnet-0-id"]}
hcloud_primary_ip.p[#] {"id":"port-#-id"}
block_volume.v[#] {"id":"volume-#-id"}
hcloud_server.w[#] hcloud_primary_ip.p block_volume.v subnet.s hcloud_server.master {"id":"6#","ipv4_address":"2001:db8::1#","uses":["port-#-id","volume-#-id","subnet-#-id"],"script":"join 198.51.100.1:6443"}
hcloud_volume_attachment.a[#] hcloud_server.w block_volume.v {"server_id":6#,"volume":"volume-#-id"}
hcloud_rdns.r[#] hcloud_server.w {"value":"[2001:db8::1#]:22","ttl":60}
null_resource.join[#] hcloud_server.w hcloud_server.master {"hosts":"2001:db8::1# 198.51.100.1"}`, "#", fmt.Sprint(i)), "\n")...)
	}
	return stateOf(t, lines...)
}

func TestAnInstanceBringsOnlyWhatIsProvablyItsOwn(t *testing.T) {
	st := cloud(t, 11)
	for _, c := range []struct{ targets, keep, want string }{
		{"hcloud_server.w[0]", "", "hcloud_primary_ip.p[0] hcloud_rdns.r[0] hcloud_server.w[0] hcloud_volume_attachment.a[0]"},
		{"hcloud_primary_ip.p[1]", "", "hcloud_primary_ip.p[1] hcloud_rdns.r[1] hcloud_server.w[1] hcloud_volume_attachment.a[1]"},
		{"hcloud_server.w[1]", "hcloud_rdns.r hcloud_primary_ip.p[1]", "hcloud_server.w[1] hcloud_volume_attachment.a[1]"},
		{"hcloud_primary_ip.p[1]", "hcloud_server.w", "hcloud_primary_ip.p[1]"},
		{"hcloud_server.master[0]", "", "hcloud_server.master[0]"},
		{"rke_cluster.c[0]", "", "rke_cluster.c[0]"},
		{"hcloud_rdns.r[1]", "hcloud_rdns.r", "hcloud_rdns.r[1]"},
		{"hcloud_rdns.r[1]", "hcloud_rdns.r[1]", ""},
	} {
		sel := selectionOf(t, st, spec.Terraform{Targets: strings.Fields(c.targets), Keep: strings.Fields(c.keep)})
		assert.Equal(t, c.want, strings.Join(addresses(sel.doomed()), " "), "%+v", c)
	}
}

func TestALongOverreachIsListedByResource(t *testing.T) {
	workers := lists.Filter(cloud(t, 20).objects, func(o *object) bool { return o.block == "hcloud_server.w" || o.block == "hcloud_rdns.r" })
	assert.Regexp(t, `: hcloud_server.w, hcloud_rdns.r$`, new(module).checkTrial(&trial{overreach: workers}))
}

func TestMoreChangesThanAnApprovalHoldsAreRefused(t *testing.T) {
	sel := selectionOf(t, cloud(t, maxChanges/8), spec.Terraform{All: true})
	_, err := new(module).try(t.Context(), sel, nil)
	assert.Contains(t, problemIn(t, err, spec.CodeTerraformTargets).Message, "5003")
}

func TestRedactionKnowsASecretsOtherSpellings(t *testing.T) {
	s := secrets{secret.Set{}}
	s.addState(stateOf(t, `rancher2_cluster.a {"name":"staging","cluster_registration_token":[{"name":"default","token":"hush&1","node_command":"run hush two"}]}`))
	s.addMarked(map[string]any{"plain": "staging", "pem": []any{"hush-line-1\nhush-line-2"}}, map[string]any{"pem": []any{true}})
	got := s.redact("staging default hush%261 aHVzaCYx run\n  hush two; hush-line-2 /v3/import/hush_c-1.yaml CATTLE_TOKEN=hush token-abcde:hush Bearer hush")
	assert.Equal(t, "staging default _ _ _; _ /v3/import/_.yaml CATTLE_TOKEN=_ _ Bearer _", strings.ReplaceAll(got, secret.Redacted, "_"))
}

func BenchmarkSelectOneNode(b *testing.B) {
	for _, nodes := range []int{50, 500} {
		st := cloud(b, nodes)
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			for b.Loop() {
				selectionOf(b, st, spec.Terraform{Targets: []string{"hcloud_primary_ip.p[1]"}}).spared()
			}
		})
	}
}

// largePlan has the facts of a destroy plan for 1,000 machines and four more resources for each.
func largePlan(t *testing.T, module string) facts.Terraform {
	var lines []string
	for i := range maxChanges / 5 {
		lines = append(lines, fmt.Sprintf(`%s.aws_instance.worker[%d] {"id":"i-%017[2]x","tags":{"Name":"staging-worker-%[2]d"},`+
			`"private_ip":"192.0.2.100","public_ip":"203.0.113.100","private_dns":"ip-192-0-2-100.eu-west-1.compute.internal"}`, module, i))
		for _, kind := range []string{"aws_network_interface", "aws_ebs_volume", "aws_volume_attachment", "aws_route53_record"} {
			lines = append(lines, fmt.Sprintf(`%s.%s.worker[%d] {"id":"%[3]d"}`, module, kind, i))
		}
	}
	st := stateOf(t, lines...)
	return facts.Terraform{Lineage: "lineage", Changes: new(trial).changes(st.objects), Machines: machines(st.objects, nil)}
}

func TestTheFactsOfTheLargestPlanAreSmallOrRefused(t *testing.T) {
	found, err := bounded(largePlan(t, "module.nodes"))
	require.NoError(t, err)
	require.Len(t, found.Changes, maxChanges)
	payload, err := json.Marshal(found)
	require.NoError(t, err)
	t.Log(len(payload), "bytes")
	assert.Less(t, len(payload), 1_000_000)

	found, err = bounded(largePlan(t, strings.Repeat("module.deeply_nested.", 10)+"module.nodes"))
	assert.Contains(t, problemIn(t, err, spec.CodeTerraformPlan).Message, "5000 changes")
	assert.Equal(t, facts.Terraform{Lineage: "lineage"}, found)
}

func BenchmarkSelectHalfTheNodes(b *testing.B) {
	for _, nodes := range []int{50, 500} {
		st := cloud(b, nodes)
		var cfg spec.Terraform
		for i := range nodes / 2 {
			cfg.Targets = append(cfg.Targets, fmt.Sprintf("hcloud_server.w[%d]", i))
		}
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			for b.Loop() {
				selectionOf(b, st, cfg).spared()
			}
		})
	}
}
