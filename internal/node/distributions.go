package node

import "slices"

// A distribution is one way of putting Kubernetes on a host, and all that it leaves there.
//
// A path may begin with the variable of one of its options, and end in a pattern.
type distribution struct {
	name string
	// signs show that it is there. They are removed late, so that a purge that was cut off can be finished.
	signs []string
	// hints are what any account can see of it. They make a scan ask for root.
	hints []string
	// units run it. One that is only a pattern's match must also start its program.
	units    []string
	unitRank rank
	// ownsUnits is set if its installer writes them, under a name that the user can choose.
	ownsUnits bool
	programs  []string
	// configs hold its options, as YAML, flags or variables. They are removed last.
	configs []string
	options []option
	cas     []string
	// api is where a node that is no server reaches the API server, if not at apiAddress.
	api string
	// tools are the folders of the programs that it brings along.
	tools []string
	// runtime is its own containerd, which stays while it holds other people's containers.
	runtime []string

	remove []string
	// aliases are removed if they are symlinks to one of its programs.
	aliases []string
	// shells are removed once they are empty.
	shells []string
	keep   []keeper
}

// An option moves one of a distribution's folders, or its containerd's socket.
type option struct {
	variable string
	names    []string
	defaults []string
}

type keeper struct{ path, reason string }

const (
	dataVariable   = "$DATA"
	prefixVariable = "$PREFIX"
	socketVariable = "$SOCKET"

	// embeddedSocket is that of the containerd inside K3s, and inside RKE2 too.
	embeddedSocket = "/run/k3s/containerd/containerd.sock"

	fromPackage = "a package installed it"
)

var kubeletRoot = option{variable: "$KUBELET", names: []string{"root-dir"}}

// kubeletFiles are named one by one, since a folder that was chosen by hand may hold other things too.
var kubeletFiles = []string{
	"$KUBELET/pods", "$KUBELET/plugins", "$KUBELET/plugins_registry", "$KUBELET/device-plugins", "$KUBELET/pod-resources",
	"$KUBELET/pki", "$KUBELET/*_state",
}

var distributions = []*distribution{agent, rke1, rke2, k3s, kubeadm, anyKubernetes}

var agent = &distribution{
	name:     "Rancher's system agent",
	signs:    []string{"/etc/systemd/system/rancher-system-agent.service", "/etc/rancher/agent", "/var/lib/rancher/agent"},
	hints:    []string{"/etc/systemd/system/rancher-system-agent.service", "/etc/rancher/agent", "/var/lib/rancher/agent"},
	units:    []string{"rancher-system-agent.service"},
	unitRank: rankSystemAgent,
	programs: []string{"rancher-system-"}, // the kernel keeps 15 characters
	remove: []string{
		"/etc/systemd/system/rancher-system-agent.service", "/etc/systemd/system/rancher-system-agent.env",
		"/usr/local/bin/rancher-system-agent", "/usr/local/bin/rancher-system-agent-uninstall.sh", "/opt/rancher-system-agent",
		"/etc/rancher/agent", "/var/lib/rancher/agent", "/var/lib/rancher/capr",
	},
}

var rke1 = &distribution{
	name:    "RKE1",
	signs:   []string{"$PREFIX/etc/kubernetes/ssl"},
	options: []option{{variable: prefixVariable, defaults: []string{"/", "/opt/rke", "/mnt/sda1/rke"}}},
	cas:     []string{"$PREFIX" + rkeCA},
	remove: []string{
		"$PREFIX/etc/kubernetes", "$PREFIX/var/lib/etcd", "$PREFIX/var/lib/kubelet", "$PREFIX/var/lib/cri-dockerd",
		"/var/lib/rancher/rke/log", "/opt/rke/etcd-snapshots-restore", "/opt/rke/var/lib/cni", "/mnt/sda1/rke/var/lib/cni",
	},
	shells: []string{"/var/lib/rancher/rke", "/opt/rke/var/lib", "/opt/rke/var", "/opt/rke/etc", "/opt/rke"},
	keep: []keeper{
		{"/opt/rke/etcd-snapshots", "etcd snapshots"},
		{"$PREFIX/var/log/kube-audit", "the API server's audit log"},
	},
}

