package labtest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

func TestAStoppedNodeInClosedFoldersIsFoundOrRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.h.SwapDockerForContainerd()
	s.h.Install(lab.Kubeadm, lab.InstallOptions{})
	s.h.Run("systemctl disable kubelet.service; systemctl stop kubelet.service; chmod 700 /etc/kubernetes /var/lib/kubelet /run/containerd")
	outsider := s.access
	outsider.SSH.User = "rke"
	assert.Contains(t, s.refused(outsider, spec.CodeRootRequired).Message, "/etc/kubernetes")

	assert.NotZero(t, s.h.Idlers())
	s.clean(s.access)
	assert.Zero(t, s.h.Idlers())
}

func TestAConfigurationThatWasMovedIsRead(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.h.SwapDockerForContainerd()
	s.h.Install(lab.K3s, lab.InstallOptions{DataDir: "/data/k3s"})
	s.h.Run(`mkdir -p /srv/node.d /data/other; mv /etc/rancher/k3s/config.yaml /srv/node.d/10.yaml; echo 'debug: true' >/srv/node
cp /etc/systemd/system/k3s.service /root/unit; sed -i "/^ExecStart/s|$| '--data-dir' '/data/k3s'|" /etc/systemd/system/k3s.service
for tool in ctr crictl kubectl; do rm -f /usr/local/bin/$tool; echo 'mkdir -p /var/lib/rancher/k3s/data' | install /dev/stdin /usr/local/bin/$tool; done`)
	// Under each of those names K3s first unpacks itself, and does not know what its unit says.
	scanned, err := s.inspect()
	require.NoError(t, err)
	assert.Contains(t, names(scanned.Keep), "/data/k3s/storage")
	s.h.Run("test ! -e /var/lib/rancher/k3s")

	s.h.Run(`cp /root/unit /etc/systemd/system/k3s.service
echo EnvironmentFile=-/srv/variables >>/etc/systemd/system/k3s.service; echo K3S_CONFIG_FILE=https://user:secret@config.example.com >/srv/variables`)
	assert.NotContains(t, s.refusal(spec.CodeHostUnsupported).Message, "secret")

	s.h.Run(`printf 'K3S_CONFIG_FILE="/srv/node"\r\n' >/srv/variables`)
	assert.Subset(t, names(s.finish(s.plan())), []string{"/srv/node", "/srv/node.d/10.yaml", "/data/k3s/storage"})
	s.h.Run("test ! -e /data/k3s/agent -a -d /data/other -a -f /srv/node -a -f /srv/variables")
}

func TestOtherDistributionsAreRefusedByNameWhileStopped(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	outsider := s.access
	outsider.SSH.User = "rke"
	for _, other := range []struct{ name, files string }{
		{"MicroK8s", "/var/snap/microk8s/current"},
		{"Canonical Kubernetes", "/var/snap/k8s/current /etc/kubernetes/kubelet.conf"},
		{"minikube", "/var/lib/minikube /var/lib/kubelet/kubeadm-flags.env"},
		{"K3s under OpenRC", "/etc/init.d/k3s-edge"},
		{"kubeadm did not set up", "/etc/systemd/system/kubelet.service /etc/systemd/system/multi-user.target.wants/kubelet.service"},
	} {
		s.h.Run("for file in " + other.files + "; do install -D /dev/null $file; done")
		assert.Contains(t, s.refusal(spec.CodeHostUnsupported).Message, other.name)
		assert.Contains(t, s.refused(outsider, spec.CodeHostUnsupported).Message, other.name)
		s.h.Run("rm " + other.files)
	}
	s.plan()
}

func TestAPrefixWhoseContainersAreGoneIsFoundOrRefused(t *testing.T) {
	s := newSite(t)
	s.h.Bystander()
	// RKE binds this one folder without the prefix, whenever there is one.
	s.h.Run(`mkdir -p /var/lib/kubelet/volumeplugins /srv/{backup,'my rke'}/{etc/kubernetes/ssl,var/lib/kubelet/pods/web,var/lib/etcd/member,notes}
mount --mkdir -t tmpfs tmpfs '/srv/my rke/var/lib/kubelet/pods/web/token'`)
	assert.Contains(t, s.refusal(spec.CodeUnsafeFolder).Message, "/srv/backup")

	s.h.Run("mv /srv/backup/etc/kubernetes{,.old}")
	s.finish(s.plan())
	s.h.Run("cd '/srv/my rke'; test -d notes -a ! -e etc/kubernetes -a ! -e var/lib/kubelet -a ! -e var/lib/etcd -a -d /srv/backup/var/lib/etcd/member")
	assert.Equal(t, []string{"etcd"}, s.h.Running())
}
