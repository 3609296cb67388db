package etcd

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

func TestMembersLeaveARealEtcd(t *testing.T) {
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	t.Setenv("XDG_CACHE_HOME", cache) // the lab's programs must not move with HOME
	t.Setenv("HOME", t.TempDir())
	first := map[facts.Installer]func(*testing.T, *world){facts.ByK0s: k0sRoles, facts.ByKubespray: kubesprayRolesAndEvents}
	for installer, layout := range map[facts.Installer]lab.EtcdLayout{
		facts.ByRKE: lab.RKEEtcd, facts.ByKubeadm: lab.KubeadmEtcd, facts.ByK0s: lab.K0sEtcd, facts.ByKubespray: lab.KubesprayEtcd,
	} {
		t.Run(string(installer), func(t *testing.T) {
			w := newWorld(t, installer, layout)
			if check := first[installer]; check != nil {
				check(t, w)
			}
			leaveOneByOne(t, w)
		})
	}
}

func leaveOneByOne(t *testing.T, w *world) {
	ctx, first, second, third := t.Context(), w.node(0), w.node(1), w.node(2)
	cluster := OnPeers(w.access, w.installer, []Peer{w.peers[2], w.peers[0]})
	leave := func(m facts.Member, timeout time.Duration) (string, error) {
		return Leave(ctx, cluster, m, timeout, func(string) {})
	}

	_, err := Inspect(ctx, cluster, []facts.Member{third, second, first})
	assert.Equal(t, first.Name, requireProblem(t, err, spec.CodeQuorum).Node)
	_, err = Inspect(ctx, cluster, []facts.Member{third, second})
	assert.Contains(t, requireProblem(t, err, spec.CodeQuorum).Message, "at once")
	notes, err := Inspect(ctx, cluster, []facts.Member{third})
	require.NoError(t, err)
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0], "cannot lose another member")

	// This is also the peer that is asked first.
	w.etcd.Stop(w.hosts[2])
	require.Equal(t, []string{"node1", "node2", "node3"}, w.etcd.Members())
	_, err = leave(second, 0)
	assert.Contains(t, requireProblem(t, err, spec.CodeQuorum).Message, "node3 (unhealthy)")
	_, err = HasMember(ctx, cluster, facts.Member{Name: "behind-nat", Addresses: []string{"192.0.2.9"}}, false)
	assert.Contains(t, requireProblem(t, err, spec.CodeAmbiguous).Message, "node3")
	assert.Equal(t, []string{"node1", "node2", "node3"}, w.etcd.Members())

	for _, step := range []struct {
		node   facts.Member
		detail string
		left   []string
	}{
		{third, "removed the member", []string{"node1", "node2"}},
		{third, "no longer a member", []string{"node1", "node2"}},
		{second, "removed the member", []string{"node1"}},
	} {
		detail, err := leave(step.node, time.Minute)
		require.NoError(t, err)
		assert.Contains(t, detail, step.detail)
		assert.Equal(t, step.left, w.etcd.Members())
	}
	_, err = leave(first, 0)
	assert.Contains(t, requireProblem(t, err, spec.CodeQuorum).Message, "last member")

	impostor := w.peers[0]
	impostor.Pin = w.peers[1].Pin
	_, err = OnPeers(w.access, w.installer, []Peer{impostor}).Members(ctx)
	require.ErrorContains(t, err, "cannot use etcd on node1", "a peer is the host that preflight saw")

	unprivileged := w.peers[0]
	unprivileged.Access.SSH.User = "nodocker"
	_, err = OnPeers(w.access, w.installer, []Peer{unprivileged}).Members(ctx)
	assert.ErrorContains(t, err, "nodocker")
}

type world struct {
	installer facts.Installer
	access    Hosts
	hosts     []*lab.Host
	peers     []Peer
	etcd      *lab.Etcd
}

func newWorld(t *testing.T, installer facts.Installer, layout lab.EtcdLayout) *world {
	l := lab.New(t)
	pool := ssh.NewPool(nil)
	w := &world{installer: installer, access: Hosts{Pool: pool.Remote(), ExecInRKE: host.ExecInRKE}, hosts: l.Hosts(3)}
	t.Cleanup(func() { _ = pool.Close() })
	user := "admin"
	if installer == facts.ByRKE {
		user = "rke"
	}
	for _, h := range w.hosts {
		access := facts.Access{Address: h.Address, SSH: spec.SSH{User: user, KeyFile: l.KeyFile, KnownHosts: l.KnownHosts, Timeout: spec.Duration(time.Minute)}}
		if installer == facts.ByRKE {
			h.InstallRKE(lab.RKE{ControlPlane: true})
		}
		found, err := host.Inspect(t.Context(), w.access.Pool, access, spec.ScopeContainers, 0)
		require.NoError(t, err)
		w.peers = append(w.peers, Peer{Name: h.Name, Access: access, Pin: facts.Pin{ID: found.ID, CAs: found.CAs}})
	}
	w.etcd = l.Etcd(layout, w.hosts...)
	return w
}

func (w *world) node(i int) facts.Member {
	return facts.Member{Name: w.hosts[i].Name, Addresses: []string{w.hosts[i].Address}, Installer: w.installer}
}

func requireProblem(t *testing.T, err error, code spec.Code) spec.Problem {
	t.Helper()
	var problem spec.Problem
	require.ErrorAs(t, err, &problem)
	require.Equal(t, code, problem.Code, problem.Message)
	return problem
}
