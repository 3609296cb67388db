package distro

import "regexp"

// A Plugin is a component that adds links, rules and the like to a host's network. Its patterns match whole names.
type Plugin struct {
	Name  string
	Links *regexp.Regexp
	// Chains are wholly its own. Its rules in other chains jump to these, or have one of its comments.
	Chains, Comments *regexp.Regexp
	IPSets           *regexp.Regexp
	NFTTables        *regexp.Regexp
	Namespaces       *regexp.Regexp
	// Protocols mark its routes, and RouteTables are wholly its own. Both count only if one of its folders or links is there.
	Protocols, RouteTables []string
	Remove                 []string
	keep                   []KeptPath
	// SharedWith are paths of other software that uses the plugin too. If one exists, all of the plugin is kept.
	SharedWith []string
}

// UntilReboot is the reason for leaving Cilium's BPF files.
const UntilReboot = "Cilium's BPF programs stay until the host reboots"

// ImageStore is the reason for leaving the folder of a runtime that is the host's own.
const ImageStore = "the host's container runtime, with the images that the cluster pulled"

// FlannelSubnetFile names the cluster's pod network.
const FlannelSubnetFile = "/run/flannel/subnet.env"

// IPVSLink holds the addresses of kube-proxy's IPVS services.
const IPVSLink = "kube-ipvs0"

// KubeProxy stands for all that Kubernetes itself puts into the network.
var KubeProxy = &Plugin{
	Name:      "Kubernetes", // kube-proxy, the kubelet, and kube-router's firewall
	Links:     exactly(IPVSLink),
	Chains:    exactly(`KUBE-.+`),
	Comments:  exactly(`(KUBE-ROUTER )?rule to explicitly ACCEPT traffic that comply to network policies`),
	IPSets:    exactly(`(inet6:)?(KUBE-|kube-router-).+`),
	NFTTables: exactly(`kube-proxy`),
}

// Flannel is also the network of Canal and K3s.
var Flannel = &Plugin{
	Name:      "Flannel",
	Links:     exactly(`cni0|flannel(-v6)?\.\d+|flannel-wg(-v6)?`),
	Chains:    exactly(`FLANNEL-.+`),
	Comments:  exactly(`flanneld (masq|forward)`),
	NFTTables: exactly(`flannel-ipv[46]`),
	Remove:    []string{"/run/flannel"},
}

// Calico is also the policy of Canal.
var Calico = &Plugin{
	Name:      "Calico",
	Links:     exactly(`cali[0-9a-f]{11}|vxlan(-v6)?\.calico|wireguard\.cali|wg-v6\.cali`),
	Chains:    exactly(`(cali|felix)-.+`),
	Comments:  exactly(`cali:[\w-]{16}`),
	IPSets:    exactly(`cali[46].+|felix-.+`),
	NFTTables: exactly(`calico`),
	Protocols: []string{"bird", "80"},
	Remove:    []string{"/var/lib/calico", "/run/calico", "/var/log/calico"},
}

// Plugins are all that a purge knows.
var Plugins = []*Plugin{
	KubeProxy,
	{
		Name:       "CNI",
		Chains:     exactly(`CNI-.+`),
		Namespaces: exactly(`cni-[0-9a-f-]{36}`),
		Remove:     []string{"/etc/cni", "/opt/cni", "/var/lib/cni"},
		SharedWith: []string{"/etc/cni/net.d/*podman*", "/etc/cni/net.d/nerdctl-*", "/var/lib/nerdctl", "/etc/nomad.d"},
	},
	Flannel,
	Calico,
	{
		Name:        "Cilium",
		Links:       exactly(`cilium_\w+|lxc[0-9a-f]{12}|lxc_health`),
		Chains:      exactly(`(OLD_)?CILIUM_.+`),
		Comments:    exactly(`cilium(-feeder)?: .+`),
		IPSets:      exactly(`cilium_.+`),
		RouteTables: []string{"2004", "2005"},
		Remove:      []string{"/run/cilium"},
		keep:        []KeptPath{{"/sys/fs/bpf/cilium", UntilReboot}, {"/sys/fs/bpf/tc/globals/cilium_lxc", UntilReboot}},
	},
	{
		Name:        "kube-router",
		Links:       exactly(`kube-bridge|kube-dummy-if|kube-tunnel-if|tun-([0-9a-f]{11}|\d{7,11})`),
		Protocols:   []string{"17", "mrouted"},
		RouteTables: []string{"77", "kube-router", "78", "kube-router-dsr", "79", "external_ip"},
		Remove:      []string{"/var/lib/kube-router"},
	},
	{Name: "k0s's load balancer", Links: exactly(`dummyvip0`)},
	{
		Name:   "Weave",
		Links:  exactly(`weave|vxlan-6784|vethwe.+`),
		Chains: exactly(`WEAVE(-.+)?`),
		IPSets: exactly(`weaver?-.+`),
		Remove: []string{"/var/lib/weave"},
	},
	{
		Name:     "NodeLocal DNS",
		Links:    exactly(`nodelocaldns`),
		Comments: exactly(`NodeLocal DNS Cache: .+`),
	},
}

func exactly(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) }
