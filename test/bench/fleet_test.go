package bench

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/tools"
)

const (
	leftovers = 17
	bystander = "etcd"
)

// A fleet is the hosts on which all contenders take turns. Each has a bystander.
type fleet struct {
	t     *testing.T
	lab   *lab.Lab
	shell *operator.Shell
	hosts []*lab.Host
	// addresses are the hosts', by the round trip over which they lead there.
	addresses map[time.Duration][]string
	// config is the file that holds sshConfig, and sockets the folder of Ansible's logins.
	config, sockets string
}

func newFleet(t *testing.T, size int, roundTrips []time.Duration) *fleet {
	l := lab.New(t)
	f := &fleet{t: t, lab: l, hosts: l.Hosts(size), addresses: map[time.Duration][]string{}, sockets: filepath.Join(l.Dir, "sockets")}
	f.shell = operator.NewShell(t, l.Dir, "PATH="+os.Getenv("PATH")+":"+filepath.Join(tools.Need(t, tools.HostSystem), "bin"))
	var known strings.Builder
	for i, h := range f.hosts {
		h.Bystander()
		for j, roundTrip := range roundTrips {
			address := h.Address
			if roundTrip > 0 {
				address = netip.AddrFrom4([4]byte{127, 1, byte(j), byte(i + 1)}).String()
				delay(t, address+":22", h.Address+":22", roundTrip)
			}
			f.addresses[roundTrip] = append(f.addresses[roundTrip], address)
			fmt.Fprintln(&known, address, h.HostKey())
		}
	}
	l.WriteFile(filepath.Base(l.KnownHosts), known.String())
	f.config = l.WriteFile(".ssh/config", fmt.Sprintf(sshConfig, l.KeyFile, l.KnownHosts))
	return f
}

// purge fills the first hosts with leftovers, and times their removal.
func (f *fleet) purge(by *contender, hosts int, roundTrip time.Duration) time.Duration {
	filling := time.Now()
	f.refill(f.hosts[:hosts])
	cmd := by.command(f, f.addresses[roundTrip][:hosts])

	began := time.Now()
	result := f.shell.Spawn(cmd).Wait()
	took := time.Since(began)

	// A contender that fails spoils the page, but does not cut a long benchmark short.
	assert.Zero(f.t, result.Code, "%s: %s", by.Name, result.Stderr)
	for _, h := range f.hosts[:hosts] {
		assert.Equal(f.t, []string{bystander}, h.Running(), "%s on %s", by.Name, h.Name)
		if left := h.Containers(); !assert.Equal(f.t, []string{bystander}, left, "%s on %s", by.Name, h.Name) {
			h.Remove(lists.Filter(left, func(name string) bool { return name != bystander })...)
		}
	}
	f.logOut()
	f.t.Logf("%2d hosts, %4s: %-12s %5.2f s, with %.2f s of CPU of its own, after %.1f s of refilling", hosts, roundTrip, by.Name,
		took.Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), began.Sub(filling).Seconds())
	return took
}

func (f *fleet) refill(hosts []*lab.Host) {
	var group errgroup.Group
	group.SetLimit(2) // each host starts all its containers at once
	for _, h := range hosts {
		group.Go(func() error { h.Leftovers(); return nil })
	}
	require.NoError(f.t, group.Wait())
	for _, h := range hosts {
		require.Len(f.t, h.Running(), leftovers+1)
	}
}

// ping measures the round trip that is really obtained, by SSH keepalives.
func (f *fleet) ping(roundTrip time.Duration) (pings sample) {
	pool := ssh.NewPool(nil)
	defer pool.Close()
	access := facts.Access{Address: f.addresses[roundTrip][0], SSH: spec.SSH{
		User: "rke", KeyFile: f.lab.KeyFile, KnownHosts: f.lab.KnownHosts, Timeout: spec.Duration(operator.Patience),
	}}
	require.NoError(f.t, pool.Fresh(f.t.Context(), access, func(ctx context.Context, conn *ssh.Conn) error {
		for range 11 {
			began := time.Now()
			if err := conn.Check(ctx); err != nil {
				return err
			}
			pings = append(pings, time.Since(began))
		}
		return nil
	}))
	return pings
}
