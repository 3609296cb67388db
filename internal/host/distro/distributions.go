// Package distro is the table of Kubernetes distributions and network plugins: what each leaves on a
// host, what of that is data, and how its configuration can move it. It does no I/O.
package distro

import "slices"

// A Distribution is one way of installing Kubernetes, and all that it leaves on a host. A path may begin with the variable
// of one of its options, and may end in a glob pattern.
type Distribution struct {
	Name string
	// Markers are paths that show it is installed. They are removed late, so that an interrupted purge can be resumed.
	Markers []string
	// RootHints are paths that any account can see. If one exists, the scan uses sudo.
	RootHints []string
	// Units are its systemd units. One that only matches a pattern counts if it starts the distribution's program.
	Units []string
	// StartsOthers is set if it starts other distributions' units, and so has to be stopped before them.
	StartsOthers bool
	// OwnsUnits is set if its installer writes them, under a name that the user can choose.
	OwnsUnits bool
	Programs  []string
	// Configs hold its options, as YAML, flags or variables. They are removed last.
	Configs []string
	Options []option
	CAFiles []string
	// APIAddress is where a worker node reaches the API server, if not at 127.0.0.1:6443.
	APIAddress string
	// ToolDirs are the folders of the programs that it brings along.
	ToolDirs []string
	// RuntimePaths belong to its own containerd. They are kept while that runs containers other than pods.
	RuntimePaths []string

	Remove []string
	// Symlinks are removed if they are symlinks to one of its programs.
	Symlinks []string
	// RemoveIfEmpty are folders that other software may use too.
	RemoveIfEmpty []string
	Keep          []KeptPath
}

// An option moves one of a distribution's folders, or its containerd's socket.
type option struct {
	Variable string
	names    []string
	Defaults []string
}

// A KeptPath is data that a purge leaves.
type KeptPath struct{ Path, Reason string }

// The variables that the scan treats specially.
const (
	DataVariable   = "$DATA"
	PrefixVariable = "$PREFIX"
	SocketVariable = "$SOCKET"

	// EmbeddedSocket is that of the containerd inside K3s, and inside RKE2 too.
	EmbeddedSocket = "/run/k3s/containerd/containerd.sock"

	// RKECAFile is where RKE keeps the cluster's CA, below its prefix.
	RKECAFile = "/etc/kubernetes/ssl/kube-ca.pem"
	// FromPackage is the reason for keeping a program that the host's package manager owns.
	FromPackage = "a package installed it"
)

// KubeletRoot is the kubelet's --root-dir.
var KubeletRoot = option{Variable: "$KUBELET", names: []string{"root-dir"}}

// kubeletFiles are named one by one, since a folder that was chosen by hand may hold other things too.
var kubeletFiles = []string{
	"$KUBELET/pods", "$KUBELET/plugins", "$KUBELET/plugins_registry", "$KUBELET/device-plugins", "$KUBELET/pod-resources",
	"$KUBELET/pki", "$KUBELET/*_state",
}

// Supported names the distributions in All, for messages.
const Supported = "RKE1, RKE2, K3s and kubeadm"

// All are the distributions that a scan looks for. A new one needs a row here, and nothing else to be purged.
var All = []*Distribution{systemAgent, RKE1, rke2, k3s, Kubeadm, Common}

var systemAgent = &Distribution{
	Name:         "Rancher's system agent",
	Markers:      []string{"/etc/systemd/system/rancher-system-agent.service", "/etc/rancher/agent", "/var/lib/rancher/agent"},
	RootHints:    []string{"/etc/systemd/system/rancher-system-agent.service", "/etc/rancher/agent", "/var/lib/rancher/agent"},
	Units:        []string{"rancher-system-agent.service"},
	StartsOthers: true,
	Programs:     []string{"rancher-system-"}, // the kernel keeps 15 characters
	Remove: []string{
		"/etc/systemd/system/rancher-system-agent.service", "/etc/systemd/system/rancher-system-agent.env",
		"/usr/local/bin/rancher-system-agent", "/usr/local/bin/rancher-system-agent-uninstall.sh", "/opt/rancher-system-agent",
		"/etc/rancher/agent", "/var/lib/rancher/agent", "/var/lib/rancher/capr",
	},
}

