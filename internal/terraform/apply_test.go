package terraform

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tools"
)

func (f *folder) propose() facts.Terraform {
	f.Helper()
	found, _, err := InspectApply(f.Context(), f.cfg)
	require.NoError(f, err)
	return found
}

func (f *folder) apply(found facts.Terraform, pass Pass) facts.TerraformResult {
	f.Helper()
	result, err := Apply(f.Context(), f.cfg, jobFor(found), pass, cli.NoProgress)
	require.NoError(f, err)
	assert.Empty(f, f.privateFolders())
	result.Serial = 0 // it depends on how often Terraform saved
	return result
}

func (f *folder) applyFailure(found facts.Terraform, pass Pass, code spec.Code) spec.Problem {
	f.Helper()
	_, err := Apply(f.Context(), f.cfg, jobFor(found), pass, cli.NoProgress)
	return problemIn(f.T, err, code)
}

// converged fails unless Terraform itself finds nothing more to do.
func (f *folder) converged() { f.run("plan", "-detailed-exitcode") }

func (f *folder) addresses() []string { return slices.Sorted(maps.Keys(f.ids())) }

func verbs(changes []facts.Change) []string {
	var list []string
	for _, c := range changes {
		list = append(list, string(c.Action)+" "+strings.TrimPrefix(c.Address, "terraform_data."))
	}
	return list
}

func TestEveryKindOfChangeIsShownAndApplied(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		var before string
		for _, name := range []string{"bystander", "deleted", "forgotten", "old", "replaced", "swapped", "updated"} {
			before += fmt.Sprintf("resource \"terraform_data\" %q {}\n", name)
		}
		f := applied(t, tool, before)
		f.write("main.tf", `
resource "terraform_data" "bystander" {}
resource "terraform_data" "created" { input = { address = "192.0.2.1" } }
resource "terraform_data" "imported" {}
resource "terraform_data" "moved" {}
resource "terraform_data" "replaced" { triggers_replace = 1 }
resource "terraform_data" "swapped" {
  triggers_replace = 1
  lifecycle { create_before_destroy = true }
}
resource "terraform_data" "updated" { input = 1 }
import {
  to = terraform_data.imported
  id = "from-elsewhere"
}
moved {
  from = terraform_data.old
  to   = terraform_data.moved
}
removed {
  from = terraform_data.forgotten
  lifecycle { destroy = false }
}
output "new" { value = 1 }`)
		f.cfg.Targets, f.cfg.Keep = data("bystander"), data("deleted")
		ids, files := f.ids(), f.files()

		inspected := f.propose()
		assert.Equal(t, files, f.files())
		assert.Equal(t, []string{
			"output output.new", "create created", "delete deleted", "forget forgotten", "import imported",
			"move moved", "delete-create replaced", "create-delete swapped", "update updated",
		}, verbs(inspected.Changes))

		f.apply(inspected, Pass{MachinesOnly: true})
		assert.Subset(t, f.addresses(), data("created", "deleted"))
		f.apply(inspected, Pass{})
		f.converged()
		assert.Equal(t, ids["terraform_data.bystander"], f.ids()["terraform_data.bystander"])
		assert.Equal(t, ids["terraform_data.old"], f.ids()["terraform_data.moved"])
	})
}

// growing has values that are unknown until the machines exist, and one that differs in every plan.
const growing = `
resource "terraform_data" "port" { count = 2 }
resource "terraform_data" "vm" {
  count = 2
  input = { address = terraform_data.port[count.index].id }
}
resource "terraform_data" "lb" { input = { members = terraform_data.vm[*].id, at = plantimestamp() } }
resource "terraform_data" "agent" {
  lifecycle { replace_triggered_by = [terraform_data.vm[1]] }
}
`

func TestMachinesComeFirstAndTheRestFollowsUnderOneApproval(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		f := written(t, tool, growing)
		first := f.propose()
		assert.Empty(t, first.Lineage)
		assert.Equal(t, vms[:2], first.NewMachines)

		assert.Equal(t, facts.TerraformResult{Applied: 4}, f.apply(first, Pass{MachinesOnly: true}))
		assert.Equal(t, data("port[0]", "port[1]", "vm[0]", "vm[1]"), f.addresses())
		assert.Equal(t, facts.TerraformResult{Applied: 2}, f.apply(first, Pass{}))

		f.run("taint", vms[1])
		before, second := f.ids(), f.propose()
		assert.Equal(t, vms[1:2], second.NewMachines)
		assert.Equal(t, facts.TerraformResult{Applied: 1}, f.apply(second, Pass{MachinesOnly: true}))
		assert.Equal(t, facts.TerraformResult{Applied: 2}, f.apply(second, Pass{}))
		after := f.ids()
		for address, id := range before {
			assert.Equal(t, slices.Contains(data("vm[1]", "agent"), address), after[address] != id, "whether %s was replaced", address)
		}
	})
}

