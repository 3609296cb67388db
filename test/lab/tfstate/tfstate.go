// Package tfstate writes Terraform states for tests that need no Terraform.
package tfstate

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/lists"
)

// File makes a state of lines like: ADDRESS [DEPENDENCY...] {ATTRIBUTES}.
func File(t testing.TB, lines ...string) []byte {
	var resources []string
	for _, line := range lines {
		head, attributes, _ := strings.Cut(line, "{")
		words := strings.Fields(head)
		a, err := address.Parse(words[0])
		require.NoError(t, err)
		kind, name, _ := strings.Cut(a.Resource.Name, ".")
		resources = append(resources, fmt.Sprintf(
			`{"module": %q, "mode": "managed", "type": %q, "name": %q, "instances": [{"index_key": %s, "dependencies": [%s], "attributes": {%s}]}`,
			address.Address{Modules: a.Modules}, kind, name, cmp.Or(a.Resource.Key, "null"), strings.Join(lists.Map(words[1:], address.Quote), ", "), attributes))
	}
	return fmt.Appendf(nil, `{"version": 4, "serial": 2, "lineage": "l", "resources": [%s]}`, strings.Join(resources, ", "))
}

// Cloud has the lines for n workers that have joined master[0], with what usually surrounds them.
func Cloud(n int) []string {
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
	return lines
}