// RKE1 runs in Docker, so it has no units.
var RKE1 = &Distribution{
	Name:    "RKE1",
	Markers: []string{"$PREFIX/etc/kubernetes/ssl"},
	Options: []option{{Variable: PrefixVariable, Defaults: []string{"/", "/opt/rke", "/mnt/sda1/rke"}}},
	CAFiles: []string{"$PREFIX" + RKECAFile},
	Remove: []string{
		"$PREFIX/etc/kubernetes", "$PREFIX/var/lib/etcd", "$PREFIX/var/lib/kubelet", "$PREFIX/var/lib/cri-dockerd",
		"/var/lib/rancher/rke/log", "/opt/rke/etcd-snapshots-restore", "/opt/rke/var/lib/cni", "/mnt/sda1/rke/var/lib/cni",
	},
	RemoveIfEmpty: []string{"/var/lib/rancher/rke", "/opt/rke/var/lib", "/opt/rke/var", "/opt/rke/etc", "/opt/rke"},
	Keep: []KeptPath{
		{"/opt/rke/etcd-snapshots", "etcd snapshots"},
		{"$PREFIX/var/log/kube-audit", "the API server's audit log"},
	},
}

var rke2 = rancherDistribution("rke2", Distribution{
	Name:     "RKE2",
	Units:    []string{"rke2-server.service", "rke2-agent.service"},
	Programs: []string{"rke2", "kubelet"},
	Options:  []option{{DataVariable, []string{"data-dir", "RKE2_DATA_DIR"}, []string{"/var/lib/rancher/rke2"}}},
	Configs: []string{
		"/etc/default/rke2-*", "/etc/sysconfig/rke2-*", "/usr/local/lib/systemd/system/rke2-*",
		"/etc/systemd/system/rke2-server.service.d/*.conf", "/etc/systemd/system/rke2-agent.service.d/*.conf",
	},
	ToolDirs: []string{"$DATA/bin"},
	Remove: []string{
		"$DATA/bin", "/usr/local/share/rke2", "/opt/rke2/bin/rke2*", "/opt/rke2/share/rke2", "/opt/rke2/lib/systemd/system/rke2-*",
		"/etc/systemd/system/rke2-server.*", "/etc/systemd/system/rke2-agent.*",
		"/usr/local/lib/systemd/system/rke2-server.*", "/usr/local/lib/systemd/system/rke2-agent.*",
	},
	RemoveIfEmpty: []string{"/opt/rke2", "/opt/rke2/bin", "/opt/rke2/share", "/opt/rke2/lib", "/opt/rke2/lib/systemd", "/opt/rke2/lib/systemd/system"},
	Keep:          []KeptPath{{"/usr/bin/rke2", FromPackage}},
})

var k3s = rancherDistribution("k3s", Distribution{
	Name:      "K3s",
	Markers:   []string{"/etc/systemd/system/k3s.service", "/etc/systemd/system/k3s-agent.service"},
	RootHints: []string{"/etc/systemd/system/k3s.service", "/etc/systemd/system/k3s-agent.service"},
	Units:     []string{"k3s.service", "k3s-agent.service", "k3s-*.service"},
	OwnsUnits: true,
	Programs:  []string{"k3s", "k3s-server", "k3s-agent"},
	Configs:   []string{"/etc/systemd/system/k3s.service.d/*.conf", "/etc/systemd/system/k3s-agent.service.d/*.conf"},
	Options: []option{
		{DataVariable, []string{"data-dir", "K3S_DATA_DIR"}, []string{"/var/lib/rancher/k3s"}},
		{Variable: "$VOLUMES", names: []string{"default-local-storage-path"}},
	},
	APIAddress: "127.0.0.1:6444",
	ToolDirs:   []string{"$DATA/data/current/bin", "$DATA/data/current/bin/aux"},
	Remove:     []string{"/usr/local/bin/k3s-agent-uninstall.sh"},
	Symlinks:   []string{"/usr/local/bin/kubectl", "/usr/local/bin/crictl", "/usr/local/bin/ctr"},
	Keep:       []KeptPath{{"$DATA/storage", "local volumes"}, {"$VOLUMES", "local volumes"}},
})

// rancherDistribution adds what RKE2 and K3s have in common.
func rancherDistribution(program string, d Distribution) *Distribution {
	etc, bin := "/etc/rancher/"+program, "/usr/local/bin/"+program
	d.Markers = append(d.Markers, etc, "$DATA/agent", "$DATA/data", "$DATA/server/tls")
	d.RootHints = append(d.RootHints, etc, "/var/lib/rancher/"+program)
	d.Configs = append(d.Configs, etc+"/config.yaml", etc+"/config.yaml.d/*.yaml", etc+"/config.yaml.d/*.yml",
		"/etc/systemd/system/"+program+"*.service", "/etc/systemd/system/"+program+"*.env")
	d.Options = append(d.Options, KubeletRoot,
		option{Variable: "$SNAPSHOTS", names: []string{"etcd-snapshot-dir"}},
		option{SocketVariable, []string{"container-runtime-endpoint"}, []string{EmbeddedSocket}})
	d.CAFiles = []string{"$DATA/agent/server-ca.crt", "$DATA/server/tls/server-ca.crt"}
	d.RuntimePaths = []string{"/run/k3s", "$DATA/agent/containerd", "$DATA/data"}
	d.Remove = slices.Concat(d.Remove, kubeletFiles, []string{
		"$DATA/agent", "$DATA/data", "$DATA/server", "/run/k3s", etc, "/etc/rancher/node",
		bin, bin + "-killall.sh", bin + "-uninstall.sh",
	})
	d.RemoveIfEmpty = append(d.RemoveIfEmpty, "$DATA/server/db", "$DATA/server", "$DATA", "$KUBELET")
	d.Keep = append(d.Keep,
		KeptPath{"$DATA/server/db/snapshots", "etcd snapshots"},
		KeptPath{"$SNAPSHOTS", "etcd snapshots"},
		KeptPath{"$DATA/server/token", "no snapshot can be restored without it"},
		KeptPath{"$DATA/server/db/state.db*", "the SQLite datastore"},
		KeptPath{"$DATA/server/logs", "the API server's audit log"})
	return &d
}

