package distro

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
)

// k0sRuntimeConfig is written by a controller that runs. It names the data folder of one that no unit started.
const k0sRuntimeConfig = "/run/k0s/k0s.yaml"

// K0sKubeletConfig is the kubeconfig of a host that is a node.
const K0sKubeletConfig = "$DATA/kubelet.conf"

var k0sUnitFiles = below("/etc/systemd/system", "k0scontroller.service", "k0sworker.service")

// K0s is one program, which unpacks the others into its data folder and supervises them. A controller need have no kubelet.
var K0s = &Distribution{
	Name:        facts.DistributionK0s,
	Markers:     append([]string{"/etc/k0s", "/run/k0s", "/var/lib/k0s/bin", "$DATA/pki/ca.crt", K0sKubeletConfig}, k0sUnitFiles...),
	DataMarkers: []string{"pki/ca.crt", "kubelet.conf"},
	RootHints:   append([]string{"/etc/k0s", "/run/k0s", "/var/lib/k0s"}, k0sUnitFiles...),
	Units:       []string{"k0scontroller.service", "k0sworker.service"},
	Programs:    []string{"k0s", "kubelet"},
	Supervised:  below("$DATA/bin", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "konnectivity-server", "etcd", "kine", "keepalived"),
	Configs: append([]string{
		"/etc/k0s/k0s.yaml", "/etc/k0s/containerd.toml", k0sRuntimeConfig,
		"/etc/systemd/system/k0scontroller.service.d/*.conf", "/etc/systemd/system/k0sworker.service.d/*.conf",
	}, k0sUnitFiles...),
	Options: []option{
		{DataVariable, []string{"data-dir"}, []string{"/var/lib/k0s"}},
		{Variable: KubeletRoot.Variable, names: []string{"kubelet-root-dir", "root-dir"}},
		{SocketVariable, []string{"cri-socket"}, []string{"/run/k0s/containerd.sock"}},
	},
	// Since 1.33 a worker has the CA only in its kubeconfig.
	CAFiles:             []string{"$DATA/pki/ca.crt", "$DATA/pki/admin.conf", K0sKubeletConfig},
	KubeconfigHasServer: true,
	ToolDirs:            []string{"$DATA/bin"},
	RuntimePaths:        []string{"/run/k0s", "$DATA/containerd", "$DATA/bin"},
	Remove: slices.Concat(k0sUnitFiles, kubeletFiles,
		below(DataVariable, "bin", "containerd", "etcd", "helmhome", "images", "kubelet", "manifests", "pki",
			"konnectivity.conf", "kubelet.conf", "kubelet-bootstrap.conf", "kubelet-config.yaml", "worker-profile.yaml"),
		[]string{
			"/etc/k0s", "/run/k0s", "/usr/libexec/k0s", "/usr/local/bin/k0s", "/opt/bin/k0s",
		}),
	Folders: slices.Concat(kubeletFolders("$DATA/kubelet"), flexVolumeFolders("/usr/libexec/k0s"), []Folder{
		{Path: "/etc/k0s", Entries: []string{"k0s.yaml", "k0stoken"}, Header: "# k0s_managed=true"},
		{Path: "/etc/k0s/containerd.d"},
		{Path: "$DATA/etcd", Entries: []string{"member"}},
		// Bundles of images, for an install with no registry.
		{Path: "$DATA/images"},
		// A controller applies each folder here to its cluster.
		{Path: "$DATA/manifests", Loaded: []string{"[^.]*"}, Entries: []string{
			"api-config", "autopilot", "bootstraprbac", "calico", "calico_init", "coredns", "etcd-member", "helm", "konnectivity",
			"kubelet", "kubeproxy", "kuberouter", "metrics", "metricserver", "windows",
		}},
	}),
	RemoveIfEmpty: append(below(DataVariable, "etcd", "images", "kubelet", "kubelet/checkpoints"), DataVariable, "$KUBELET/checkpoints", KubeletRoot.Variable),
	Keep: []KeptPath{
		{"$DATA/db", "the SQLite datastore"},
		{"$DATA/k0s_backup_*", k0sBackups},
	},
}

var k0sDataDir = regexp.MustCompile(`(?m)^\s*DataDir: (.*)$`)

// k0sFlags returns the flags in one of k0s's files. `k0s install` writes each space in an argument as \x20.
func k0sFlags(file, text string) string {
	if file == k0sRuntimeConfig {
		match := k0sDataDir.FindStringSubmatch(text)
		if match == nil {
			return ""
		}
		return "--data-dir='" + strings.Trim(match[1], `"'`) + "'"
	}
	return strings.ReplaceAll(text, `\x20-`, " -")
}

// k0sValue undoes that in a flag's value, and drops the type of runtime that comes before a socket.
func k0sValue(value string) string {
	return strings.TrimPrefix(strings.ReplaceAll(value, `\x20`, " "), "remote:")
}
