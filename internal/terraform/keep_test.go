package terraform

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/statebackend"
	"github.com/sundown/sundown/test/lab/tools"
)

const threeNodes = `
resource "terraform_data" "port" {
  count = 3
  LOGGED
}
resource "terraform_data" "vm" {
  count = 3
  input = { address = "192.0.2.1${count.index}", port = terraform_data.port[count.index].id }
  LOGGED
}
resource "terraform_data" "dns" {
  count = 3
  input = terraform_data.vm[count.index].output.address
  LOGGED
}
resource "terraform_data" "lb" {
  input = terraform_data.vm[*].output.address
  lifecycle { prevent_destroy = false }
  LOGGED
}
resource "terraform_data" "master" {
  count      = 3
  input      = { address = "198.51.100.${count.index + 1}" }
  depends_on = [terraform_data.port]
  LOGGED
}
output "first" { value = terraform_data.vm[0].id }
`

func TestAnIndexedTargetTakesItsOwnResourcesAndNoOthers(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		f := applied(t, tool, threeNodes)
		assert.Contains(t, f.run("plan", "-destroy", "-no-color", "-target=terraform_data.port[2]"), "11 to destroy")
		f.replace("main.tf", "prevent_destroy = false", "prevent_destroy = true")
		before, files := f.ids(), f.files()

		found := f.inspect("terraform_data.port[2]")
		assert.Equal(t, files, f.files())
		assert.Equal(t, data("dns[2]", "port[2]", "vm[2]"), changed(found.Changes))
		assert.Subset(t, found.Kept, data("lb", "master[2]", "vm[0]", "dns[1]"))
		assert.Equal(t, facts.TerraformResult{Destroyed: 3}, f.destroy(found))
		f.lost(before, changed(found.Changes)...)

		f.destroy(f.inspect("terraform_data.vm[0]"))
		f.lost(before, data("dns[0]", "port[0]", "vm[0]", "dns[2]", "port[2]", "vm[2]")...)
	})
}

func TestTheNotesSayWhatLoweringCountWouldDo(t *testing.T) {
	t.Parallel()
	f := applied(t, tools.Terraform, clusterAndVMs)
	found := f.inspect(vms[1])
	notes := strings.Join(found.Notes, "\n")
	assert.Contains(t, notes, "still declares terraform_data.vm[1]")
	assert.Contains(t, notes, "create terraform_data.vm[1] again and destroy the live terraform_data.vm[2]")

	f.destroy(found)
	f.replace("main.tf", "count = 3", "count = 2")
	assert.Regexp(t, `(?s)vm\[1\] will be created.*vm\[2\] will be destroyed`, f.run("plan", "-no-color"))
}

func TestKeptMachinesOutliveTheirClusterOnARemoteBackend(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		// A refresh on behalf of sync gives the machines their dependencies back.
		f := applied(t, tool, clusterAndVMs+statebackend.New(t).Block()+`
resource "terraform_data" "sync" {
  input = terraform_data.vm[*].id
  LOGGED
}`)
		before, files := f.ids(), f.files()
		f.cfg.Keep = data("vm")

		found := f.inspect(data("cluster", "sync")...)
		f.destroy(found)

		assert.Equal(t, vms, found.Kept)
		f.lost(before, data("cluster", "sync")...)
		require.NoError(t, os.Remove(f.path("destroyed")))
		assert.Equal(t, files, f.files())
	})
}

func TestKeepingWorksInAWorkspaceWithVariableFilesAndModulesOutsideTheFolder(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		f := written(t, tool, `
variable "nodes" { type = map(string) }
module "node" {
  source   = "../modules/node"
  for_each = { staging = var.nodes, default = {} }[terraform.workspace]
  address  = each.value
}
resource "terraform_data" "dns" {
  for_each = module.node
  input    = each.value.address
  LOGGED
}`)
		f.write("../modules/node/main.tf", `
variable "address" {}
resource "terraform_data" "nic" {
  LOGGED
}
resource "terraform_data" "vm" {
  input = { address = var.address, nic = terraform_data.nic.id }
  LOGGED
}
output "address" { value = terraform_data.vm.output.address }`)
		f.write("../staging.tfvars", `nodes = { a = "192.0.2.1", "b \"2\"" = "192.0.2.10" }`)
		f.write("../library/main.tf", `resource "terraform_data" "bystander" {}`) // installed as a download is
		f.write("library.tf", fmt.Sprintf(`module "library" { source = %q }`, f.path("../library")))
		f.run("init")
		f.cfg.Workspace, f.cfg.VarFiles = "staging", []string{f.path("../staging.tfvars")}
		f.run("apply", "-auto-approve", "-var-file=../staging.tfvars")
		before, files := f.ids(), f.files()

		inspected := f.inspect(`module.node["a"].terraform_data.vm`)
		assert.Equal(t, files, f.files())
		f.destroy(inspected)

		f.lost(before, `module.node["a"].terraform_data.vm`, `module.node["a"].terraform_data.nic`, `terraform_data.dns["a"]`)
		missing := f.inspect("module.node.terraform_data.vm").Missing
		require.Len(t, missing, 1)
		assert.Contains(t, missing[0].Fix, "module.node[")
	})
}