// Kubeadm also stands for the installers that are built on it, such as Kubespray.
var Kubeadm = &Distribution{
	Name:      "kubeadm",
	Markers:   []string{"/etc/kubernetes/kubelet.conf", "/etc/kubernetes/pki/ca.crt", "/var/lib/kubelet/kubeadm-flags.env"},
	RootHints: []string{"/etc/kubernetes/kubelet.conf", "/etc/kubernetes/pki/ca.crt", "/var/lib/kubelet/kubeadm-flags.env"},
	Units:     []string{"kubelet.service", "k8s-certs-renew.timer"},
	Programs:  []string{"kubelet"},
	Configs: []string{
		"/etc/kubernetes/kubelet.conf", "/etc/kubernetes/kubelet.env", "/etc/kubernetes/manifests/etcd.yaml", "/etc/default/kubelet",
		"/etc/sysconfig/kubelet", "/var/lib/kubelet/kubeadm-flags.env", "/var/lib/kubelet/*config.yaml",
		"/etc/systemd/system/kubelet.service.d/*.conf",
	},
	Options: []option{
		KubeletRoot,
		{"$ETCD", []string{"data-dir"}, []string{"/var/lib/etcd"}},
		{SocketVariable, []string{"container-runtime-endpoint", "containerRuntimeEndpoint"}, []string{"/run/containerd/containerd.sock"}},
	},
	CAFiles: []string{"/etc/kubernetes/pki/ca.crt"},
	Remove: append([]string{
		"/var/lib/etcd", "$ETCD/member", "/run/kubernetes",
		"/run/containerd/io.containerd.grpc.v1.cri/sandboxes", "/run/containerd/io.containerd.grpc.v1.cri/containers",
	}, kubeletFiles...),
	RemoveIfEmpty: []string{"$KUBELET", "$ETCD"},
	Keep: []KeptPath{
		{"/usr/bin/kubelet", FromPackage},
		{"/usr/bin/kubeadm", FromPackage},
		// The data folder is the one that etcdctl in the pod can save to.
		{"$ETCD/*.db", "etcd snapshots"},
		{"/etc/kubernetes/tmp/kubeadm-backup-etcd-*", "etcd's data from before an upgrade"},
	},
}

// Common is what all of them leave. It is there whenever one of them is.
var Common = &Distribution{
	Name:          "Kubernetes",
	Markers:       []string{"/etc/kubernetes", "/var/lib/kubelet"},
	Remove:        []string{"/etc/kubernetes", "/var/lib/kubelet", "/var/log/pods", "/var/log/containers", "/run/secrets/kubernetes.io"},
	RemoveIfEmpty: []string{"/var/lib/rancher", "/etc/rancher"},
	Keep: []KeptPath{
		{"/opt/local-path-provisioner", "local volumes"},
		{"/var/openebs", "OpenEBS's volumes"},
		{"/var/lib/longhorn", "Longhorn's replicas"},
		{"/var/lib/rancher/longhorn", "Longhorn's replicas"},
		{"/var/lib/rook", "Rook's state"},
		{"/etc/ceph", "Ceph's keys"},
	},
}

// A Service is other software that can use the same paths as a cluster does.
type Service struct {
	Program string
	Markers []string
	Paths   []string
}

// OtherServices keep their paths on a host that has them.
var OtherServices = []Service{{
	Program: "etcd",
	Markers: []string{"/etc/systemd/system/etcd.service", "/usr/lib/systemd/system/etcd.service"},
	Paths:   []string{"/var/lib/etcd"},
}}

// OpenRCServices are refused: they would start again at the next boot, as only systemd's units are disabled.
var OpenRCServices = []string{"/etc/init.d/k3s", "/etc/init.d/k3s-agent"}