var rke2 = rancherDistribution("rke2", distribution{
	name:     "RKE2",
	units:    []string{"rke2-server.service", "rke2-agent.service"},
	programs: []string{"rke2", "kubelet"},
	options:  []option{{dataVariable, []string{"data-dir", "RKE2_DATA_DIR"}, []string{"/var/lib/rancher/rke2"}}},
	configs: []string{
		"/etc/default/rke2-*", "/etc/sysconfig/rke2-*", "/usr/local/lib/systemd/system/rke2-*",
		"/etc/systemd/system/rke2-server.service.d/*.conf", "/etc/systemd/system/rke2-agent.service.d/*.conf",
	},
	tools: []string{"$DATA/bin"},
	remove: []string{
		"$DATA/bin", "/usr/local/share/rke2", "/opt/rke2/bin/rke2*", "/opt/rke2/share/rke2", "/opt/rke2/lib/systemd/system/rke2-*",
		"/etc/systemd/system/rke2-server.*", "/etc/systemd/system/rke2-agent.*",
		"/usr/local/lib/systemd/system/rke2-server.*", "/usr/local/lib/systemd/system/rke2-agent.*",
	},
	shells: []string{"/opt/rke2", "/opt/rke2/bin", "/opt/rke2/share", "/opt/rke2/lib", "/opt/rke2/lib/systemd", "/opt/rke2/lib/systemd/system"},
	keep:   []keeper{{"/usr/bin/rke2", fromPackage}},
})

var k3s = rancherDistribution("k3s", distribution{
	name:      "K3s",
	signs:     []string{"/etc/systemd/system/k3s.service", "/etc/systemd/system/k3s-agent.service"},
	hints:     []string{"/etc/systemd/system/k3s.service", "/etc/systemd/system/k3s-agent.service"},
	units:     []string{"k3s.service", "k3s-agent.service", "k3s-*.service"},
	ownsUnits: true,
	programs:  []string{"k3s", "k3s-server", "k3s-agent"},
	configs:   []string{"/etc/systemd/system/k3s.service.d/*.conf", "/etc/systemd/system/k3s-agent.service.d/*.conf"},
	options: []option{
		{dataVariable, []string{"data-dir", "K3S_DATA_DIR"}, []string{"/var/lib/rancher/k3s"}},
		{variable: "$VOLUMES", names: []string{"default-local-storage-path"}},
	},
	api:     "127.0.0.1:6444",
	tools:   []string{"$DATA/data/current/bin", "$DATA/data/current/bin/aux"},
	remove:  []string{"/usr/local/bin/k3s-agent-uninstall.sh"},
	aliases: []string{"/usr/local/bin/kubectl", "/usr/local/bin/crictl", "/usr/local/bin/ctr"},
	keep:    []keeper{{"$DATA/storage", "local volumes"}, {"$VOLUMES", "local volumes"}},
})

// rancherDistribution adds what RKE2 has from K3s.
func rancherDistribution(program string, d distribution) *distribution {
	etc, bin := "/etc/rancher/"+program, "/usr/local/bin/"+program
	d.unitRank = rankUnits
	d.signs = append(d.signs, etc, "$DATA/agent", "$DATA/data", "$DATA/server/tls")
	d.hints = append(d.hints, etc, "/var/lib/rancher/"+program)
	d.configs = append(d.configs, etc+"/config.yaml", etc+"/config.yaml.d/*.yaml", etc+"/config.yaml.d/*.yml",
		"/etc/systemd/system/"+program+"*.service", "/etc/systemd/system/"+program+"*.env")
	d.options = append(d.options, kubeletRoot,
		option{variable: "$SNAPSHOTS", names: []string{"etcd-snapshot-dir"}},
		option{socketVariable, []string{"container-runtime-endpoint"}, []string{embeddedSocket}})
	d.cas = []string{"$DATA/agent/server-ca.crt", "$DATA/server/tls/server-ca.crt"}
	d.runtime = []string{"/run/k3s", "$DATA/agent/containerd", "$DATA/data"}
	d.remove = slices.Concat(d.remove, kubeletFiles, []string{
		"$DATA/agent", "$DATA/data", "$DATA/server", "/run/k3s", etc, "/etc/rancher/node",
		bin, bin + "-killall.sh", bin + "-uninstall.sh",
	})
	d.shells = append(d.shells, "$DATA/server/db", "$DATA/server", "$DATA", "$KUBELET")
	d.keep = append(d.keep,
		keeper{"$DATA/server/db/snapshots", "etcd snapshots"},
		keeper{"$SNAPSHOTS", "etcd snapshots"},
		keeper{"$DATA/server/token", "no snapshot can be restored without it"},
		keeper{"$DATA/server/db/state.db*", "the SQLite datastore"},
		keeper{"$DATA/server/logs", "the API server's audit log"})
	return &d
}

