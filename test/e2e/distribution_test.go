package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

func purgeAs(user string, l *lab.Lab, h *lab.Host, flags ...string) []string {
	return append(purgeArgs(l, nil, flags...), user+"@"+h.Address)
}

// hostsOwn is what a host has before it becomes a node, with names and comments that come close to a cluster's.
const hostsOwn = `ip netns add vpn; ip link add lxcbr0 type bridge; ipset create blocklist hash:ip; nft add table ip office
iptables -t nat -A POSTROUTING -s 203.0.113.0/24 -j MASQUERADE
iptables -A INPUT -i lo -j ACCEPT
iptables -A INPUT -p tcp --dport 22 -m comment --comment "kubernetes admins -j KUBE-FIREWALL" -j ACCEPT
iptables -P INPUT DROP`

func TestAPurgedHostDiffersFromANewOneByWhatIsReportedAsKept(t *testing.T) {
	for d, want := range map[lab.Distribution][]string{
		lab.RKE2:    {"/var/lib/rancher/rke2/server/db/snapshots", "/var/lib/rancher/rke2/server/token"},
		lab.K3s:     {"/data/k3s/server/db/snapshots", "/data/k3s/server/token", "/data/k3s/storage"},
		lab.Kubeadm: {"/usr/bin/kubelet"},
	} {
		t.Run(string(d), func(t *testing.T) {
			l, hosts, sh := newHosts(t, 1)
			h, options := hosts[0], lab.InstallOptions{}
			if d == lab.K3s {
				options.DataDir, options.BinDir = "/data/k3s", "/opt/bin"
			}
			h.SwapDockerForContainerd()
			h.StartInContainerd(lab.HostContainerd, "builds", "runner")
			h.Run(hostsOwn)
			before := h.Record()
			h.Install(d, options)

			purge := purgeAs("admin", l, h, "--scope", "host")
			planned := sh.Run(append(purge, "--dry-run")...).Exits(0).Report().Nodes[0]
			assert.Contains(t, planned.Removed, spec.Item{Kind: spec.ItemLink, Name: "cni0"})
			assert.Contains(t, planned.Removed, spec.Item{Kind: spec.ItemMount, Name: "/var/lib/kubelet/pods/web/volumes/token"})
			logins := h.Logins()
			done := sh.Run(append(purge, "--yes")...).Exits(0).Report().Nodes[0]
			assert.Equal(t, logins+3, h.Logins(), "new logins confirm the firewall, and prove that the host can still be reached")
			assert.Equal(t, planned.Kept, done.Kept)
			assert.Subset(t, done.Removed, planned.Removed)

			after := h.Record()
			assert.Subset(t, after, before)
			added := slices.DeleteFunc(after, func(line string) bool { return slices.Contains(before, line) })
			var kept []string
			for _, item := range done.Kept {
				// The host's own containerd watches that folder, and its kernel settings are the machine's.
				if item.Name != "builds/runner" && item.Name != "/etc/cni/net.d" && item.Kind != spec.ItemSysctl {
					kept = append(kept, item.Name)
					assert.Positive(t, item.Bytes, item.Name)
				}
			}
			require.Equal(t, want, kept)
			assert.Empty(t, h.Run("ls -A /etc/cni/net.d"))
			kept = append(kept, "/etc/cni/net.d")
			for _, line := range added {
				path := strings.TrimPrefix(line, "path ") + "/"
				assert.True(t, slices.ContainsFunc(kept, func(k string) bool {
					return strings.HasPrefix(path, k+"/") || strings.HasPrefix(k, path)
				}), "left, and not reported: %s", line)
			}
			h.Run("ls " + strings.Join(kept, " ") + "; test ! -e /vendor-script-ran")
		})
	}
}

func TestAnRKE2NodeDoesNotRegisterAgain(t *testing.T) {
	l, hosts, sh := newHosts(t, 1)
	h, cluster := hosts[0], l.Kubernetes(nil, lab.KubernetesOptions{})
	h.SwapDockerForContainerd()
	h.StartInContainerd(lab.HostContainerd, "builds", "runner")
	processes := func() []string {
		return lists.Filter(h.Record(), func(line string) bool { return strings.HasPrefix(line, "process ") })
	}
	bystanders := processes()
	h.Install(lab.RKE2, lab.InstallOptions{CA: cluster.CA, OnStart: fmt.Sprintf(
		`curl -sk -H 'Authorization: Bearer %s' -H 'Content-Type: application/json' -d '{"metadata":{"name":"node1"}}' %s/api/v1/nodes`,
		cluster.Config.BearerToken, cluster.Config.Host)})
	nodes := cluster.Client.CoreV1().Nodes()
	registered := func() bool {
		list, err := nodes.List(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		return len(list.Items) > 0
	}
	operator.Eventually(t, "the Node", registered)

	assert.Equal(t, []string{h.Address + " root-required"}, sh.Run(purgeAs("nodocker", l, h, "--yes")...).Exits(3).Problems())
	done := sh.Run(purgeAs("admin", l, h, "--yes")...).Exits(0).Report().Nodes[0]
	assert.Equal(t, "disable rancher-system-agent.service\nstop rancher-system-agent.service\ndisable rke2-server.service\nstop rke2-server.service",
		h.Run("cat /run/systemctl.log"))
	assert.Equal(t, &spec.Origin{
		Distributions: []string{"Rancher's system agent", "RKE2", "Kubernetes"},
		CAs:           facts.ParseCAs([]byte(cluster.CA.PEM)), Server: "192.0.2.10:9345",
	}, done.Origin)

	// Scope containers leaves the rest, and says so.
	assert.Contains(t, done.Kept, spec.Item{Kind: spec.ItemLink, Name: "cni0", Reason: "only scope host removes it"})
	h.Run("ip link show cni0; test -e /var/lib/rancher/rke2/agent/server-ca.crt")

	require.NoError(t, nodes.Delete(t.Context(), "node1", metav1.DeleteOptions{}))
	h.Run("systemctl boot")
	assert.Equal(t, bystanders, processes())
	assert.Empty(t, sh.Run(purgeAs("admin", l, h, "--yes")...).Exits(0).Report().Phases)
	assert.False(t, registered())

	// With only files left, there is still work for scope host.
	audit := sh.Run(slices.DeleteFunc(purgeAs("admin", l, h, "--scope", "host", "--dry-run", "--verbose"), func(a string) bool { return a == "--json" })...).Exits(0)
	assert.Contains(t, audit.Stdout+audit.Stderr, "/var/lib/rancher/rke2/agent")
}

func TestHostsOfAnotherClusterOrOfRancherAreRefusedOnAnyDistribution(t *testing.T) {
	l, hosts, sh := newHosts(t, 2)
	hosts[0].InstallRKE(lab.RKE{})
	h := hosts[1]
	h.SwapDockerForContainerd()
	h.Install(lab.K3s, lab.InstallOptions{CA: l.NewCA()})
	before := h.Record()

	purge := purgeAs("admin", l, h, "--scope", "host", "--yes")
	assert.Contains(t, sh.Run(append(purge, "admin@"+hosts[0].Address)...).Exits(3).Problems()[0], "mixed-clusters")
	h.Run("mkdir /var/lib/rancher/management-state")
	assert.Equal(t, []string{h.Address + " rancher-server"}, sh.Run(purge...).Exits(3).Problems())
	assert.Subset(t, h.Record(), before)
}
