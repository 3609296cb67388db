package host

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// onNode decides for a host that was in a cluster.
func onNode(answer remote.Records, paths ...string) *decision {
	return inventoried(answer, append(paths, "/var/lib/kubelet")...).decide()
}

func ofKind(items []item, kind spec.ItemKind) []item {
	return lists.Filter(items, func(it item) bool { return it.Kind == kind })
}

func commands(items []item) []string {
	return lists.Map(items, func(it item) string { return it.removal[2:].String() })
}

func ipvsNode() remote.Records {
	return remote.Records{
		"ipvs": {"": "TCP  C6336401:01BB rr \nTCP  C000020B:7580 rr \nUDP  C000020B:7580 rr \nTCP  C000020B:0050 wlc \nFWM  00000001 rr \n" +
			"TCP  [2001:0db8:0000:0000:0000:0000:0000:0001]:01BB rr \n"},
		"node_ports": {"TCP": "create KUBE-NODE-PORT-TCP bitmap:port range 0-65535\nadd KUBE-NODE-PORT-TCP 30080\n"},
		"links":      {"ip": "5: kube-ipvs0: <BROADCAST,NOARP> mtu 1500\n"},
		"addresses": {"ip": "2: eth0    inet 192.0.2.11/24 scope global\n5: kube-ipvs0    inet 198.51.100.1/32 scope global\n" +
			"5: kube-ipvs0    inet6 2001:db8::1/128 scope global\n"},
		"sysctls":  {"": "/proc/sys/net/ipv4/vs/conntrack:1"},
		"writable": {"/proc/sys/net/ipv4/vs/conntrack": ""},
		"ipvsadm":  {"": ""},
	}
}

func TestOnlyKubeProxysIPVSServicesGo(t *testing.T) {
	v := onNode(ipvsNode())
	require.NoError(t, v.refusal)
	assert.Equal(t, []string{"TCP 198.51.100.1:443", "TCP 192.0.2.11:30080", "TCP [2001:db8::1]:443"}, namesOf(ofKind(v.remove, spec.ItemIPVS)))
	assert.Equal(t, []string{"UDP 192.0.2.11:30080", "TCP 192.0.2.11:80", "FWM 00000001", "net.ipv4.vs.conntrack=1"}, namesOf(v.keep))

	purged := ipvsNode()
	delete(purged, "links")
	assert.Contains(t, namesOf(onNode(purged).keep), "net.ipv4.vs.conntrack=1", "it is still reported once kube-proxy's link has gone")

	without := ipvsNode()
	delete(without, "ipvsadm")
	assert.ErrorContains(t, onNode(without).refusal, "no ipvsadm")
}

func TestASettingGoesBackToWhatTheHostBootsWith(t *testing.T) {
	const localnet, panicFile, forward = "/proc/sys/net/ipv4/conf/all/route_localnet", "/proc/sys/kernel/panic", "/proc/sys/net/ipv4/ip_forward"
	for name, c := range map[string]struct {
		lines      string
		set, stays []string
	}{
		"nothing is configured": {"", []string{"set_sysctl " + localnet + " 0"}, []string{"net.ipv4.ip_forward=1", "kernel.panic=10"}},
		"the host wants the same": {
			"/etc/sysctl.conf:net.ipv4.conf.*.route_localnet=1\n/etc/sysctl.d/10-a.conf:-net/ipv4/ip_forward = 1\r\n/etc/sysctl.conf:kernel.panic=10", nil, nil,
		},
		"Docker turns forwarding on whatever is configured": {
			"/etc/sysctl.conf:net.ipv4.ip_forward=0\n/etc/sysctl.conf:kernel.panic=10", []string{"set_sysctl " + localnet + " 0"}, []string{"net.ipv4.ip_forward=1"},
		},
		"the last name wins, and /etc hides a file of its name": {
			"/etc/sysctl.d/10-a.conf:kernel.panic=3\n/usr/lib/sysctl.d/50-b.conf:kernel.panic=5\n/usr/lib/sysctl.d/90-c.conf:kernel.panic=7\n" +
				"/etc/sysctl.conf:#net.ipv4.conf.all.route_localnet=1",
			[]string{"set_sysctl " + localnet + " 0", "set_sysctl " + panicFile + " 5"}, []string{"net.ipv4.ip_forward=1"},
		},
	} {
		v := onNode(remote.Records{
			"sysctls":      {"": localnet + ":1\n" + panicFile + ":10\n" + forward + ":1\n/proc/sys/vm/overcommit_memory:2"},
			"writable":     {localnet: "", panicFile: "", forward: ""},
			"sysctl_file":  {"/etc/sysctl.d/10-a.conf": "", "/usr/lib/sysctl.d/50-b.conf": "", "/usr/lib/sysctl.d/90-c.conf": "", "/etc/sysctl.d/90-c.conf": ""},
			"sysctl_lines": {"": c.lines},
		})
		assert.ElementsMatch(t, c.set, commands(ofKind(v.remove, spec.ItemSysctl)), name)
		assert.ElementsMatch(t, c.stays, namesOf(v.keep), name)
	}
}

