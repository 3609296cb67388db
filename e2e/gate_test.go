package e2e_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/lab"
	"github.com/sundown/sundown/internal/lab/fakerke"
	"github.com/sundown/sundown/internal/lab/tools"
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
	sh.env = append(sh.env, "PATH="+filepath.Dir(terraform), "CHECKPOINT_DISABLE=1")
	configure := func(second string) {
		sh.write("main.tf", fmt.Sprintf(plannedRKE, hosts[0].Address, second, filepath.Base(l.KeyFile), hosts[1].Address))
	}
	configure("terraform_data.vm.output.address")
	sh.write("bad.tfvars", `user = "nodocker"`)
	sh.write("good.tfvars", `user = "rke"`)
	require.NoError(t, fakerke.Install(filepath.Join(l.Dir, "plugins")))
	sh.spawn(exec.Command(terraform, "init", "-plugin-dir=plugins")).wait().exits(0)

	unchecked := sh.run("preflight", "--from", ".", "--var-file", "good.tfvars", "--json").exits(3)
	assert.Equal(t, []string{"node 2 of rke_cluster.this node-unchecked", hosts[0].Address + " host-key-unknown"}, unchecked.problems())
	assert.Contains(t, unchecked.stderr, "`sundown apply`")

	configure(fmt.Sprintf("%q", hosts[1].Address))
	denied := sh.run("preflight", "--from", ".", "--var-file", "bad.tfvars", "--accept-new-host-keys", "--json").exits(3)
	assert.Equal(t, []string{hosts[1].Address + " docker-denied"}, denied.problems())
	assert.Contains(t, denied.stderr, "the login in "+l.Dir+" wins")

	sh.write("sundown.yaml", "name: new\nnodesFrom: .\nkubernetes: {kubeconfigFrom: .}\nterraform: {dir: ., varFiles: [good.tfvars]}\n")
	assert.Contains(t, sh.run("preflight").exits(0).stdout, "Preflight passed")
	assert.NoFileExists(t, filepath.Join(l.Dir, "terraform.tfstate"))
}

func TestTheGateLetsALiveClusterGainAndLoseNodes(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{NoRancher: true, NoMachines: true})
	fresh := w.Host()
	w.WriteFile(".ssh/known_hosts", contents(t, w.KnownHosts))
	w.write("cluster.yml", fmt.Sprintf("ssh_key_path: %s\nnodes:\n- {address: %s, user: rke}\n- {address: %s, user: rke}\n",
		w.KeyFile, w.Hosts[0].Address, fresh.Address))
	w.write("sundown.yaml", w.run("init", "--from", "cluster.yml").exits(0).stdout)
	before := w.look()

	assert.Contains(t, w.run("preflight").exits(0).stdout, "Preflight passed", "with no kubeconfig yet")
	w.write("kube_config_cluster.yml", contents(t, w.Kubernetes.Kubeconfig))
	assert.Contains(t, w.run("preflight").exits(0).stdout, "Preflight passed")
	assert.Equal(t, []string{"node2 node-left-out"}, w.run("plan", "--json").exits(3).problems(), "a teardown is not so lenient")

	fresh.InstallRKE(lab.RKE{CA: w.NewCA()})
	assert.Equal(t, []string{fresh.Address + " wrong-cluster"}, w.run("preflight", "--json").exits(3).problems())
	assert.Equal(t, before, w.look())
}
