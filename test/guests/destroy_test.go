//go:build vm

package guests_test

import (
	"errors"
	"fmt"
	"net"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/guest"
)

// The purge takes the API server with it, so the run that resumes has no cluster left to ask.
// This guest needs two cores, so the test runs alone.
func TestDestroyResumesAfterAKillInThePurgeOfTheControlPlane(t *testing.T) {
	n := newNode(t, guest.StartLarge)
	n.furnish()
	c := guest.InitCluster(n.Guest, guest.ClusterOptions{})
	n.runWorkload(c)
	n.shell.Write("sundown.yaml", fmt.Sprintf("name: real\nkubernetes: {kubeconfig: %s}\nssh: {user: admin, keyFile: %s, knownHosts: %s}\npurge: {scope: host}\n",
		c.Kubeconfig, n.lab.KeyFile, n.lab.KnownHosts))

	first := n.shell.Start("destroy", "--yes")
	first.Until("the API server's end", func() bool {
		conn, err := net.DialTimeout("tcp", net.JoinHostPort(n.Address, "6443"), time.Minute)
		if err == nil {
			time.Sleep(time.Second) // each connection costs the guest
			assert.NoError(t, conn.Close())
		}
		return errors.Is(err, syscall.ECONNREFUSED)
	})
	first.Kill()
	n.reached("killed")
	n.Run("test -d /var/lib/etcd/member; ip link show cni0")

	report := n.shell.Run("destroy", "--yes", "--json").Exits(0).Report()
	n.reached("destroyed")
	assert.Equal(t, spec.StatusDone, report.Status)
	n.assertClean(report)
	n.Run("test ! -e /var/lib/etcd/member")
}
