package e2e_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/tools"
)

func TestAResumedRunKeepsItsNodesAndReadsTheirKeysFromClusterYML(t *testing.T) {
	w := newWorld(t, 1, lab.ClusterOptions{NoRancher: true, NoMachines: true})
	h, other := w.Hosts[0], w.Host() // the other is the bastion, and later listed as a node
	other.LeftoverPod("web")
	untouched := other.Containers()
	h.ConfigureSSHD("AllowUsers rke@" + other.Address)
	denying := denyRemovals(w, 0)
	key := contents(t, w.KeyFile)
	config := fmt.Sprintf("bastion_host: {address: %s, user: nodocker, ssh_key: %q}\nnodes:\n- {address: %s, user: rke, ssh_key: %q, docker_socket: %s}\n",
		other.Address, key, h.Address, key, w.Spec.Nodes[0].DockerSocket)
	w.Write("cluster.yml", config)
	w.Write("kube_config_cluster.yml", contents(t, w.Kubernetes.Kubeconfig))
	draft := w.Run("init", "--from", "cluster.yml", "--name", "staging").Exits(0).Stdout
	w.Write("sundown.yaml", draft+"ssh: {user: nodocker, knownHosts: known_hosts}\n")
	assert.Equal(t, []string{"node1 docker-read-only"}, w.Run("destroy", "--yes", "--json").Exits(4).Problems())

	denying.lift()
	w.Write("other.yml", config)
	w.Write("moved.yaml", "name: staging\nnodesFrom: other.yml\n")
	assert.Contains(t, w.Run("destroy", "--yes", "-f", "moved.yaml").Exits(3).Stderr, "another cluster called staging")
	w.Write("moved.yaml", regexp.MustCompile(`(?m)^nodesFrom: .*`).ReplaceAllString(draft, "nodesFrom: other.yml"))
	assert.Contains(t, w.Run("destroy", "--yes", "-f", "moved.yaml").Exits(3).Stderr, "nodesFrom is new")

	w.Write("cluster.yml", config+fmt.Sprintf("- {address: %s, user: rke, ssh_key: %q}\n", other.Address, key))
	w.Write("known_elsewhere", contents(t, w.KnownHosts))
	w.Write("known_hosts", "")
	w.Write("sundown.yaml", draft+"ssh: {knownHosts: known_elsewhere}\n")
	assert.Len(t, w.Run("destroy", "--yes", "--json").Exits(0).Report().Nodes, 1)
	w.assertPurged()
	assert.Equal(t, untouched, other.Containers())
}

func TestAnInventoryIsPurgedThroughItsJumpHost(t *testing.T) {
	l, hosts, sh := newHosts(t, 2)
	h, jump := hosts[0], hosts[1]
	h.ConfigureSSHD("AllowUsers rke@" + jump.Address)
	h.Bystander()
	h.LeftoverPod("web")
	jump.LeftoverPod("web")
	untouched := jump.Containers()
	sh.Vars = append(sh.Vars, "PATH="+filepath.Dir(tools.Need(t, tools.Ansible)))
	sh.Write("hosts.ini", fmt.Sprintf("gate ansible_host=%[1]s\n[k3s_cluster]\nworker ansible_host=%[2]s ansible_become_password=hunter2hunter2\n"+
		"[all:vars]\nansible_user=rke\nansible_ssh_private_key_file=%[3]s\nansible_ssh_common_args='-o ProxyJump=nodocker@%[1]s'\n",
		jump.Address, h.Address, filepath.Base(l.KeyFile)))
	sh.Write("sundown.yaml", "name: old\nnodesFrom: hosts.ini\nssh: {knownHosts: known_hosts}\n")

	sh.Run("destroy", "--yes").Exits(0)
	assert.Equal(t, []string{"etcd"}, h.Containers())
	assert.Equal(t, untouched, jump.Containers())
	sh.AssertNoSecrets([]string{"hunter2"})
}