func TestOnlyWhatWasApprovedIsApplied(t *testing.T) {
	t.Parallel()
	f := applied(t, tools.Terraform, `
variable "size" { default = 1 }
variable "api_token" { default = "first" }
resource "terraform_data" "vm" { input = "size ${var.size}" }
resource "terraform_data" "bystander" {}`)
	f.write("terraform.tfvars", "size = 2")
	found, state := f.propose(), f.read("terraform.tfstate")

	f.write("terraform.tfvars", "size = 3")
	assert.Equal(t, []string{"update vm"}, verbs(f.apply(found, Pass{}).Unapproved))
	f.write("terraform.tfvars", "size = 2\napi_token = \"renewed\"")
	f.replace("main.tf", `resource "terraform_data" "bystander"`, `# resource "terraform_data" "bystander"`)
	assert.Equal(t, []string{"delete bystander", "update vm"}, verbs(f.apply(found, Pass{MachinesOnly: true}).Unapproved))
	f.replace("main.tf", "# resource", "# Only a comment.\nresource")

	other := found
	other.Lineage = ""
	assert.Contains(t, f.applyFailure(other, Pass{}, spec.CodeIdentityChanged).Message, "lineage")
	f.write("terraform.tfstate", strings.ReplaceAll(state, f.ids()["terraform_data.vm"], "another"))
	assert.Contains(t, f.applyFailure(found, Pass{}, spec.CodeIdentityChanged).Message, "terraform_data.vm")
	assert.NotContains(t, f.read("terraform.tfstate"), "size 2")

	f.write("terraform.tfstate", state)
	assert.Equal(t, facts.TerraformResult{Applied: 1}, f.apply(found, Pass{Repeated: true}), "an update may be repeated")
	f.converged()
}

func TestAnApplyThatCreatesIsNeverRepeatedUnasked(t *testing.T) {
	t.Parallel()
	f := written(t, tools.OpenTofu, `
resource "terraform_data" "vm" {
  input = { password = "swordfish-9" }
  provisioner "local-exec" { command = "echo ${self.input.password}; test -e fixed" }
}`)
	found := f.propose()

	assert.Contains(t, f.applyFailure(found, Pass{Repeated: true}, spec.CodeTerraformPartial).Fix, "state list")
	assert.Empty(t, f.read("terraform.tfstate"))

	failed := f.applyFailure(found, Pass{}, spec.CodeTerraformPartial)
	assert.Contains(t, failed.Message, "terraform_data.vm")
	assert.NotContains(t, failed.Message, "swordfish")

	assert.Contains(t, f.applyFailure(found, Pass{Repeated: true}, spec.CodeTerraformPartial).Message, "terraform_data.vm", "it is half made")

	// What the failure left is tainted, and nobody has approved its deletion.
	f.write("fixed", "")
	found.Changes = f.apply(found, Pass{}).Unapproved
	assert.Equal(t, []string{"delete-create vm"}, verbs(found.Changes))
	f.apply(found, Pass{})
	f.converged()
}

func TestAMachineThatNeedsTheClusterWaitsForIt(t *testing.T) {
	t.Parallel()
	f, _, cluster := withRancher(t)
	f.replace("main.tf", "count = 2", "count = 3")
	f.replace("main.tf", "lifecycle { ignore_changes = all }", `description = "edited"`)
	f.write("free.tf", `resource "terraform_data" "free" { input = { address = "192.0.2.20" } }`)
	found := f.propose()
	require.Contains(t, verbs(found.Changes), "update rancher2_cluster.staging")
	assert.NotContains(t, fmt.Sprint(found), cluster.RegistrationToken)

	assert.Equal(t, facts.TerraformResult{Applied: 1}, f.apply(found, Pass{MachinesOnly: true}))
	assert.Contains(t, f.addresses(), "terraform_data.free")

	f.run("taint", "rancher2_cluster.staging")
	_, _, err := InspectApply(t.Context(), f.cfg)
	assert.Contains(t, problemIn(t, err, spec.CodeTerraformCluster).Fix, "sundown destroy")
	assert.Contains(t, f.applyFailure(found, Pass{}, spec.CodeTerraformCluster).Message, "rancher2_cluster.staging")
	assert.Zero(t, cluster.Deletes())
}

func TestAnApprovalCoversWhatIsLeftOfIt(t *testing.T) {
	t.Parallel()
	change := func(text string) facts.Change { // action, identity, deposed key
		parts := append(strings.Split(text, " "), "", "")
		return facts.Change{Address: "a.b", Action: facts.Action(parts[0]), Identity: parts[1], Deposed: parts[2]}
	}
	for _, c := range []struct{ approved, now, want string }{
		{"delete-create old", "create", "covered"},
		{"delete-create old", "update old", "covered"},
		{"delete-create old", "update new", "covered"},
		{"create-delete old", "delete old 1a", "covered"},
		{"create-delete old", "delete other 1a", "unapproved"},
		{"delete-create old", "delete-create new", "unapproved"},
		{"delete-create old", "delete old", "unapproved"},
		{"create", "delete-create new", "unapproved"},
		{"update old", "delete-create old", "unapproved"},
		{"update old", "create", "unapproved"},
		{"forget old", "delete old", "unapproved"},
		{"update old", "update other", "refused"},
		{"delete old", "delete other", "refused"},
	} {
		unapproved, err := compareWithApproved(facts.TerraformJob{Approved: []facts.Change{change(c.approved)}}, []facts.Change{change(c.now)})
		got := map[[2]bool]string{{}: "covered", {true, false}: "unapproved", {false, true}: "refused"}[[2]bool{len(unapproved) > 0, err != nil}]
		assert.Equal(t, c.want, got, "%s, then %s", c.approved, c.now)
	}
}
