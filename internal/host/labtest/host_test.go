package labtest

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

// site is one host, purged with scope host by an account with sudo.
type site struct {
	*world
	h      *lab.Host
	access facts.Access
}

func newSite(t *testing.T) *site {
	w := newWorld(t)
	s := &site{world: w, h: w.Host()}
	s.access = w.access(s.h)
	s.access.SSH.User = "admin"
	return s
}

func (s *site) inspect() (facts.Host, error) {
	return host.Inspect(s.Context(), s.pool.Remote(), s.access, spec.ScopeHost, 1000)
}

func (s *site) plan() facts.Pin {
	s.Helper()
	scanned, err := s.inspect()
	require.NoError(s, err)
	pinned := pin(scanned)
	pinned.Scope = spec.ScopeHost
	return pinned
}

func (s *site) purge(pinned facts.Pin) error {
	_, err := host.Purge(s.Context(), s.pool.Remote(), s.access, pinned, sample, host.Progress{})
	return err
}

func (s *site) finish(pinned facts.Pin) (kept facts.Items) {
	s.Helper()
	require.NoError(s, s.purge(pinned))
	kept, err := host.Verify(s.Context(), s.pool.Remote(), s.access, pinned, 1000)
	require.NoError(s, err)
	return kept
}

func TestAPurgeCutOffAfterEveryRankIsFinishedByANewRun(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.h.SwapDockerForContainerd()
	s.h.Install(lab.RKE2, lab.InstallOptions{DataDir: "/data/my rke2"})
	first, cuts := s.plan(), 0
	for ; ; cuts++ {
		require.Less(t, cuts, 20)
		scanned, err := s.inspect()
		require.NoError(t, err)
		if scanned.Remove.Total == 0 {
			break
		}
		pinned := pin(scanned)
		pinned.Scope = spec.ScopeHost
		ctx, cut := context.WithCancel(t.Context())
		_, err = host.Purge(ctx, s.pool.Remote(), s.access, pinned, sample, host.Progress{Report: func(facts.Removals, string) { cut() }})
		cut()
		// A cut after the last stage comes too late to stop anything.
		if left, lookErr := s.inspect(); assert.NoError(t, lookErr) && left.Remove.Total > 0 {
			require.ErrorIs(t, err, context.Canceled)
		} else {
			require.NoError(t, err)
		}
	}
	assert.GreaterOrEqual(t, cuts, 8)
	assert.Equal(t, "./server/db/snapshots/etcd-snapshot-1\n./server/token", s.h.Run("cd '/data/my rke2'; find . ! -type d | sort"))
	assert.Empty(t, s.h.Run("ls -d /etc/rancher /var/lib/{rancher,kubelet} /run/k3s /usr/local/lib/systemd/system/rke2* 2>/dev/null || true"))

	// The run that was approved still knows the folder, which nothing on the host names any more.
	s.h.Run("mkdir '/data/my rke2/agent'")
	assert.Contains(t, names(s.finish(first)), "/data/my rke2/server/token")
	s.h.Run("test ! -e '/data/my rke2/agent'")
}

func TestNoDataIsDeletedThroughAMountOrASymlink(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const pod = "/var/lib/kubelet/pods/p"
	s.h.Run(`mkdir -p /srv/{disk/inner,memory,linked,busy,hung} /var/lib/kubelet /etc/kubernetes/ssl /run/lab
mount -t tmpfs tmpfs /srv/memory; mount -t tmpfs tmpfs /srv/disk/inner
for dir in disk disk/inner memory linked busy hung; do echo alive >/srv/$dir/canary; done
mount --mkdir --bind /srv/memory /var/lib/kubelet/plugins/csi/globalmount
mount --mkdir --rbind /srv/disk ` + pod + `/subpath
for name in 'a b' "it's \"\$(touch pwned)\"" $'two\nlines' 'back\040slash' $'ends\n'; do mount --mkdir --bind /srv/linked "` + pod + `/$name"; done
ln -s /srv/linked ` + pod + `/link; ln -s /srv/linked /var/lib/etcd; ln -s /srv /opt/rke; mkdir -p /srv/etc/kubernetes; echo alive >/srv/etc/kubernetes/canary
mount --mkdir --bind /srv/busy ` + pod + `/busy; touch ` + pod + `/own-file`)
	holder := s.h.Run("cd " + pod + "/busy; sleep 999 </dev/null &>/dev/null & echo $!")
	canaries := func() {
		t.Helper()
		assert.Equal(t, strings.Repeat("alive", 7), s.h.Run("cat /srv/{disk,disk/inner,memory,linked,busy,hung,etc/kubernetes}/canary | tr -d '\n'"))
	}

	pinned := s.plan()
	assert.Contains(t, s.problem(s.purge(pinned), spec.CodeMountStuck).Message, pod+"/busy")
	s.h.Run("test -e " + pod + "/own-file -a -e " + pod + "/busy/canary")
	canaries()

	// A lab host has no /dev/fuse, so a umount that never returns stands in for a dead file server.
	s.h.Run("kill " + holder + "; mount --mkdir --bind /srv/hung " + pod + `/nfs
printf '#!/bin/sh\ncase $2 in */nfs) exec sleep 999;; esac\nexec /usr/bin/umount "$@"\n' >/usr/local/bin/umount; chmod 755 /usr/local/bin/umount`)
	s.access.SSH.Timeout = spec.Duration(8 * time.Second)
	assert.Contains(t, s.problem(s.purge(pinned), spec.CodeMountStuck).Message, "unmounting "+pod+"/nfs did not finish")
	s.h.Run("test -e " + pod + "/own-file -a -e " + pod + "/nfs/canary")
	s.access.SSH.Timeout = spec.Duration(time.Minute)

	// A mount that comes between the last scan and the delete.
	s.h.Run(`rm /usr/local/bin/umount; mkdir /var/log/pods /var/log/containers
printf '#!/bin/sh\nmkdir /run/lab/once && mount --mkdir --bind /srv/disk /var/log/containers/late\nexec /usr/bin/rm "$@"\n' >/usr/local/bin/rm; chmod 755 /usr/local/bin/rm`)
	kept := s.finish(pinned)
	canaries()
	s.h.Run("test -d /run/lab/once -a ! -e /var/lib/kubelet -a ! -e /var/log/containers -a ! -e /pwned")
	assert.Subset(t, names(kept), []string{"/var/lib/etcd", "/opt/rke/etc/kubernetes"})
}

