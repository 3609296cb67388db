package host

import (
	"encoding/pem"
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/host/docker"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// inventoried is a host on which root found these paths, and said the rest.
func inventoried(answer remote.Records, paths ...string) *scanResult {
	answer["root"], answer["path"], answer["entry"] = map[string]string{"": ""}, map[string]string{}, map[string]string{}
	for _, p := range paths {
		answer["path"][p], answer["entry"][p] = p, ""
	}
	return &scanResult{inventory: inventory{answer}, pin: facts.Pin{Scope: spec.ScopeHost}}
}

func TestOnlyTheOwnersRulesAreNamed(t *testing.T) {
	v := inventoried(remote.Records{"rules": {"iptables": `*filter
:INPUT DROP [0:0]
:KUBE-FIREWALL - [0:0]
:CNI-FORWARD - [0:0]
-A INPUT -m comment --comment "not \" -j KUBE-FIREWALL" -j ACCEPT
-A INPUT -i cni0 -m set --match-set KUBE-NODE-PORT-TCP src -j ACCEPT
-A INPUT -j KUBE-FIREWALL
-A FORWARD -j CNI-FORWARD
COMMIT`}, "ipsets": {"ipset": "KUBE-NODE-PORT-TCP\nKUBE-LOOP-BACK\nblocklist\n"}}, "/etc/cni/net.d/87-podman.conflist").decide()
	require.Len(t, v.remove, 2)
	assert.Equal(t, "*filter\n:KUBE-FIREWALL - [0:0]\n-D INPUT -j KUBE-FIREWALL\n-X KUBE-FIREWALL\nCOMMIT\n", v.remove[0].removal[4])
	assert.Equal(t, "KUBE-LOOP-BACK", v.remove[1].Name)
	assert.Equal(t, []string{"iptables filter: CNI (chains: 1, rules in other chains: 1)", "KUBE-NODE-PORT-TCP"}, namesOf(v.keep))
}

func TestAHostThatWasInNoClusterLosesNothing(t *testing.T) {
	v := inventoried(remote.Records{"links": {"ip": "3: cni0: <UP> mtu 1500\n"}}, "/var/lib/etcd", "/etc/cni", "/var/lib/calico").decide()
	assert.Empty(t, v.remove)
}

func TestAHostsOwnEtcdKeepsItsData(t *testing.T) {
	v := inventoried(remote.Records{"process": {"7": "100 etcd"}, "listed": {"/var/lib/etcd": ""}},
		"/etc/kubernetes/pki/ca.crt", "/var/lib/etcd", "/var/lib/etcd/member").decide()
	assert.Empty(t, v.remove)
	assert.Equal(t, []string{"etcd", "/var/lib/etcd/member"}, namesOf(v.keep))
}

func TestAFolderMountedFromElsewhereIsNotEmptied(t *testing.T) {
	for source, want := range map[string][]string{"8:1 /home": nil, "8:1 /": nil, "8:1 /data/kubelet": {"/var/lib/kubelet/pods"}, "8:2 /": {"/var/lib/kubelet/pods"}} {
		table := "1 0 8:1 / / rw - ext4 a rw\n2 1 " + source + " /var/lib/kubelet rw - ext4 a rw"
		assert.Equal(t, want, namesOf(inventoried(remote.Records{"mounts": {"": table}}, "/var/lib/kubelet", "/var/lib/kubelet/pods").decide().remove), source)
	}
}

func TestARunningDistributionsCATakesPrecedence(t *testing.T) {
	certificate := func(text string) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte(text)}))
	}
	const rke2CA = "/var/lib/rancher/rke2/agent/server-ca.crt"
	f := inventoried(remote.Records{
		"text": {distro.RKECAFile: certificate("old"), rke2CA: certificate("new")}, "unit": {"rke2-agent.service": "active enabled"},
	}, path.Dir(distro.RKECAFile), path.Dir(rke2CA))
	host := f.decide().hostFacts(0)
	assert.Equal(t, facts.ParseCAs([]byte(certificate("new"))), host.CAs)
	assert.Equal(t, facts.ParseCAs([]byte(certificate("old"))), host.Layout.OldCAs)

	f.containers, f.dockerCAs = []docker.Container{rke("kubelet")}, host.Layout.OldCAs
	assert.Equal(t, spec.CodeMixedClusters, codeOf(f.decide().refusal))
}