func TestLoopbackIsClosedBeforeItsGuardGoes(t *testing.T) {
	const localnet = "/proc/sys/net/ipv4/conf/all/route_localnet"
	v := onNode(remote.Records{
		"sysctls": {"": localnet + ":1"}, "writable": {localnet: ""}, "rules": {"iptables": "*filter\n:KUBE-FIREWALL - [0:0]\nCOMMIT"},
	})
	kinds := lists.Map(v.remove, func(it item) spec.ItemKind { return it.Kind })
	assert.Equal(t, []spec.ItemKind{spec.ItemSysctl, spec.ItemFirewall}, kinds[:2])
}

func TestAPluginsRoutesGoOnlyWhereItRan(t *testing.T) {
	answer := func() remote.Records {
		return remote.Records{
			"routes": {"-4": "default via 192.0.2.1 dev eth0 proto bird\n198.51.100.0/26 via 192.0.2.12 dev eth0 proto bird\n" +
				"198.51.100.64/26 via 192.0.2.13 dev eth0 proto 17\nlocal 192.0.2.11 dev eth0 table local proto kernel scope host\n"},
			"addresses": {"ip": "4: tunl0    inet 198.51.100.129/32 scope global tunl0\n"},
		}
	}
	inNetwork := func(v *decision) []string {
		return commands(slices.Concat(ofKind(v.remove, spec.ItemRoute), ofKind(v.remove, spec.ItemAddress)))
	}
	assert.Empty(t, inNetwork(onNode(answer())))
	assert.Equal(t, []string{"ip -4 route delete 198.51.100.0/26 proto bird", "ip address delete 198.51.100.129/32 dev tunl0"}, inNetwork(onNode(answer(), "/var/lib/calico")))
	for key, record := range map[string]string{"other_bird": "", "connection": "198.51.100.7 50000 192.0.2.11 22"} {
		needed := answer()
		needed[key] = map[string]string{"": record}
		assert.Empty(t, ofKind(onNode(needed, "/var/lib/calico").remove, spec.ItemRoute), key)
	}
	router := answer()
	router["links"] = map[string]string{"ip": "3: kube-bridge: <UP> mtu 1500\n"}
	assert.Equal(t, []string{"ip -4 route delete 198.51.100.64/26 proto 17"}, inNetwork(onNode(router)))
}

func TestOnlyAnUnreadableTableWithTheClustersChainsIsRefused(t *testing.T) {
	for chain, refused := range map[string]bool{"KUBE-SERVICES": true, "filter_IN_public": false} {
		v := onNode(remote.Records{
			"backend": {"iptables-nft": "iptables"}, "rules": {"iptables": "# Table `nat' is incompatible, use 'nft' tool.\n"},
			"nft": {"nft": "table ip nat {\n\tchain " + chain + " {\n\t}\n}\n"},
		})
		assert.Equal(t, refused, v.refusal != nil, chain)
	}
}

func TestAVirtualAddressGoesFromLoopbackAndFromBesideASingleAddress(t *testing.T) {
	for _, link := range []string{"lo", "eth0"} {
		v := onNode(remote.Records{
			"text":      {"/etc/kubernetes/manifests/kube-vip.yaml": "env: [{name: vip_address, value: 192.0.2.100}]"},
			"addresses": {"ip": "1: lo inet 127.0.0.1/8\n2: eth0 inet 192.0.2.11/32\n3: " + link + " inet 192.0.2.100/32\n"},
		})
		assert.Equal(t, []string{"192.0.2.100/32 on " + link}, namesOf(ofKind(v.remove, spec.ItemAddress)))
	}
}

func TestAPurgeThatHasDeletedTheDistributionsOwnToolsCanFinish(t *testing.T) {
	f := inventoried(remote.Records{"unlisted": {"nft": "missing"}, "legacy_tables": {"iptables": "nat"}})
	require.Error(t, f.decide().refusal)
	f.pin.Layout.Distributions = []string{"K3s"}
	assert.NoError(t, f.decide().refusal)
}