func TestAnOwnResourceStillGoesAfterItsOwnerHas(t *testing.T) {
	t.Parallel()
	f := applied(t, tools.OpenTofu, strings.Replace(threeNodes, "LOGGED", `provisioner "local-exec" {
    when    = destroy
    command = "test -e fixed"
  }
  LOGGED`, 1))
	before, found := f.ids(), f.inspect(vms[1])

	assert.Contains(t, f.failure(found, spec.CodeTerraformFailed).Message, "terraform_data.port[1]")
	f.lost(before, data("vm[1]", "dns[1]")...)

	f.write("fixed", "")
	f.destroy(found)
	f.lost(before, data("vm[1]", "dns[1]", "port[1]")...)
}

func TestAPendingMoveIsNotTakenForADeletion(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		f := applied(t, tool, clusterAndVMs)
		f.replace("main.tf", `"bystander" {`, `"renamed" {`)
		f.write("moved.tf", "moved {\n from = terraform_data.bystander\n to = terraform_data.renamed\n}")
		assert.Contains(t, f.refusal(spec.CodeTerraformPlan, "terraform_data.renamed").Fix, "-refresh-only")
		f.cfg.Keep = data("vm")
		assert.Contains(t, f.refusal(spec.CodeTerraformPlan, data("cluster", "bystander")...).Fix, "-refresh-only")
	})
}

func TestKilledBeforeEachStepTheStateNeverLacksALiveResource(t *testing.T) {
	t.Parallel()
	backend := statebackend.New(t)
	f := applied(t, tools.OpenTofu, threeNodes+backend.Block())
	before, found := f.ids(), f.inspect(vms[2])
	f.wrap(`echo $1 >> steps
if test -e last && test $(wc -l < steps) -ge $(cat last); then
  until test -s caller; do sleep 0.01; done
  kill -9 $(cat caller); exit 1
fi`)
	step := 1
	for ; ; step++ {
		f.write("steps", "")
		f.write("caller", "")
		f.write("last", strconv.Itoa(step))
		caller := f.destroyInProcess(found)
		f.write("caller", strconv.Itoa(caller.Process.Pid))
		err := caller.Wait()
		if err == nil {
			break
		}
		require.EqualError(t, err, "signal: killed")
		recorded := f.idsIn(backend.State())
		for address, id := range before {
			require.True(t, recorded[address] == id || strings.Contains(f.read("destroyed"), id), "step %d lost %s", step, address)
		}
		f.assertCopiesArePrivate()
	}
	assert.Equal(t, 12, step)
	assert.Empty(t, f.privateFolders())
	require.NoError(t, os.Remove(f.path("last")))
	f.lost(before, data("dns[2]", "port[2]", "vm[2]")...)
}

// assertCopiesArePrivate overlooks what another test sweeps away meanwhile.
func (f *folder) assertCopiesArePrivate() {
	for _, dir := range f.privateFolders() {
		copies, _ := filepath.Glob(filepath.Join(dir, "states", "*", "*"))
		plans, _ := filepath.Glob(filepath.Join(dir, "*.tf*"))
		for _, path := range slices.Concat(copies, plans, []string{dir}) {
			if info, err := os.Stat(path); err == nil {
				assert.Equal(f, fs.FileMode(0), info.Mode().Perm()&0o077, path)
			}
		}
	}
}

func TestSomeoneElsesApplyInBetweenSurvives(t *testing.T) {
	t.Parallel()
	for step, noticed := range map[string]bool{`show -json`: true, `apply -no-color`: false, `state push`: false} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			f := applied(t, tools.OpenTofu, clusterAndVMs+statebackend.New(t).Block())
			f.cfg.Keep = data("vm")
			f.write("theirs.tf", `resource "terraform_data" "theirs" {}`)
			before, found := f.ids(), f.inspect("terraform_data.cluster")
			f.wrap(fmt.Sprintf(`if test "$1 $2" = %q && mkdir %[2]s/once 2>/dev/null; then
  (cd %[2]s; unset TF_DATA_DIR; $real apply -auto-approve -target=terraform_data.theirs >/dev/null)
fi`, step, f.cfg.Dir))

			if noticed {
				assert.Contains(t, f.failure(found, spec.CodeTerraformFailed).Message, "someone else")
				assert.Empty(t, f.read("destroyed"))
			}
			f.destroy(found)

			before["terraform_data.theirs"] = f.ids()["terraform_data.theirs"]
			f.lost(before, "terraform_data.cluster")
		})
	}
}
