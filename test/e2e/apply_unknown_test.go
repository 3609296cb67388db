package e2e_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

func TestAnApplyRetiresTheNodeOfAMachineOfAnUnknownTypeOrRefuses(t *testing.T) {
	const unknown = `resource "terraform_data" "box" { input = { ssh = "root@${var.hosts[1].address}:22" } }`
	const record = `resource "terraform_data" "record" { input = [var.hosts[0].address] }`
	w := newWorld(t, 3, lab.ClusterOptions{MachinesOptions: lab.MachinesOptions{Config: strings.Join([]string{machineBlocks(1, 3), unknown, record}, "\n")}})
	w.EditSpec(func(s *spec.Spec) { s.Nodes = nil })
	w.Machines.Configure(machineBlocks(1, 3))
	before := w.look()

	refused := w.Run("apply", "--yes", "--json").Exits(3)
	assert.Equal(t, []string{"node2 ambiguous"}, refused.Problems())
	assert.Contains(t, refused.Stderr, "terraform_data.box")
	assert.Equal(t, before, w.look())

	patch := `{"spec": {"providerID": "example:///zone-a/` + before.Resources["terraform_data.box"] + `"}}`
	w.patchNode(w.Hosts[1], patch)
	w.Run("apply", "--yes").Exits(0)

	w.assertPurged(w.Hosts[1])
	assert.Equal(t, []string{"node1", "node3"}, w.Kubernetes.Nodes())
	assert.Equal(t, before.Containers["node1"], w.Hosts[0].Containers())
	assert.Equal(t, without(before.Resources, "terraform_data.box", "terraform_data.record"), w.Machines.State())
}
