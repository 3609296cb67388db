package node

import "regexp"

// A plugin is one owner of things in a host's network. Its patterns match whole names.
type plugin struct {
	name  string
	links *regexp.Regexp
	// chains are wholly its own. Its rules in other chains jump to these, or have one of its comments.
	chains, comments *regexp.Regexp
	ipsets           *regexp.Regexp
	nftTables        *regexp.Regexp
	namespaces       *regexp.Regexp
	// protocols mark its routes, if one of its folders is there and no router of the host's own runs.
	protocols []string
	remove    []string
	keep      []keeper
	// sharedWith are signs of other software that uses it too. All of it then stays.
	sharedWith []string
}

const untilReboot = "Cilium's BPF programs stay until the host reboots"

// ipvsLink holds the addresses of kube-proxy's IPVS services.
const ipvsLink = "kube-ipvs0"

// router would be the owner of Calico's routes, if it ran outside a pod.
const router = "bird"

var kubeProxy = &plugin{
	name:      "Kubernetes", // kube-proxy, the kubelet and kube-router
	links:     whole(ipvsLink + `|kube-bridge|kube-dummy-if`),
	chains:    whole(`KUBE-.+`),
	comments:  whole(`(KUBE-ROUTER )?rule to explicitly ACCEPT traffic that comply to network policies`),
	ipsets:    whole(`(inet6:)?(KUBE-|kube-router-).+`),
	nftTables: whole(`kube-proxy`),
	remove:    []string{"/var/lib/kube-router"},
}

var plugins = []*plugin{
	kubeProxy,
	{
		name:       "CNI",
		chains:     whole(`CNI-.+`),
		namespaces: whole(`cni-[0-9a-f-]{36}`),
		remove:     []string{"/etc/cni", "/opt/cni", "/var/lib/cni"},
		sharedWith: []string{"/etc/cni/net.d/*podman*", "/etc/cni/net.d/nerdctl-*", "/var/lib/nerdctl", "/etc/nomad.d"},
	},
	{
		name:      "Flannel",
		links:     whole(`cni0|flannel(-v6)?\.\d+|flannel-wg(-v6)?`),
		chains:    whole(`FLANNEL-.+`),
		comments:  whole(`flanneld (masq|forward)`),
		nftTables: whole(`flannel-ipv[46]`),
		remove:    []string{"/run/flannel"},
	},
	{
		name:      "Calico",
		links:     whole(`cali[0-9a-f]{11}|vxlan(-v6)?\.calico|wireguard\.cali|wg-v6\.cali`),
		chains:    whole(`(cali|felix)-.+`),
		comments:  whole(`cali:[\w-]{16}`),
		ipsets:    whole(`cali[46].+|felix-.+`),
		nftTables: whole(`calico`),
		protocols: []string{"bird", "80"},
		remove:    []string{"/var/lib/calico", "/run/calico", "/var/log/calico"},
	},
	{
		name:     "Cilium",
		links:    whole(`cilium_\w+|lxc[0-9a-f]{12}|lxc_health`),
		chains:   whole(`(OLD_)?CILIUM_.+`),
		comments: whole(`cilium(-feeder)?: .+`),
		ipsets:   whole(`cilium_.+`),
		remove:   []string{"/run/cilium"},
		keep:     []keeper{{"/sys/fs/bpf/cilium", untilReboot}, {"/sys/fs/bpf/tc/globals/cilium_lxc", untilReboot}},
	},
	{
		name:   "Weave",
		links:  whole(`weave|vxlan-6784|vethwe.+`),
		chains: whole(`WEAVE(-.+)?`),
		ipsets: whole(`weaver?-.+`),
		remove: []string{"/var/lib/weave"},
	},
	{
		name:     "NodeLocal DNS",
		links:    whole(`nodelocaldns`),
		comments: whole(`NodeLocal DNS Cache: .+`),
	},
}

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) }

func matches(pattern *regexp.Regexp, name string) bool {
	return pattern != nil && pattern.MatchString(name)
}
