package labtest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab"
)

// beforeJoining installs a real package with the paths of Kubernetes' own, and adds the operator's files.
const beforeJoining = `cd "$(mktemp -d)"
for file in etc/kubernetes/manifests/.kubelet-keep opt/cni/bin/bridge usr/lib/systemd/system/etcd.service; do install -D /dev/null root/$file; done
mkdir -p root/{DEBIAN,var/lib/kubelet}
printf 'Package: node\nVersion: 1\nArchitecture: all\nMaintainer: lab\nDescription: node\n' >root/DEBIAN/control
dpkg-deb -Znone --build root node.deb >/dev/null; dpkg --force-overwrite -i node.deb >/dev/null
ln -s /dev/null /etc/systemd/system/etcd.service
mkdir -p /var/lib/etcd /etc/cni/net.d /etc/kubernetes/{pki,manifests.disabled}
touch /etc/kubernetes/pki/oidc-ca.crt '/etc/kubernetes/*' /opt/cni/bin/macvlan
echo older >/etc/kubernetes/manifests.disabled/proxy.yaml`

func TestAPackagesAndTheOperatorsFilesOutliveTheCluster(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.h.SwapDockerForContainerd()
	s.h.Run(beforeJoining)
	list := func() []string {
		return strings.Split(s.h.Run("find /etc/{kubernetes,cni} /opt/cni /var/lib/{kubelet,etcd,cni} /usr/libexec/kubernetes /var/log/pods 2>/dev/null || true"), "\n")
	}
	const inode = "stat -c '%i %w' /etc/cni/net.d"
	before, watched := list(), s.h.Run(inode)
	s.h.Install(lab.Kubeadm, lab.InstallOptions{})
	s.h.Run("echo newer >/etc/kubernetes/manifests/proxy.yaml; echo pods >/etc/cni/net.d/20-ours.conflist")

	planned, err := s.inspect()
	require.NoError(t, err)
	kept := s.finish(s.plan())
	assert.ElementsMatch(t, append(before,
		"/etc/kubernetes/manifests.disabled/proxy.yaml~", "/etc/cni/net.d.disabled", "/etc/cni/net.d.disabled/20-ours.conflist"), list())
	assert.Equal(t, "older\nnewer\npods", s.h.Run("cat /etc/kubernetes/manifests.disabled/proxy.yaml{,~} /etc/cni/net.d.disabled/*"))
	assert.Equal(t, watched, s.h.Run(inode), "containerd watches this very folder")
	assert.Equal(t, names(planned.Keep), names(kept))
	assert.ElementsMatch(t, []string{
		"/etc/cni/net.d", "/etc/cni/net.d.disabled", "/etc/kubernetes/*", "/etc/kubernetes/manifests.disabled", "/etc/kubernetes/manifests/.kubelet-keep",
		"/etc/kubernetes/pki/oidc-ca.crt", "/opt/cni/bin/bridge", "/opt/cni/bin/macvlan", "/usr/bin/kubelet", "/var/lib/etcd", "/var/lib/kubelet",
	}, names(kept))

	again, err := s.inspect()
	require.NoError(t, err)
	assert.Empty(t, names(again.Remove))
}
