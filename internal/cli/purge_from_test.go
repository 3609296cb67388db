package cli

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/simulated"
)

func TestAPurgeTakesItsHostsFromASource(t *testing.T) {
	sh, cluster := newShell(t, 3)
	s, err := spec.Load(filepath.Join(cluster.Dir, "sundown.yaml"))
	require.NoError(t, err)
	sh.Write("k0sctl.yaml", fmt.Sprintf("apiVersion: k0sctl.k0sproject.io/v1beta1\nkind: Cluster\n"+
		"spec: {hosts: [{role: single, ssh: {address: %s, port: %d, user: rke, keyPath: key}}]}", cluster.Hosts[0].Address, s.SSH.Port))
	sh.Write("kubeone.yaml", fmt.Sprintf("apiVersion: kubeone.k8c.io/v1beta2\nkind: KubeOneCluster\n"+
		"controlPlane: {hosts: [{privateAddress: %s, sshPort: %d, sshUsername: rke, sshPrivateKeyFile: key}]}", cluster.Hosts[1].Address, s.SSH.Port))
	unlisted := cluster.Hosts[2].Containers()

	assert.Contains(t, sh.Run("purge", "--from", "k0sctl.yaml", "node1").Exits(2).Stderr, "takes no others")
	assert.Contains(t, sh.Run("purge", "--from", "kubeconfig").Exits(2).Stderr, "lists no nodes")
	for i, source := range []string{"k0sctl.yaml", "kubeone.yaml"} {
		require.Greater(t, len(cluster.Hosts[i].Containers()), 1)
		sh.Run("purge", "--yes", "--known-hosts", "known_hosts", "--from", source).Exits(0)
		assert.Equal(t, []string{simulated.Bystander}, cluster.Hosts[i].Containers())
	}
	assert.Equal(t, unlisted, cluster.Hosts[2].Containers())
}
