package e2e_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

const portsMachinesAndRecords = `
resource "terraform_data" "port" { count = 3 }
resource "terraform_data" "vm" {
  count = 3
  input = merge(var.hosts[count.index], { port = terraform_data.port[count.index].id })

  triggers_replace = var.power_off
  provisioner "local-exec" {
    when    = destroy
    command = "${self.triggers_replace}${self.input.name}"
  }
}
resource "terraform_data" "dns" {
  count = 3
  input = terraform_data.vm[count.index].output.address
}
resource "terraform_data" "lb" { input = terraform_data.vm[*].output.address }
resource "terraform_data" "master" {
  count      = 3
  input      = { address = "198.51.100.${count.index + 1}" }
  depends_on = [terraform_data.port]
}
`

func ownResources(index string) []string {
	return []string{"terraform_data.dns" + index, "terraform_data.port" + index, "terraform_data.vm" + index}
}

func without(state map[string]string, addresses ...string) map[string]string {
	state = maps.Clone(state)
	for _, address := range addresses {
		delete(state, address)
	}
	return state
}

func TestOneNodeOfThreeGoesWithItsPortAndRecordAndNothingElse(t *testing.T) {
	w := newWorld(t, 3, lab.ClusterOptions{MachinesOptions: lab.MachinesOptions{Config: portsMachinesAndRecords}})
	before := w.look()
	assert.Contains(t, w.Machines.Run("plan", "-destroy", "-no-color", "-target=terraform_data.port[2]"), "11 to destroy")
	powerOff := newGate(t)
	w.Machines.OnDestroy(func(*lab.Host) { powerOff.pass() })

	run := w.Start("remove-node", "node2", "--yes", "--json")
	run.Until("the machine's end", powerOff.reached)
	w.assertPurged(w.Hosts[1])
	powerOff.open()
	removal := run.Wait().Exits(0).Report()
	after := w.look()
	assert.Equal(t, without(before.Resources, ownResources("[1]")...), after.Resources)
	assert.Equal(t, []string{"node1", "node3"}, w.Kubernetes.Nodes())
	assert.Empty(t, after.Cordoned)
	assert.Subset(t, after.Containers["node3"], before.Containers["node3"])
	assert.Contains(t, removal.Terraform.Keep, "terraform_data.lb")
	notes := strings.Join(removal.Notes, "\n")
	assert.Contains(t, notes, "the configuration still declares terraform_data.dns[1]")
	assert.Contains(t, notes, "create terraform_data.vm[1] again and destroy the live terraform_data.vm[2]")

	// The same surgery, from a spec that knows nothing but Terraform and names nothing but a port.
	writeSpec(w.Lab, spec.Spec{Terraform: &spec.Terraform{Dir: w.Machines.Dir, Targets: []string{"terraform_data.port[2]"}}})
	destruction := w.Run("destroy", "--yes", "--json").Exits(0).Report()
	assert.Equal(t, ownResources("[2]"), destruction.Terraform.Destroy)
	assert.Equal(t, without(after.Resources, ownResources("[2]")...), w.Machines.State())
	assert.Equal(t, []bool{true, false, false}, []bool{w.Hosts[0].Up(), w.Hosts[1].Up(), w.Hosts[2].Up()})
}

func TestTheClusterGoesAndItsMachinesStayPurged(t *testing.T) {
	w := newWorld(t, 3, lab.ClusterOptions{MachinesOptions: lab.MachinesOptions{OpenTofu: true, HTTPBackend: true}})
	before := w.Machines.State()

	w.EditSpec(func(s *spec.Spec) { s.Terraform.Targets = []string{"terraform_data.cluster"} })
	assert.Equal(t, []string{"terraform-overreach"}, w.Run("destroy", "--yes", "--json").Exits(3).Problems())

	w.EditSpec(func(s *spec.Spec) { s.Terraform.Keep = []string{"module.nodes"} })
	w.Run("destroy", "--yes").Exits(0)
	assert.Equal(t, without(before, "terraform_data.cluster"), w.Machines.State())
	assert.False(t, w.Rancher.Cluster.Exists())
	w.assertPurged()
}