func TestRKEsFilesGoUnderEveryPrefix(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.h.InstallRKE(lab.RKE{})
	s.h.Run(`for prefix in "" /opt/rke /data/rke; do
  mkdir -p $prefix/{var/lib/etcd,etc/kubernetes/ssl}; touch $prefix/var/lib/etcd/member $prefix/etc/kubernetes/ssl/kube-etcd-192-0-2-1.pem
done
mkdir -p /opt/rke/etcd-snapshots /var/lib/longhorn /var/log/pods; touch /opt/rke/etcd-snapshots/1.zip
mount -t tmpfs tmpfs /var/lib/etcd; touch /var/lib/etcd/member; mount --mkdir --bind /var/lib/kubelet /var/lib/kubelet`)
	s.h.Start(
		lab.Container{Name: "kube-proxy", Labels: map[string]string{"io.rancher.rke.container.name": "kube-proxy"}, Binds: []string{"/data/rke/etc/kubernetes:/k"}},
		lab.Container{Name: "logs", Binds: []string{"/var/log/pods:/pods"}},
	)
	pinned := s.plan()
	s.h.Run("chattr +i /var/lib/etcd/member")
	assert.Contains(t, s.problem(s.purge(pinned), spec.CodeResidue).Message, "/var/lib/etcd/member")
	s.h.Run("chattr -i /var/lib/etcd/member")

	kept := s.finish(pinned)
	assert.Equal(t, "/opt/rke/etcd-snapshots/1.zip", s.h.Run("find /opt/rke /data/rke /var/lib/etcd -type f; test ! -e /etc/kubernetes -a ! -e /var/lib/kubelet"))
	assert.Equal(t, []string{"logs"}, s.h.Running())
	assert.ElementsMatch(t, []string{"logs", "/opt/rke/etcd-snapshots", "/var/lib/longhorn", "/var/log/pods", "/var/lib/etcd"},
		slices.DeleteFunc(names(kept), func(name string) bool { return strings.HasPrefix(name, "/usr/bin/") }))
	s.h.Run("mountpoint /var/lib/etcd; test -d /var/log/pods")
}

func TestADangerousDataFolderIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.h.Run("mkdir -p /etc/rancher/k3s /data /home/agent; ln -s /home /data/link")
	configure := func(text string) { s.h.WriteFile("/etc/rancher/k3s/config.yaml", []byte(text), 0o600) }
	for _, value := range []string{"/", "/data/link", "/data/link/agent", "/home", "k3s", "/data/../etc", "[secret-token"} {
		configure("data-dir: " + value)
		_, err := s.inspect()
		assert.NotContains(t, s.problem(err, spec.CodeUnsafeFolder).Message, "secret-token")
	}

	configure("")
	pinned := s.plan()
	configure("data-dir: /data/k3s")
	s.problem(s.purge(pinned), spec.CodeIdentityChanged)
	s.h.Run("test -d /home/agent -a -d /etc/rancher/k3s")
}

func TestOtherPeoplesContainersKeepTheirRuntime(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.h.SwapDockerForContainerd()
	s.h.Install(lab.K3s, lab.InstallOptions{})
	s.h.StartInContainerd(lab.EmbeddedContainerd, "builds", "runner")
	kept := s.finish(s.plan())
	assert.Subset(t, names(kept), []string{"builds/runner", "/run/k3s", "/var/lib/rancher/k3s/agent/containerd"})
	assert.Equal(t, 1, s.h.Idlers())
	s.h.Run("test -d /var/lib/rancher/k3s/agent/containerd -a ! -e /var/lib/rancher/k3s/agent/server-ca.crt")
}