func TestADataFolderThatWasNeverUsedIsLeftAlone(t *testing.T) {
	f := inventoried(remote.Records{"text": {"/etc/rancher/k3s/config.yaml": "data-dir: /srv/app"}}, "/etc/rancher/k3s", "/srv/app", "/srv/app/data")
	f.readSettings()
	v := f.decide()
	assert.Equal(t, []string{"/etc/rancher/k3s"}, namesOf(v.remove))
	assert.Equal(t, []string{"/srv/app/data"}, namesOf(v.keep))
}

func TestSnapshotsAmongTheDistributionsFilesKeepTheirConfig(t *testing.T) {
	const etc = "/etc/rancher/k3s"
	f := inventoried(remote.Records{"text": {etc + "/config.yaml": "etcd-snapshot-dir: " + etc + "/saved"}, "listed": {etc: ""}},
		etc, etc+"/config.yaml", etc+"/k3s.yaml", etc+"/saved")
	f.readSettings()
	v := f.decide()
	assert.Equal(t, []string{etc + "/k3s.yaml"}, namesOf(v.remove))
	assert.Equal(t, []string{etc + "/config.yaml", etc + "/saved"}, namesOf(v.keep))
}

func TestNothingIsDeletedInAMountOnTheWayToSnapshots(t *testing.T) {
	const server = "/var/lib/rancher/k3s/server"
	v := inventoried(remote.Records{
		"mounts": {"": "1 0 8:1 / / rw - ext4 a rw\n2 1 8:1 /backup " + server + "/db rw - ext4 a rw"},
		"listed": {server: "", server + "/db": ""},
	}, server, server+"/tls", server+"/db", server+"/db/snapshots", server+"/db/payroll").decide()
	assert.Equal(t, []string{server + "/tls"}, namesOf(v.remove))
	assert.Contains(t, namesOf(v.keep), server+"/db")
}

func TestATokenThatIsASymlinkKeepsItsFile(t *testing.T) {
	const server = "/var/lib/rancher/k3s/server"
	for _, target := range []string{"node-token", server + "/node-token"} {
		v := inventoried(remote.Records{"symlink": {server + "/token": target}, "listed": {server: ""}},
			server, server+"/tls", server+"/token", server+"/node-token").decide()
		assert.Equal(t, []string{server + "/tls"}, namesOf(v.remove))
	}
}

func TestKubeadmsSnapshotsAndBackupsStay(t *testing.T) {
	const backup, snapshot = "/etc/kubernetes/tmp/kubeadm-backup-etcd-2026-01-15", "/var/lib/etcd/snapshot.db"
	folders := []string{"/etc/kubernetes", "/etc/kubernetes/tmp", "/var/lib/etcd"}
	require.Subset(t, pathsToList(nil), folders)
	v := inventoried(remote.Records{"listed": {folders[0]: "", folders[1]: "", folders[2]: ""}},
		append(folders, "/etc/kubernetes/kubelet.conf", distro.EtcdManifest, "/var/lib/etcd/member", backup, snapshot)...).decide()
	assert.ElementsMatch(t, []string{"/etc/kubernetes/kubelet.conf", "/var/lib/etcd/member"}, namesOf(v.remove))
	assert.Equal(t, []string{backup, snapshot}, namesOf(v.keep))
}

func TestAChosenFolderKeepsWhatIsNotTheDistributions(t *testing.T) {
	f := inventoried(remote.Records{"text": {"/etc/rancher/rke2/config.yaml": "data-dir: /opt/rke2\nkubelet-arg: [root-dir=/data]"}},
		"/opt/rke2", "/opt/rke2/agent", "/opt/rke2/backups", "/data", "/data/pods", "/data/checkpoints", "/data/checkpoints/web.tar")
	f.readSettings()
	v := f.decide()
	assert.ElementsMatch(t, []string{"/opt/rke2/agent", "/data/pods"}, namesOf(v.remove))
	assert.Equal(t, []string{"/data/checkpoints/web.tar", "/opt/rke2/backups"}, namesOf(v.keep))
}

func TestFoldersAreReadFromAUnitsDropIns(t *testing.T) {
	for _, unit := range []string{"k3s.service", "rke2-agent.service", "kubelet.service"} {
		f := inventoried(remote.Records{
			"unit": {unit: "active enabled"},
			"text": {unitFolder + unit + ".d/override.conf": "[Service]\nExecStart=\nExecStart=/bin/node --data-dir /data/node\n"},
		})
		require.Equal(t, 1, f.readSettings(), unit)
		assert.Equal(t, "/data/node", f.settings[0].Value)
	}
}
