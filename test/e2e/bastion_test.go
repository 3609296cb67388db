package e2e_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/fakerke"
)

const rkeOnMachines = fakerke.Requirement + `
resource "rke_cluster" "this" {
  cluster_name     = "staging"
  kube_config_yaml = %q
  depends_on       = [module.nodes]
  dynamic "nodes" {
    for_each = var.hosts
    content {
      address           = nodes.value.address
      hostname_override = nodes.value.name
      user              = "rke"
      ssh_key           = %q
    }
  }
}
`

func TestInitAndDestroyGoThroughABastionThatOnlySSHConfigKnows(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{NoRancher: true})
	bastion, sh := w.Host(), w.inInfra()
	for _, h := range w.Hosts {
		// The host's default route leads to this process, whose connections then get no answer.
		h.Run(`set -- $(ip route show default); ip route add blackhole "$3"`)
	}
	require.NoError(t, fakerke.Install(filepath.Join(w.Dir, "plugins")))
	sh.Write("rke.tf", fmt.Sprintf(rkeOnMachines, contents(t, w.Kubernetes.Kubeconfig), contents(t, w.KeyFile)))
	w.Machines.Run("init", "-plugin-dir="+filepath.Join(w.Dir, "plugins"))
	w.Machines.Run("apply", "-auto-approve")
	sh.Write("sundown.yaml", sh.Run("init", "--from", ".").Exits(0).Stdout)

	known := "Host *\n UserKnownHostsFile " + w.KnownHosts + "\n"
	w.WriteFile(".ssh/config", known)
	sh.Write("impatient.yaml", contents(t, filepath.Join(sh.Home, "sundown.yaml"))+"ssh: {timeout: 1s}\n")
	assert.Equal(t, []string{"node1 ssh-timeout", "node2 ssh-timeout"}, sh.Run("plan", "-f", "impatient.yaml", "--json").Exits(3).Problems())

	w.WriteFile(".ssh/config", fmt.Sprintf("Host jump\n HostName %s\n User nodocker\n IdentityFile %s\nHost 198.18.*\n ProxyJump jump\n%s",
		bastion.Address, w.KeyFile, known))
	var drained []string
	w.Machines.OnDestroy(func(h *lab.Host) {
		if h == w.Hosts[1] {
			drained = w.Kubernetes.Cordoned()
			w.assertPurged(h)
		}
	})
	sh.Run("destroy", "--yes").Exits(0)
	w.assertGone()
	assert.Equal(t, []string{"node1", "node2"}, drained)
	assert.Equal(t, 1, bastion.Logins(), "all nodes share one connection to the bastion")
	assert.True(t, bastion.Up())

	assert.Contains(t, sh.Run("destroy", "--yes").Exits(0).Stdout, "nothing is left of staging", "the state has lost the nodes and the kubeconfig")
}
