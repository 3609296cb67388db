package distro

import (
	"path"
	"regexp"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/files"
)

// An etcd of the host's own can use the same folder as the cluster's does.
const (
	EtcdProgram = "etcd"
	EtcdFolder  = "/var/lib/etcd"
	// EtcdManifest shows that kubeadm ran the cluster's etcd on this host, and RKEEtcdCertificates that RKE may have.
	EtcdManifest        = "/etc/kubernetes/manifests/etcd.yaml"
	RKEEtcdCertificates = "/etc/kubernetes/ssl/kube-etcd*"
)

// EtcdUnits are where an etcd of the host's own is installed.
var EtcdUnits = []string{"/etc/systemd/system/etcd.service", "/usr/lib/systemd/system/etcd.service", "/lib/systemd/system/etcd.service"}

// Kubespray gives each of its two etcds, the second of which is for events, one of these files of variables.
var kubesprayEtcdEnvs = []string{facts.KubesprayEtcdEnv, facts.KubesprayEtcdEventsEnv}

// Kubespray's certificates for etcd are on its etcd hosts, and on each node that is a client of them.
const (
	KubesprayEtcdFolder = "/etc/ssl/etcd"
	KubesprayEtcdCA     = KubesprayEtcdFolder + "/ssl/ca.pem"
)

// KubesprayEtcd runs as a service of the host's, by itself or in Docker, and perhaps on a host that is no node.
var KubesprayEtcd = &Distribution{
	Name:      facts.DistributionKubesprayEtcd,
	Markers:   kubesprayEtcdEnvs,
	RootHints: kubesprayEtcdEnvs,
	Units:     []string{"etcd.service", "etcd-events.service"},
	Configs:   append([]string{"/etc/systemd/system/etcd.service", "/etc/systemd/system/etcd-events.service"}, kubesprayEtcdEnvs...),
	// It has no default, since /var/lib/etcd is another etcd's unless these files name it.
	Options: []option{{Variable: EtcdVariable, names: []string{"ETCD_DATA_DIR"}}},
	Remove: slices.Concat(kubesprayEtcdEnvs, inKubesprayBin("etcd-scripts", "etcdctl.sh", "etcd-events"), []string{
		"$ETCD/member", KubesprayEtcdFolder, "/etc/systemd/system/etcd.service", "/etc/systemd/system/etcd-events.service",
	}),
	Folders: []Folder{
		{Path: KubesprayEtcdFolder, Entries: []string{"openssl.conf"}},
		{Path: KubesprayEtcdFolder + "/ssl", Entries: []string{"ca.pem", "ca-key.pem", "member-*.pem", "admin-*.pem", "node-*.pem"}},
	},
	RemoveIfEmpty: []string{EtcdVariable},
	Keep:          []KeptPath{{"/var/backups/etcd-*", etcdBackups}},
	Reported: append(keptFor(InstalledProgram, inKubesprayBin("etcd", "etcdctl", "etcdutl")...),
		keptFor("etcd's CA, which the host trusts until you delete this and rebuild its trust store",
			"/usr/local/share/ca-certificates/etcd-ca.crt", "/etc/pki/ca-trust/source/anchors/etcd-ca.crt", "/etc/pki/trust/anchors/etcd-ca.pem")...),
}

// inKubesprayBin returns where Kubespray installs programs, which is /opt/bin on Flatcar.
func inKubesprayBin(names ...string) []string {
	return append(below("/usr/local/bin", names...), below("/opt/bin", names...)...)
}

// KubesprayEtcdTokens are fixed in Kubespray's templates, and show that an etcd is a Kubernetes cluster's.
var KubesprayEtcdTokens = []string{"k8s_etcd", "k8s_events_etcd"}

// A KubesprayMember is an etcd that Kubespray set up.
type KubesprayMember struct {
	// Name is also that of its container, if it runs in Docker.
	Name, DataDir string
}

// KubesprayMemberIn reads a file of etcd's variables. It returns false for any but Kubespray's.
func KubesprayMemberIn(text string) (KubesprayMember, bool) {
	text = flagText(string(files.Text([]byte(text))))
	last := func(name string) string {
		values := append([]string{""}, flagValues(name, text)...)
		return values[len(values)-1]
	}
	return KubesprayMember{last("ETCD_NAME"), path.Clean(last("ETCD_DATA_DIR"))}, slices.Contains(KubesprayEtcdTokens, last("ETCD_INITIAL_CLUSTER_TOKEN"))
}

var (
	readsKubesprayEnv = regexp.MustCompile(`(?m)^\s*EnvironmentFile\s*=\s*-?/etc/etcd(-events)?\.env\s*$`)
	removesContainer  = regexp.MustCompile(`(?m)^\s*ExecStartPre\s*=.*docker rm -f `)
)

// IsKubesprayUnit reports whether a unit starts etcd with one of Kubespray's files of variables.
func IsKubesprayUnit(text string) bool { return readsKubesprayEnv.MatchString(text) }
