package e2e_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/fakerke"
	"github.com/sundown/sundown/test/lab/tools"
)

const plannedRKE = fakerke.Requirement + `
variable "user" { type = string }
resource "rke_cluster" "this" {
  ssh_key_path = "%[3]s"
  nodes {
    address = %[1]q
    user    = "rke"
    ssh_key = file("%[3]s")
  }
  nodes {
    address = %[2]s
    user    = var.user
  }
}
resource "terraform_data" "vm" {
  input = { address = %[4]q }
}
`

func TestTheGateStopsAnApplyUntilEveryPlannedNodeIsFit(t *testing.T) {
	l, hosts, sh := newHosts(t, 2)
	terraform := tools.Need(t, tools.Terraform)
	sh.Vars = append(sh.Vars, "PATH="+filepath.Dir(terraform), "CHECKPOINT_DISABLE=1")
	configure := func(second string) {
		sh.Write("main.tf", fmt.Sprintf(plannedRKE, hosts[0].Address, second, filepath.Base(l.KeyFile), hosts[1].Address))
	}
	configure("terraform_data.vm.output.address")
	sh.Write("bad.tfvars", `user = "nodocker"`)
	sh.Write("good.tfvars", `user = "rke"`)
	require.NoError(t, fakerke.Install(filepath.Join(l.Dir, "plugins")))
	sh.Spawn(exec.Command(terraform, "init", "-plugin-dir=plugins")).Wait().Exits(0)

	unchecked := sh.Run("preflight", "--from", ".", "--var-file", "good.tfvars", "--json").Exits(3)
	assert.Equal(t, []string{"node 2 of rke_cluster.this node-unchecked", hosts[0].Address + " host-key-unknown"}, unchecked.Problems())
	assert.Contains(t, unchecked.Stderr, "`sundown apply`")

	configure(fmt.Sprintf("%q", hosts[1].Address))
	denied := sh.Run("preflight", "--from", ".", "--var-file", "bad.tfvars", "--accept-new-host-keys", "--json").Exits(3)
	assert.Equal(t, []string{hosts[1].Address + " docker-denied"}, denied.Problems())
	assert.Contains(t, denied.Stderr, "the login in "+l.Dir+" wins")

	sh.Write("sundown.yaml", "name: new\nnodesFrom: .\nkubernetes: {kubeconfigFrom: .}\nterraform: {dir: ., varFiles: [good.tfvars]}\n")
	assert.Contains(t, sh.Run("preflight").Exits(0).Stdout, "Preflight passed")
	assert.NoFileExists(t, filepath.Join(l.Dir, "terraform.tfstate"))
}

func TestTheGateLetsALiveClusterGainAndLoseNodes(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{NoRancher: true, NoMachines: true})
	fresh := w.Host()
	w.WriteFile(".ssh/known_hosts", contents(t, w.KnownHosts))
	w.Write("cluster.yml", fmt.Sprintf("ssh_key_path: %s\nnodes:\n- {address: %s, user: rke}\n- {address: %s, user: rke}\n",
		w.KeyFile, w.Hosts[0].Address, fresh.Address))
	w.Write("sundown.yaml", w.Run("init", "--from", "cluster.yml").Exits(0).Stdout)
	before := w.look()

	assert.Contains(t, w.Run("preflight").Exits(0).Stdout, "Preflight passed", "with no kubeconfig yet")
	w.Write("kube_config_cluster.yml", contents(t, w.Kubernetes.Kubeconfig))
	assert.Contains(t, w.Run("preflight").Exits(0).Stdout, "Preflight passed")
	assert.Equal(t, []string{"node2 node-left-out"}, w.Run("plan", "--json").Exits(3).Problems(), "a teardown is not so lenient")

	fresh.InstallRKE(lab.RKE{CA: w.NewCA()})
	assert.Equal(t, []string{fresh.Address + " wrong-cluster"}, w.Run("preflight", "--json").Exits(3).Problems())
	assert.Equal(t, before, w.look())
}
