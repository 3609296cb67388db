package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/fakerke"
)

// rkeOnNewMachines has a node for each user. An output is unknown until its machine exists, as an address is in a cloud.
func rkeOnNewMachines(users string) string {
	return fakerke.Requirement + fmt.Sprintf(`
locals { users = split(" ", %q) }
resource "terraform_data" "vm" {
  count = length(local.users)
  input = var.hosts[count.index]
}
resource "rke_cluster" "staging" {
  dynamic "nodes" {
    for_each = local.users
    content {
      address           = terraform_data.vm[nodes.key].output.address
      hostname_override = var.hosts[nodes.key].name
      user              = nodes.value
    }
  }
}
`, users)
}

// newFolder is a Terraform folder for the hosts that has no state yet, with a spec that names nothing else.
func newFolder(t *testing.T, l *lab.Lab, hosts []*lab.Host, config string) *lab.Machines {
	m := l.Machines(hosts, lab.MachinesOptions{Config: "\n"})
	require.NoError(t, os.Remove(filepath.Join(m.Dir, "terraform.tfstate")))
	m.Configure(config)
	plugins := filepath.Join(l.Dir, "plugins")
	require.NoError(t, fakerke.Install(plugins))
	m.Run("init", "-plugin-dir="+plugins)
	writeSpec(l, spec.Spec{Terraform: &spec.Terraform{Dir: m.Dir, Binary: m.Binary}})
	return m
}

func TestANodeThatDeniesDockerStopsAnApplyBeforeTheClusterIsTouched(t *testing.T) {
	l, hosts, sh := newHosts(t, 2)
	m := newFolder(t, l, hosts, rkeOnNewMachines("rke nodocker"))

	assert.Equal(t, []string{"node2 docker-denied"}, sh.Run("apply", "--yes", "--json").Exits(4).Problems())
	machines := m.State()
	assert.Equal(t, []string{"terraform_data.vm[0]", "terraform_data.vm[1]"}, m.Addresses())

	// The mended configuration is not the one that was approved.
	m.Configure(rkeOnNewMachines("rke admin"))
	changed := sh.Run("apply", "--yes", "--json").Exits(4)
	assert.Equal(t, []string{"plan-changed"}, changed.Problems())
	assert.Equal(t, 1, strings.Count(changed.Stderr, "[plan-changed]"))
	assert.Equal(t, machines, m.State())
	sh.Run("approve", "staging", "--yes").Exits(0)
	cluster := m.State()
	assert.Contains(t, cluster, "rke_cluster.staging")
	assert.Equal(t, machines, without(cluster, "rke_cluster.staging"))

	// Now that the machines are there, preflight can tell.
	const extra = `resource "terraform_data" "extra" {}`
	m.Configure(rkeOnNewMachines("nodocker admin") + extra)
	assert.Equal(t, []string{"node1 docker-denied"}, sh.Run("apply", "--yes", "--json").Exits(3).Problems())
	m.Configure(fakerke.Requirement + extra)
	deletion := sh.Run("apply", "--yes", "--json").Exits(3)
	assert.Equal(t, []string{"terraform-cluster"}, deletion.Problems())
	assert.Contains(t, deletion.Stderr, "sundown destroy")
	assert.Equal(t, cluster, m.State())

	m.Configure(rkeOnNewMachines("rke admin") + extra)
	plain := sh.Run("apply", "--yes", "--json").Exits(0).Report()
	assert.Equal(t, []spec.Step{spec.StepApply}, plain.Phases)
	assert.Equal(t, cluster, without(m.State(), "terraform_data.extra"))
	m.Run("plan", "-detailed-exitcode")
}

func TestAnInterruptedApplyCreatesNothingUntilSomeoneHasLooked(t *testing.T) {
	l, _, sh := newHosts(t, 0)
	m := l.Machines(nil, lab.MachinesOptions{Config: "\n"})
	writeSpec(l, spec.Spec{Terraform: &spec.Terraform{Dir: m.Dir, Binary: m.Binary}})
	m.Configure(`
resource "terraform_data" "first" {
  provisioner "local-exec" { command = "test -e began || { touch began; sleep 600; }" }
}
resource "terraform_data" "second" { input = terraform_data.first.id }`)

	apply := sh.Start("apply", "--yes")
	apply.Until("the provisioner", func() bool {
		_, err := os.Stat(filepath.Join(m.Dir, "began"))
		return err == nil
	})
	apply.Kill()

	resumed := sh.Run("apply", "--yes", "--json").Exits(4)
	assert.Equal(t, []string{"terraform-partial"}, resumed.Problems())
	assert.Equal(t, []string{"terraform_data.first"}, m.Addresses())

	// The interrupt left the first one tainted.
	m.Run("untaint", "terraform_data.first")
	sh.Run("apply", "--yes").Exits(0)
	assert.Equal(t, []string{"terraform_data.first", "terraform_data.second"}, m.Addresses())
}
