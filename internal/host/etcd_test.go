package host

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/remote"
)

func TestAnEtcdThatIsNotShownToBeAClustersStaysAndIsReported(t *testing.T) {
	const env, unit, packaged = "/etc/etcd.env", "/etc/systemd/system/etcd.service", "/usr/lib/systemd/system/etcd.service"
	for name, text := range map[string]map[string]string{
		"Kubespray's names":         {env: "ETCD_DATA_DIR=/var/lib/etcd\nETCD_INITIAL_CLUSTER_TOKEN=patroni\n", unit: "EnvironmentFile=/etc/etcd.env\n"},
		"a commented token":         {env: "ETCD_DATA_DIR=/var/lib/etcd\n#ETCD_INITIAL_CLUSTER_TOKEN=k8s_etcd\n", unit: "EnvironmentFile=/etc/etcd.env\n"},
		"Kubespray's old variables": {env: "ETCD_DATA_DIR=/var/lib/etcd\nETCD_INITIAL_CLUSTER_TOKEN=k8s_etcd\n", packaged: ""},
	} {
		records := remote.Records{"text": text, "unit": {"etcd.service": "active enabled"}, "process": {"7": "100 etcd"}}
		v := withFiles(records, append(records.Names("text"), "/var/lib/etcd/member/", "/etc/ssl/etcd/ssl/ca.pem")...).decide()
		assert.Empty(t, v.remove, name)
		assert.ElementsMatch(t, []string{"etcd.service", "/var/lib/etcd/member"}, namesOf(v.keep), name)
	}
}

func TestKubespraysEtcdLeavesAnotherEtcdsFolderAlone(t *testing.T) {
	const env = "/etc/etcd.env"
	v := withFiles(remote.Records{
		"text": {env: "\ufeffETCD_DATA_DIR=\"/data/etcd/\"\r\n\r\nETCD_INITIAL_CLUSTER_TOKEN='k8s_etcd'\r\n"}, "process": {"7": "100 etcd"},
	}, env, "/data/etcd/member/", "/data/etcd/snapshot.db", "/var/lib/etcd/member/").decide()
	assert.Equal(t, []string{"/data/etcd/member", env}, namesOf(v.remove))
	assert.ElementsMatch(t, []string{"etcd", "/data/etcd/snapshot.db", "/var/lib/etcd/member"}, namesOf(v.keep))
}

func TestAKubesprayNodeLosesItsLoginToEtcd(t *testing.T) {
	v := withFiles(remote.Records{"symlink": {"/etc/kubernetes/pki": "/etc/kubernetes/ssl"}},
		"/etc/kubernetes/kubelet.env", "/etc/kubernetes/kubelet.conf", "/etc/kubernetes/kubeadm-config.yaml", "/etc/kubernetes/ssl/ca.crt",
		"/etc/kubernetes/pki", "/etc/ssl/etcd/ssl/ca.pem", "/etc/ssl/etcd/ssl/node-a-key.pem", "/root/.kube/config").decide()
	assert.Equal(t, []string{"kubeadm", "Kubernetes"}, v.hostFacts(0).Layout.Distributions)
	assert.Equal(t, []string{"/etc/ssl/etcd", "/etc/kubernetes"}, namesOf(v.remove))
	assert.Equal(t, []string{"/root/.kube/config"}, namesOf(v.keep))
}
