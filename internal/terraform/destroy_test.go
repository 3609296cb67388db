package terraform

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/statebackend"
	"github.com/sundown/sundown/test/lab/tools"
)

func TestDestroyTakesTheTargetsAndCanBeRepeated(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		f := applied(t, tool, clusterAndVMs)
		before := f.ids()
		f.wrap(`echo $1 >> ../commands`)
		found := f.inspect(data("cluster", "vm")...)

		assert.Equal(t, facts.TerraformResult{Destroyed: 4}, f.destroy(found))

		assert.Equal(t, "version\nstate\nplan\nshow\n"+"version\nstate\nplan\nshow\napply\nstate\n", f.read("../commands"))
		f.lost(before, append(data("cluster"), vms...)...)
		assert.Zero(t, f.destroy(found))
		again := f.inspect(data("cluster", "vm")...)
		assert.Empty(t, again.Changes)
		assert.True(t, again.TargetsMachines)
	})
}

func TestAnotherResourceOrStateThanTheApprovedIsRefused(t *testing.T) {
	t.Parallel()
	f := applied(t, tools.OpenTofu, clusterAndVMs)
	before, found, original := f.ids(), f.inspect(), f.read("terraform.tfstate")
	for _, swap := range []struct{ old, with, cause string }{
		{before[vms[1]], "someone-elses", vms[1]},
		{"node-2", "someone-elses", vms[2]},
		{found.Lineage, "another", "lineage"},
	} {
		f.replace("terraform.tfstate", swap.old, swap.with)
		assert.Contains(t, f.failure(found, spec.CodeIdentityChanged).Message, swap.cause)
		f.write("terraform.tfstate", original)
	}
	f.run("workspace", "new", "other")
	assert.Contains(t, f.failure(found, spec.CodeIdentityChanged).Message, `"other"`)
	f.cfg.Workspace = "default"
	f.lost(before)
}

func TestWhatAppearedAfterTheApprovalStopsEverything(t *testing.T) {
	t.Parallel()
	f := applied(t, tools.Terraform, clusterAndVMs)
	found := f.inspect("terraform_data.vm")
	f.replace("main.tf", "count = 3", "count = 4")
	f.run("apply", "-auto-approve")

	result := f.destroy(found)
	assert.Equal(t, data("vm[3]"), changed(result.Unapproved))
	assert.Zero(t, result.Destroyed)

	f.write("dns.tf", `resource "terraform_data" "dns" { input = terraform_data.vm[0].id }`)
	f.run("apply", "-auto-approve")
	before := f.ids()
	found.Changes = append(found.Changes, result.Unapproved...)
	assert.Contains(t, f.failure(found, spec.CodeTerraformOverreach).Message, "terraform_data.dns")
	f.lost(before)
}

func TestANarrowedSpecDestroysOnlyWhatBothCover(t *testing.T) {
	t.Parallel()
	f := applied(t, tools.OpenTofu, clusterAndVMs)
	before, found := f.ids(), f.inspect()
	f.cfg.All, f.cfg.Targets = false, data("vm[1]")
	f.destroy(found)
	f.lost(before, vms[1])
}

func TestAFailedApplyRevealsNoSecretAndTheRetryFinishes(t *testing.T) {
	t.Setenv("CLOUD_API_TOKEN", "hush-environment")
	t.Setenv("TF_VAR_from_env", `["hush-variable"]`)
	f := written(t, tools.Terraform, `
variable "from_env" {
  type      = list(string)
  sensitive = true
}
variable "from_file" { sensitive = true }
resource "terraform_data" "cluster" {
  input = { registration_token = "hush-unflagged", other = sensitive("hush-marked") }
  provisioner "local-exec" {
    when    = destroy
    command = "test -e fixed || { cat leak; echo $CLOUD_API_TOKEN the reason; exit 1; }"
  }
  LOGGED
}
resource "terraform_data" "vm" {
  input = terraform_data.cluster.id
  LOGGED
}`)
	f.write("a.auto.tfvars", "\ufefffrom_file = \"hush-file\"\r\n")
	f.write("leak", "hush-variable hush-file hush-unflagged hush-marked agent --token hush-never-seen https://u:hush-url@example.com\n")
	f.run("apply", "-auto-approve")
	before, inspected := f.ids(), f.inspect()

	p := f.failure(inspected, spec.CodeTerraformFailed)

	assert.Regexp(t, `terraform_data.cluster.*\(redacted\) the reason`, p.Message)
	assert.NotContains(t, p.Message, "hush")
	f.lost(before, data("vm")...)
	f.write("fixed", "")
	assert.Equal(t, facts.TerraformResult{Destroyed: 1}, f.destroy(inspected))
	f.lost(before, data("vm", "cluster")...)
}

func TestAStateThatCouldNotBeSavedBlocksUntilItIsPushed(t *testing.T) {
	t.Parallel()
	backend := statebackend.New(t)
	f := applied(t, tools.OpenTofu, held+backend.Block())
	before, found := f.ids(), f.inspect("terraform_data.vm")
	done := f.destroyInBackground(t.Context(), found, cli.NoProgress)
	f.awaitStart()
	backend.Lock(statebackend.Lock{ID: "taken-over"}) // so the backend refuses the write
	f.write("release", "")

	assert.Contains(t, problemIn(t, <-done, spec.CodeTerraformUnsaved).Fix, "state push errored.tfstate")
	assert.Contains(t, f.failure(found, spec.CodeTerraformUnsaved).Message, "errored.tfstate")

	backend.Unlock()
	f.run("state", "push", "errored.tfstate")
	require.NoError(t, os.Remove(f.path("errored.tfstate")))
	f.destroy(found)
	f.lost(before, "terraform_data.vm")
}

// A terraform_data stands in for the Helm release.
func TestResourcesInsideTheClusterGoFirstWithTheirDependents(t *testing.T) {
	defer func(was *regexp.Regexp) { state.InClusterName = was }(state.InClusterName)
	state.InClusterName = regexp.MustCompile(`\.release$`)
	f := applied(t, tools.OpenTofu, clusterAndVMs+`
resource "terraform_data" "release" {
  input = terraform_data.cluster.id
  LOGGED
}
resource "terraform_data" "dns" {
  input = terraform_data.release.id
  LOGGED
}`)
	before, inspected := f.ids(), f.inspect(data("cluster", "vm", "release", "dns")...)
	early := jobFor(inspected)
	early.InClusterOnly = true

	_, err := Destroy(t.Context(), f.cfg, early, noCheckpoint, cli.NoProgress)

	require.NoError(t, err)
	f.lost(before, data("release", "dns")...)
	f.destroy(inspected)
	f.lost(before, append(data("release", "dns", "cluster"), vms...)...)
}
