package terraform

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/test/lab/tools"
)

func TestAMachineWithNoIndexTakesItsOwnResourcesWhateverTheTargets(t *testing.T) {
	t.Parallel()
	f := applied(t, tools.Terraform, `
resource "terraform_data" "a" { input = { address = "192.0.2.1" } }
resource "terraform_data" "b" {
  input = { address = "192.0.2.2" }
  LOGGED
}
resource "terraform_data" "dns" {
  input = terraform_data.b.output.address
  LOGGED
}
resource "terraform_data" "monitor" { input = terraform_data.b.id }
resource "terraform_data" "lb" { input = [terraform_data.a.output.address, terraform_data.b.output.address] }`)
	f.cfg.All, f.cfg.Keep = true, data("a", "monitor")
	before := f.ids()

	listed, err := List(t.Context(), f.cfg)
	require.NoError(t, err)
	require.Len(t, listed.Machines, 2)
	inspected, err := InspectMachines(t.Context(), f.cfg, data("a", "b"))
	require.NoError(t, err)
	assert.Equal(t, data("b", "dns"), changed(inspected.Changes))
	assert.Equal(t, data("lb", "monitor"), inspected.Kept)
	assert.Contains(t, inspected.Notes, "terraform.keep covers terraform_data.a, which will stay")

	job := jobFor(inspected)
	job.Machines = data("a", "b")
	_, err = Destroy(t.Context(), f.cfg, job, noCheckpoint, cli.NoProgress)
	require.NoError(t, err)
	f.lost(before, data("b", "dns")...)
}
