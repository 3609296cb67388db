package labtest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

// ownEtcd starts a process of that name which is no cluster's, and prints its id.
const ownEtcd = `install -D /usr/bin/sleep /srv/bin/etcd; setsid /srv/bin/etcd 9999 </dev/null &>/dev/null & echo $!`

// running returns the names of the processes that match a pattern.
func (s *site) running(pattern string) []string {
	return strings.Fields(s.h.Run(`for pid in /proc/[0-9]*; do grep -qs zombie $pid/status || grep -sxE '` + pattern + `' $pid/comm || true; done`))
}

func TestAK0sControllerGoesWithItsParts(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.h.SwapDockerForContainerd()
	ca, bystander := s.NewCA(), s.h.Run(ownEtcd)
	s.h.InstallK0s(lab.K0sNode{Role: "controller", CA: ca, DataDir: "/data/my k0s"})
	s.h.Run("cd '/data/my k0s'; mkdir manifests/shop; touch manifests/shop/web.yaml k0s_backup_1.tar.gz etcd/before-upgrade.db")

	scanned, err := s.inspect()
	require.NoError(t, err)
	assert.Equal(t, []string{"k0s", "Kubernetes"}, scanned.Layout.Distributions)
	assert.Equal(t, facts.ParseCAs([]byte(ca.PEM)), scanned.CAs)
	assert.True(t, scanned.NoKubelet)

	kept := s.finish(s.plan())
	assert.Equal(t, []string{"etcd"}, s.running("k0s|etcd|kube.*|konnectivity.*"))
	assert.Equal(t, "./etcd/before-upgrade.db\n./k0s_backup_1.tar.gz\n./manifests.disabled/shop/web.yaml", s.h.Run("cd '/data/my k0s'; find . ! -type d | sort"))
	assert.ElementsMatch(t, []string{"etcd", "/data/my k0s/etcd/before-upgrade.db", "/data/my k0s/k0s_backup_1.tar.gz", "/data/my k0s/manifests.disabled"}, names(kept))
	assert.Equal(t, names(scanned.Keep), names(kept))
	assert.Empty(t, s.h.Run("kill -0 "+bystander+"; find /etc/k0s /run/k0s /usr/local/bin/k0s /etc/systemd/system -name 'k0s*' 2>/dev/null || true"))
}

func TestAK0sWorkerGoesWithItsContainerd(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.h.SwapDockerForContainerd()
	s.h.StartInContainerd(lab.HostContainerd, "builds", "runner")
	before, ca := s.h.Record(), s.NewCA()
	s.h.InstallK0s(lab.K0sNode{Role: "worker", CA: ca})
	s.h.Run("touch /var/lib/k0s/images/bundle.tar")

	scanned, err := s.inspect()
	require.NoError(t, err)
	assert.Equal(t, facts.ParseCAs([]byte(ca.PEM)), scanned.CAs)
	assert.Equal(t, "127.0.0.1:7443", scanned.Server)
	assert.False(t, scanned.NoKubelet)

	assert.ElementsMatch(t, []string{"/var/lib/k0s/images/bundle.tar", "/etc/cni/net.d"}, names(s.finish(s.plan())))
	assert.ElementsMatch(t, append(before, "path /etc/cni"), s.h.Record())
	assert.Empty(t, s.running("k0s"))
	assert.Equal(t, "/var/lib/k0s/images/bundle.tar", s.h.Run("test ! -e /usr/libexec/k0s; find /var/lib/k0s -mindepth 1 ! -name images"))
}

func TestKubespraysEtcdGoesAndItsBackupsStay(t *testing.T) {
	t.Parallel()
	for deployment, inDocker := range map[string]bool{"host": false, "docker": true} {
		t.Run(deployment, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			if inDocker {
				s.h.Start(lab.Container{Name: "etcd"})
			} else {
				s.h.SwapDockerForContainerd()
			}
			bystander := s.h.Run(ownEtcd)
			s.h.InstallKubesprayEtcd(s.NewCA(), inDocker)
			pinned := s.plan()
			assert.Contains(t, pinned.Layout.Distributions, "Kubespray's etcd")

			s.h.Run("cp /etc/ssl/etcd/ssl/ca.pem /run/lab/")
			s.h.WriteFile("/etc/ssl/etcd/ssl/ca.pem", []byte(s.NewCA().PEM), 0o600)
			s.problem(s.purge(pinned), spec.CodeWrongCluster)
			s.h.Run("systemctl is-active etcd.service; cp /run/lab/ca.pem /etc/ssl/etcd/ssl/")

			kept := s.finish(pinned)
			assert.Subset(t, names(kept), []string{"/var/backups/etcd-2026-01-15_03:00:00", "/usr/local/bin/etcd", "etcd"})
			assert.Equal(t, []string{"etcd"}, s.running("etcd"))
			assert.Equal(t, "snapshot", s.h.Run("kill -0 "+bystander+"; cat /var/backups/etcd-*/snapshot.db"))
			assert.Empty(t, s.h.Run("find /etc/etcd*.env /etc/ssl/etcd /var/lib/etcd*/member /var/lib/etcd-events /etc/systemd/system/{,*/}etcd* /run/units/* 2>/dev/null || true"))
			if inDocker {
				assert.Equal(t, "etcd", s.h.Run("docker ps -a --format '{{.Names}}'"))
			}
		})
	}
}
