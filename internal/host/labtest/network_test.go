package labtest

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

const networkState = `ip -o address show scope global | cut -d' ' -f2-7; ip -4 route show table all; ip rule; iptables-save | grep -e ^-A
cat /proc/sys/net/ipv4/conf/all/route_localnet`

func TestWhatTheClusterPutOnTheHostsOwnLinksGoes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.h.Run(`ip address add 192.0.2.200/32 dev eth0; ip route add 203.0.113.0/25 via 198.18.0.1; ip route add 192.0.2.0/25 dev eth0 table 200
ip rule add from 192.0.2.200 table 200; iptables -t nat -A POSTROUTING -s 192.0.2.0/24 ! -d 224.0.0.0/4 -j MASQUERADE`)
	before := s.h.Run(networkState)
	s.h.Run(`mkdir -p /etc/kubernetes/manifests /run/flannel /run/cilium; touch /etc/kubernetes/kubelet.conf
printf 'spec:\r\n  containers:\r\n  - env:\r\n    - value: "192.0.2.100"\r\n      name: address\r\n' >/etc/kubernetes/manifests/kube-vip.yaml
ip address add 192.0.2.100/32 dev eth0
echo FLANNEL_NETWORK=198.51.100.0/24 >/run/flannel/subnet.env; ip route add 198.51.100.64/26 via 198.18.0.1
iptables -t nat -A POSTROUTING -s 198.51.100.0/24 ! -d 224.0.0.0/4 -j MASQUERADE
ip rule add fwmark 0x200/0xf00 priority 9 table 2004; ip route add local default dev lo table 2004
echo 1 >/proc/sys/net/ipv4/conf/all/route_localnet`)
	kept := s.finish(s.plan())
	assert.Equal(t, before, s.h.Run(networkState))
	assert.Contains(t, names(kept), "192.0.2.200/32 on eth0")
	assert.Empty(t, s.h.Run("ls /run | grep sundown || true"))
}

// onlyCalicoLetsSSHIn has the effect of a host endpoint. Whether open connections go on is up to the host's own rules.
const onlyCalicoLetsSSHIn = `mkdir -p /var/lib/kubelet; ipset create cali40ssh hash:net; ipset add cali40ssh 198.18.0.0/16
iptables -N cali-INPUT; iptables -A cali-INPUT -m set --match-set cali40ssh src -j ACCEPT
iptables -A INPUT -m comment --comment cali:Cz_u1IQiXIMmKD4c -j cali-INPUT; iptables -A INPUT -i lo -j ACCEPT; iptables -P INPUT DROP
`

func TestAFirewallChangeThatLocksSSHOutIsRolledBack(t *testing.T) {
	t.Parallel()
	for name, ownRule := range map[string]string{"open connections go on": "iptables -A INPUT -p tcp ! --syn -j ACCEPT", "they are cut": "true"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.h.Run(onlyCalicoLetsSSHIn + ownRule)
			before := s.h.Run("iptables -S")
			pinned := s.plan()
			s.access.SSH.Timeout = spec.Duration(6 * time.Second)
			s.problem(s.purge(pinned), spec.CodeFirewallLockout)
			assert.Equal(t, before, s.h.Run("iptables -S"))

			s.access.SSH.Timeout = spec.Duration(time.Minute)
			s.h.Run("iptables -A INPUT -p tcp --dport 22 -j ACCEPT")
			s.finish(pinned)
			assert.Empty(t, s.h.Run("{ iptables -S; ipset list -n; ls /run; } | grep -e cali -e sundown || true"))
		})
	}
}

// dyingPool is that of a worker which is killed once it has changed the firewall.
type dyingPool struct {
	remote.Pool
	changed func() bool
}

func (p dyingPool) Reuse(ctx context.Context, access facts.Access, hostKey string, work remote.Work) error {
	if p.changed() {
		return context.Canceled
	}
	return p.Pool.Reuse(ctx, access, hostKey, work)
}

func TestAResumedPurgeCallsOffTheRollbackOfTheOneBefore(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.h.Run("mkdir -p /var/lib/kubelet; iptables -N KUBE-FIREWALL; iptables -A INPUT -j KUBE-FIREWALL")
	pinned := s.plan()
	pending := func() bool { return s.h.Run("ls /run | grep sundown || true") != "" }
	_, err := host.Purge(t.Context(), dyingPool{s.pool.Remote(), pending}, s.access, pinned, sample, host.Progress{})
	require.ErrorIs(t, err, context.Canceled)
	require.True(t, pending())

	s.finish(pinned)
	assert.False(t, pending())
	assert.NotContains(t, s.h.Run("iptables -S"), "KUBE")
}

func TestAFirewallThatCannotBeReadIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.h.Run(`mkdir -p /var/lib/kubelet; ipset create KUBE-CLUSTER-IP hash:ip; iptables-legacy -t raw -N KUBE-MARK
nft 'add table ip mangle; add chain ip mangle KUBE-MARK; add rule ip mangle KUBE-MARK meta mark set numgen inc mod 2'`)
	for _, c := range []struct{ change, want string }{
		{"true", "table mangle that no iptables-nft"},
		{"nft delete table ip mangle; rm /usr/sbin/iptables{,-legacy}-save", "that no iptables-legacy"},
		{"rm /usr/sbin/nft", "no nft"},
		{"rm /usr/sbin/ipset", "no ipset"},
	} {
		s.h.Run(c.change)
		_, err := s.inspect()
		assert.Contains(t, s.problem(err, spec.CodeHostUnsupported).Message, c.want)
	}
	_, err := host.Inspect(t.Context(), s.pool.Remote(), s.access, spec.ScopeContainers, sample)
	assert.NoError(t, err, "scope containers leaves the firewall alone")
}
