package distro

import "regexp"

// A Sysctl is a kernel setting that a node changes while it runs.
type Sysctl struct {
	Key string
	// Values are those that the cluster sets.
	Values *regexp.Regexp
	// Default is the kernel's. It is left out where other software sets the same value, or kernels differ. WhyKept then says so.
	Default, WhyKept string
	// Shared is set if other software turns it on when it starts, whatever the host's configuration says. It is always kept.
	Shared bool
	// ForIPVS is set if only kube-proxy's IPVS mode changes it.
	ForIPVS bool
}

const setByKubelet = "the kubelet sets this, and the value before that is unknown; a reboot resets it"

// Sysctls are those of kube-proxy, the kubelet and the CNI's plugins.
var Sysctls = []Sysctl{
	// With this on, only a rule of the cluster's keeps the host's neighbours away from its loopback services.
	{Key: "net.ipv4.conf.all.route_localnet", Values: exactly("1"), Default: "0"},
	{Key: "net.netfilter.nf_conntrack_tcp_timeout_established", Values: exactly("86400"), Default: "432000"},
	{Key: "net.netfilter.nf_conntrack_tcp_timeout_close_wait", Values: exactly("3600"), Default: "60"},
	{Key: "net.ipv4.vs.conntrack", Values: exactly("1"), Default: "0", ForIPVS: true},
	{Key: "net.ipv4.vs.conn_reuse_mode", Values: exactly("0"), Default: "1", ForIPVS: true},
	{Key: "net.ipv4.vs.expire_nodest_conn", Values: exactly("1"), Default: "0", ForIPVS: true},
	{Key: "net.ipv4.vs.expire_quiescent_template", Values: exactly("1"), Default: "0", ForIPVS: true},
	{Key: "net.ipv4.conf.all.arp_ignore", Values: exactly("1"), Default: "0", ForIPVS: true},
	{Key: "net.ipv4.conf.all.arp_announce", Values: exactly("2"), Default: "0", ForIPVS: true},

	{Key: "net.ipv4.ip_forward", Values: exactly("1"), Shared: true, WhyKept: "Docker, a VPN or the next cluster may need it"},
	{Key: "net.ipv6.conf.all.forwarding", Values: exactly("1"), Shared: true, WhyKept: "Docker, a VPN or the next cluster may need it"},
	// kube-proxy allows 32768 connections for each core, and at least 131072.
	{
		Key: "net.netfilter.nf_conntrack_max", Values: exactly("131072|196608|262144|393216|524288|786432|1048576|1572864|2097152|3145728|4194304"),
		WhyKept: "kube-proxy may have set it; a reboot resets it",
	},
	{Key: "vm.overcommit_memory", Values: exactly("1"), WhyKept: setByKubelet},
	{Key: "kernel.panic", Values: exactly("10"), WhyKept: setByKubelet},
	{Key: "kernel.panic_on_oops", Values: exactly("1"), WhyKept: setByKubelet},
}
