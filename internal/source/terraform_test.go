package source

import (
	"encoding/json"
	"fmt"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/samples"
)

func TestOneOfTwoClustersMustBeNamed(t *testing.T) {
	path := samples.Save(t, "two.tfstate", sample(t, "two.tfstate"))
	assert.Equal(t, "Terraform has 2 clusters: module.server.rke_cluster.this, rancher2_cluster_v2.apps", refusal(t, path))
	assert.Equal(t, "Terraform has no cluster rke_cluster.this", refusal(t, path+"#rke_cluster.this"))

	assert.Equal(t, []spec.Node{
		{Address: "10.0.0.10", Resources: []string{"module.pool[0].module.vm.aws_instance.this"}},
		{Address: "192.0.2.21", Resources: []string{"module.pool[1].module.vm.aws_instance.this"}},
	}, nodesOf(t, path+"#rancher2_cluster_v2.apps"))

	nodes := nodesOf(t, path+"#module.server.rke_cluster.this")
	require.Len(t, nodes, 1)
	assert.Equal(t, "SECRET-KEY", secretAt(t, nodes[0].SSH.KeyFile))
	assert.Equal(t, "SECRET-JUMP", secretAt(t, nodes[0].SSH.Bastion.KeyFile))
	found, err := json.Marshal(nodes)
	require.NoError(t, err)
	assert.NotContains(t, string(found), "SECRET")
}

func TestAStateGivesTheBestListThatItHas(t *testing.T) {
	const vm = `hcloud_server.vm {"id": "1", "ipv4_address": "192.0.2.9"}`
	for want, entries := range map[string][]string{
		"192.0.2.1": {vm, `rke_cluster.a {"nodes": [], "cluster_yaml": "nodes: [{address: 192.0.2.1}]"}`},
		"192.0.2.2": {vm, `rancher2_cluster.a {"id": "c-1"}`,
			`rancher2_cluster_sync.a {"cluster_id": "c-1", "nodes": [{"name": "n", "ip_address": "192.0.2.2", "external_ip_address": ""}]}`},
		"192.0.2.3": {`rancher2_cluster.imported {"id": "c-1", "ca_cert": "UEVNLQ=="}`, `rke_cluster.a {"ca_crt": "PEM-", "nodes": [{"address": "192.0.2.3"}]}`},
		"192.0.2.9": {vm},
	} {
		nodes := nodesOf(t, samples.Save(t, "terraform.tfstate", samples.State(entries...)))
		require.Len(t, nodes, 1, want)
		assert.Equal(t, want, nodes[0].Address)
	}
	assert.Contains(t, refusal(t, samples.Save(t, "a.tfstate", samples.State(vm, `rancher2_cluster.a {"id": "c-1"}`))), "names no node")
	assert.Equal(t, "vsphere_virtual_machine.off: the address is missing", refusal(t, samples.Save(t, "a.tfstate", samples.State(`vsphere_virtual_machine.off {"id": "1"}`))))
}

func TestAPlanSetsApartTheNodesThatAreNotKnownYet(t *testing.T) {
	for _, c := range []struct {
		after, unknown   string
		known, unchecked int
	}{
		{`{"nodes": [{"address": "192.0.2.1"}, {}]}`, `{"nodes": [{"ssh_key": true}, {"address": true}]}`, 1, 1},
		{`{"nodes": [{"address": "192.0.2.1"}], "bastion_host": [{}]}`, `{"bastion_host": [{"address": true}]}`, 0, 1},
		{`{}`, `{"nodes": true}`, 0, 1},
		{`{"nodes": []}`, `{"cluster_yaml": true}`, 0, 1},
		{`{"cluster_yaml": "nodes: [{address: 192.0.2.1}]"}`, `{"nodes": true}`, 0, 1},
		{`{"cluster_yaml": "nodes: [{address: 192.0.2.1}]", "rke_cluster_yaml": "nodes: [{address: a}, {address: b}]"}`, `{}`, 1, 0},
		{`null`, `false`, 0, 0},
	} {
		var p tfjson.Plan
		require.NoError(t, json.Unmarshal(fmt.Appendf(nil, `{"format_version": "1.2", "resource_changes": [
			{"address": "rke_cluster.a", "mode": "managed", "type": "rke_cluster", "change": {"after": %s, "after_unknown": %s}}]}`, c.after, c.unknown), &p))
		nodes, unchecked, err := reader.Planned(&p, facts.Origin{Path: "/infra"})
		require.NoError(t, err)
		assert.Len(t, nodes, c.known, c.after)
		assert.Len(t, unchecked, c.unchecked, c.after)
	}
}

// BenchmarkState shows that MB/s, and bytes allocated per byte read, stay level as a state grows.
func BenchmarkState(b *testing.B) {
	for _, megabytes := range []int{5, 50} {
		entries := []string{`rancher2_cluster.a {"id": "c-1"}`}
		for i := range megabytes * 1000 {
			entry := fmt.Sprintf(`aws_instance.other%d {"id": "i-%[1]d", "private_ip": "192.0.2.1", "user_data": "%0820d"}`, i, 0)
			if i < 200 {
				entry = fmt.Sprintf(`aws_instance.node%d rancher2_cluster.a {"id": "i-%[1]d", "private_ip": "198.51.100.%[1]d"}`, i)
			}
			entries = append(entries, entry)
		}
		state := samples.State(entries...)
		origin := facts.Origin{Path: samples.Save(b, "terraform.tfstate", state)}
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			b.SetBytes(int64(len(state)))
			b.ReportAllocs()
			for b.Loop() {
				found, err := reader.Nodes(b.Context(), origin)
				require.NoError(b, err)
				require.Len(b, found.Nodes, 200)
			}
		})
	}
}
