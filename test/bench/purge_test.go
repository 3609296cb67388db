package bench

import (
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/tools"
)

const (
	leftovers = 17
	bystander = "etcd"
)

// sshConfig is both sides'. The key exchange is the one that Sundown agrees on with the lab's
// sshd. OpenSSH 9's own choice takes far more CPU, which would flatter Sundown.
const sshConfig = `User rke
IdentityFile %s
UserKnownHostsFile %s
KexAlgorithms curve25519-sha256
`

// sshShell has ssh, and a configuration that leads to the lab's hosts.
func sshShell(t *testing.T, l *lab.Lab) *operator.Shell {
	l.WriteFile(".ssh/config", fmt.Sprintf(sshConfig, l.KeyFile, l.KnownHosts))
	return operator.NewShell(t, l.Dir, "PATH="+os.Getenv("PATH")+":"+filepath.Join(tools.Need(t, tools.HostSystem), "bin"))
}

const sshLoop = `for host; do
  ssh -n -F .ssh/config "$host" 'docker rm --force --volumes $(docker ps --all --quiet --filter label=io.kubernetes.docker.type)' &
done
wait`

// purgeOver is the contest on Docker hosts that are a round trip away.
func purgeOver(roundTrip time.Duration) func(*testing.T, int) contest {
	return func(t *testing.T, hosts int) contest {
		f := newFleet(t, hosts, roundTrip)
		return contest{
			sundown: func(t *testing.T) usage {
				return f.purge(t, sundown(t, append([]string{"purge", "--yes"}, f.addresses...)...))
			},
			rival: func(t *testing.T) usage {
				return f.purge(t, exec.Command("sh", append([]string{"-c", sshLoop, "sh"}, f.addresses...)...))
			},
		}
	}
}

// A fleet is the hosts on which both sides take turns. Each has a bystander.
type fleet struct {
	lab       *lab.Lab
	hosts     []*lab.Host
	addresses []string
}

func newFleet(t *testing.T, size int, roundTrip time.Duration) *fleet {
	l := lab.New(t)
	f := &fleet{lab: l, hosts: l.Hosts(size)}
	var known strings.Builder
	for i, h := range f.hosts {
		h.Bystander()
		address := h.Address
		if roundTrip > 0 {
			address = netip.AddrFrom4([4]byte{127, 2, 0, byte(i + 1)}).String()
			delay(t, address+":22", h.Address+":22", roundTrip)
		}
		f.addresses = append(f.addresses, address)
		fmt.Fprintln(&known, address, h.HostKey())
	}
	l.WriteFile(filepath.Base(l.KnownHosts), known.String())
	return f
}

// purge fills the hosts with leftovers, and times their removal.
func (f *fleet) purge(t *testing.T, cmd *exec.Cmd) usage {
	var group errgroup.Group
	group.SetLimit(2) // each host starts all its containers at once
	for _, h := range f.hosts {
		group.Go(func() error { h.Leftovers(); return nil })
	}
	require.NoError(t, group.Wait())
	for _, h := range f.hosts {
		require.Len(t, h.Running(), leftovers+1)
	}

	used := timed(sshShell(t, f.lab), cmd)

	for _, h := range f.hosts {
		assert.Equal(t, []string{bystander}, h.Running(), h.Name)
		assert.Equal(t, []string{bystander}, h.Containers(), h.Name)
	}
	return used
}
