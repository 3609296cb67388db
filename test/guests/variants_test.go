//go:build vm

package guests_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab/guest"
	"github.com/sundown/sundown/test/lab/tools"
)

func init() { slowTools = append(guest.Old.Tools(), tools.Containerd2) }

func TestNothingOfAnOlderIPVSWorkerComesBackAfterAReboot(t *testing.T) {
	t.Parallel()
	n := newNode(t, guest.Start)
	c := guest.NewCluster(n.lab, guest.ClusterOptions{Release: &guest.Old, ProxyMode: guest.IPVS})
	n.Install(guest.Old)
	// The operator balances something with IPVS too.
	n.Run("ipvsadm --add-service --tcp-service 203.0.113.9:25 --scheduler rr")
	n.furnish()
	c.Join(n.Guest)
	n.runWorkload(c)
	require.Contains(t, n.Run("ipvsadm --save --numeric"), n.Address+":30080")
	require.Contains(t, n.Run("cat /var/lib/kubelet/config.yaml"), `containerRuntimeEndpoint: ""`)

	purged := n.assertClean(n.purge("root").Exits(0).Report())

	n.Run("ctr --namespace builds tasks kill --signal KILL runner") // it ignores SIGTERM, and would hold the reboot up
	n.Reboot()
	n.reached("rebooted")
	for _, change := range n.Record().Since(purged) {
		_, wasOwn := n.before[change.Thing]
		if change.Before == guest.Absent && !wasOwn && !excused(change) {
			t.Errorf("came back: %v", change)
		}
	}
	assert.Equal(t, "disabled\ninactive\n0", n.Run(
		"systemctl is-enabled kubelet || true; systemctl is-active kubelet || true; sysctl -n net.ipv4.conf.all.route_localnet"))
}

func TestASudoUserPurgesAnNFTablesWorkerOnContainerd2(t *testing.T) {
	t.Parallel()
	n := newNode(t, guest.Start)
	c := guest.NewCluster(n.lab, guest.ClusterOptions{ProxyMode: guest.NFTables})
	for _, program := range []string{"containerd", "containerd-shim-runc-v2", "ctr"} {
		n.Upload(filepath.Join(tools.Need(t, tools.Containerd2), program), "/usr/bin/"+program)
	}
	require.Regexp(t, `Server:\s+Version:\s+v?2\.`, n.Run("systemctl restart containerd; ctr version"))
	n.furnish()
	c.Join(n.Guest)
	n.runWorkload(c)
	require.Contains(t, n.Run("nft list table ip kube-proxy"), "30080")

	n.assertClean(n.purge("admin").Exits(0).Report())

	n.assertJoinsAnother(guest.NewCluster(n.lab, guest.ClusterOptions{ProxyMode: guest.NFTables}))
}
