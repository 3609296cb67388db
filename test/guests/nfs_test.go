//go:build vm

package guests_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/sundown/sundown/test/lab/guest"
)

const exportOrders = `mkdir -p /srv/orders /etc/nfs.conf.d
echo 'order 1' >/srv/orders/ledger
echo '/srv/orders *(rw,no_root_squash,no_subtree_check,fsid=0)' >/etc/exports
printf '[nfsd]\nvers3=n\ngrace-time=10\nlease-time=10\n' >/etc/nfs.conf.d/lab.conf
systemctl start nfs-server`

// Every wait is bounded by guest.Patience, so a purge that hung with the mount would fail this test.
func TestAStoppedNFSServerBlocksTheNodeAndLosesNoData(t *testing.T) {
	t.Parallel()
	n := newNode(t, guest.Start)
	server := guest.Start(n.lab, "files")
	c := guest.NewCluster(n.lab, guest.ClusterOptions{})
	server.Run(exportOrders)
	n.furnish()
	c.Join(n.Guest)
	shop := guest.Pod("shop", "echo 'order 2' >>/orders/ledger; while date; do sleep 1; done >/orders/clock &")
	mount(shop, "/orders", corev1.VolumeSource{NFS: &corev1.NFSVolumeSource{Server: server.Address, Path: "/"}})
	c.Run(n.Guest, shop)
	server.Run("until test -e /srv/orders/clock; do sleep 1; done; systemctl stop nfs-server")
	n.reached("the server stopped")

	blocked := n.purge("root").Exits(4).Report()
	require.Len(t, blocked.Problems, 1)
	assert.Contains(t, blocked.Problems[0].Message, "default/shop")
	assert.Contains(t, blocked.Problems[0].Fix, "server back")
	assert.Equal(t, n.Address, blocked.Problems[0].Node)
	n.Run("grep ' /var/lib/kubelet/pods/.* nfs4 ' /proc/mounts; test -e /etc/kubernetes/pki/ca.crt")
	assert.Equal(t, "order 1\norder 2", server.Run("cat /srv/orders/ledger"))

	// With the server back, a careless delete would reach the data.
	server.Run("systemctl start nfs-server")
	done := n.purge("root").Exits(0).Report()
	assert.Equal(t, "order 1\norder 2", server.Run("test -e /srv/orders/clock; cat /srv/orders/ledger"))
	assert.Empty(t, n.Run("cat /run/mount/utab"))
	assertDifferenceIsKept(t, n.before, n.Record(), done.Nodes[0])
}