var kubeadm = &distribution{
	name:     "kubeadm",
	signs:    []string{"/etc/kubernetes/kubelet.conf", "/etc/kubernetes/pki/ca.crt", "/var/lib/kubelet/kubeadm-flags.env"},
	hints:    []string{"/etc/kubernetes/kubelet.conf", "/etc/kubernetes/pki/ca.crt", "/var/lib/kubelet/kubeadm-flags.env"},
	units:    []string{"kubelet.service", "k8s-certs-renew.timer"},
	unitRank: rankUnits,
	programs: []string{"kubelet"},
	configs: []string{
		"/etc/kubernetes/kubelet.conf", "/etc/kubernetes/kubelet.env", "/etc/kubernetes/manifests/etcd.yaml", "/etc/default/kubelet",
		"/etc/sysconfig/kubelet", "/var/lib/kubelet/kubeadm-flags.env", "/var/lib/kubelet/*config.yaml",
		"/etc/systemd/system/kubelet.service.d/*.conf",
	},
	options: []option{
		kubeletRoot,
		{"$ETCD", []string{"data-dir"}, []string{"/var/lib/etcd"}},
		{socketVariable, []string{"container-runtime-endpoint", "containerRuntimeEndpoint"}, []string{"/run/containerd/containerd.sock"}},
	},
	cas: []string{"/etc/kubernetes/pki/ca.crt"},
	remove: append([]string{
		"/var/lib/etcd", "$ETCD/member", "/run/kubernetes",
		"/run/containerd/io.containerd.grpc.v1.cri/sandboxes", "/run/containerd/io.containerd.grpc.v1.cri/containers",
	}, kubeletFiles...),
	shells: []string{"$KUBELET", "$ETCD"},
	keep: []keeper{
		{"/usr/bin/kubelet", fromPackage},
		{"/usr/bin/kubeadm", fromPackage},
		// The data folder is the one that etcdctl in the pod can save to.
		{"$ETCD/*.db", "etcd snapshots"},
		{"/etc/kubernetes/tmp/kubeadm-backup-etcd-*", "etcd's data from before an upgrade"},
	},
}

// anyKubernetes is what all of them leave. It is there whenever one of them is.
var anyKubernetes = &distribution{
	name:   "Kubernetes",
	signs:  []string{"/etc/kubernetes", "/var/lib/kubelet"},
	remove: []string{"/etc/kubernetes", "/var/lib/kubelet", "/var/log/pods", "/var/log/containers", "/run/secrets/kubernetes.io"},
	shells: []string{"/var/lib/rancher", "/etc/rancher"},
	keep: []keeper{
		{"/opt/local-path-provisioner", "local volumes"},
		{"/var/openebs", "OpenEBS's volumes"},
		{"/var/lib/longhorn", "Longhorn's replicas"},
		{"/var/lib/rancher/longhorn", "Longhorn's replicas"},
		{"/var/lib/rook", "Rook's state"},
		{"/etc/ceph", "Ceph's keys"},
	},
}

// A neighbour is other software that can use the same paths as a cluster does.
type neighbour struct {
	program string
	signs   []string
	paths   []string
}

var neighbours = []neighbour{{
	program: "etcd",
	signs:   []string{"/etc/systemd/system/etcd.service", "/usr/lib/systemd/system/etcd.service"},
	paths:   []string{"/var/lib/etcd"},
}}

// openRC's services would start again at the next boot, as only systemd's are disabled.
var openRC = []string{"/etc/init.d/k3s", "/etc/init.d/k3s-agent"}
