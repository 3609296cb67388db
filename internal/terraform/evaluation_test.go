package terraform

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tools"
)

func (f *folder) removeNode(machine string) {
	f.Helper()
	found, err := InspectMachines(f.Context(), f.cfg, []string{machine})
	require.NoError(f, err)
	job := jobFor(found)
	job.Machines = []string{machine}
	result, err := Destroy(f.Context(), f.cfg, job, noCheckpoint, cli.NoProgress)
	require.NoError(f, err)
	require.False(f, result.Stopped(), "%+v", result)
}

func TestNodesGoOneAfterAnotherWhateverRefersToThem(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		f := written(t, tool, `
module "pool" { source = "./pool" }
locals { third = module.pool.ids[2] }
resource "terraform_data" "firewall" {
  for_each = toset(var.built ? module.pool.ids : [])
  LOGGED
}
variable "built" { default = false }
output "third" { value = local.third }`)
		f.write("pool/main.tf", `
resource "terraform_data" "vm" {
  count = 3
  input = { address = "192.0.2.1${count.index}" }
  LOGGED
}
output "ids" { value = terraform_data.vm[*].id }
output "last" { value = terraform_data.vm[2].output.address }`)
		f.write("bystander.tf", "resource \"terraform_data\" \"bystander\" {\n  LOGGED\n}")
		f.run("init")
		f.run("apply", "-auto-approve")
		machine := func(i int) string { return fmt.Sprintf("module.pool.terraform_data.vm[%d]", i) }
		before := f.ids()

		f.removeNode(machine(2)) // nothing depends on the machines yet
		f.removeNode(machine(0))
		f.lost(before, machine(2), machine(0))

		f.run("apply", "-auto-approve")
		f.write("terraform.tfvars", "built = true")
		f.run("apply", "-auto-approve")
		f.cfg.Keep = data("firewall")
		f.write("destroyed", "")
		before = f.ids()
		f.removeNode(machine(2))
		f.removeNode(machine(0))
		f.lost(before, machine(2), machine(0))

		f.cfg.Keep = nil // Terraform's own destroy now fails on the for_each
		f.destroy(f.inspect())
		f.lost(before, slices.Collect(maps.Keys(before))...)
	})
}

func TestWhatADestroyIgnoresDoesNotStopADependentFromBeingKept(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		f := applied(t, tool, strings.Replace(threeNodes, `  input = { address = "192.0.2.1`, `  lifecycle {
    postcondition {
      condition     = self.id != "" && !fileexists("sick")
      error_message = "The node is sick."
    }
  }
  input = { address = "192.0.2.1`, 1))
		f.write("sick", "")
		f.write("import.tf", `
import {
  to = terraform_data.adopted
  id = "adopted"
}
resource "terraform_data" "adopted" { input = terraform_data.vm[1].id }`)
		before := f.ids()

		f.removeNode(vms[1])

		f.lost(before, data("dns[1]", "port[1]", "vm[1]")...)
	})
}

func TestTheLastStepNeedsNoDataSourceThatHasLostItsCluster(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		f := written(t, tool, `
data "terraform_remote_state" "ingress" {
  backend = "local"
  config  = { path = "${abspath(path.root)}/cluster.json" }
}
resource "terraform_data" "dns" {
  input = data.terraform_remote_state.ingress.outputs.address
  LOGGED
}
output "record" { value = terraform_data.dns.id }`)
		f.write("cluster.json", `{"version": 4, "serial": 1, "lineage": "a", "outputs": {"address": {"value": "192.0.2.1", "type": "string"}}}`)
		f.run("apply", "-auto-approve")
		before, found := f.ids(), f.inspect()

		require.NoError(t, os.Remove(f.path("cluster.json")))
		assert.Contains(t, f.refusal(spec.CodeTerraformPlan).Message, "terraform_remote_state") // as Terraform's own destroy is
		f.destroy(found)

		f.lost(before, data("dns")...)
		assert.JSONEq(t, "{}", f.run("output", "-json"))
	})
}

// The other provider may look in another region, where a delete finds nothing and so succeeds.
func TestAMachineIsNotDestroyedThroughAProviderThatHasNotFoundIt(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		f := written(t, tool, `
provider "terraform" { alias = "east" }
provider "terraform" { alias = "west" }
module "pool" {
  source    = "./pool"
  providers = { terraform = terraform.east }
}`)
		f.write("pool/main.tf", clusterAndVMs)
		f.run("init")
		f.run("apply", "-auto-approve")
		const target = "module.pool.terraform_data.cluster"
		f.cfg.Keep = []string{"module.pool.terraform_data.vm"}

		f.replace("main.tf", "terraform.east }", "terraform.west }")
		assert.Contains(t, f.refusal(spec.CodeTerraformPlan, target).Message, "another provider")

		f.run("apply", "-refresh-only", "-auto-approve")
		assert.Equal(t, []string{target}, changed(f.inspect(target).Changes))
	})
}

// withRandom installs the random provider, which has an ephemeral resource.
func (f *folder) withRandom() {
	plugin := f.path("../plugins/example.com/lab/random/1.0.0/" + runtime.GOOS + "_" + runtime.GOARCH)
	require.NoError(f, os.MkdirAll(plugin, 0o700))
	require.NoError(f, os.Symlink(tools.Need(f, tools.RandomProvider), filepath.Join(plugin, "terraform-provider-random")))
	f.write("provider.tf", "terraform {\n  required_providers {\n    random = { source = \"example.com/lab/random\" }\n  }\n}")
	f.run("init", "-plugin-dir=../plugins")
}

func TestEphemeralResourcesAndVariablesAreNoObstacle(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		f := written(t, tool, `
variable "token" { ephemeral = true }
variable "n" { type = number }
ephemeral "random_password" "join" { length = 20 }
resource "terraform_data" "vm" {
  count = var.n
  input = { address = "192.0.2.1${count.index}" }
  provisioner "local-exec" {
    command     = "echo $TOKEN $${#JOIN} >> joined"
    environment = { TOKEN = var.token, JOIN = ephemeral.random_password.join.result }
  }
  LOGGED
}
resource "terraform_data" "lb" {
  input = terraform_data.vm[*].id
  LOGGED
}`)
		f.withRandom()
		f.write("../prod.tfvars", "token = \"from-the-file\"\r\n\r\nn = \"2\"\r\n")
		f.cfg.VarFiles = []string{f.path("../prod.tfvars")}

		found, _, err := InspectApply(t.Context(), f.cfg)
		require.NoError(t, err)
		require.Equal(t, data("lb", "vm[0]", "vm[1]"), changed(found.Changes))
		_, err = Apply(t.Context(), f.cfg, jobFor(found), Pass{}, cli.NoProgress)
		require.NoError(t, err)
		assert.Equal(t, "from-the-file 20\nfrom-the-file 20\n", f.read("joined"))

		before := f.ids()
		f.removeNode(vms[1])
		f.lost(before, vms[1])
		f.destroy(f.inspect())
		f.lost(before, data("lb", "vm[0]", "vm[1]")...)
	})
}

func TestVariablesReachAModulesSourceAndTheBackend(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		declaration := "variable \"env\" {\n  type  = string\n  const = true\n}\n"
		if tool.String() == tools.OpenTofu.String() {
			declaration = "variable \"env\" {}\nterraform {\n  backend \"local\" { workspace_dir = \"../${var.env}\" }\n}\n"
		}
		f := written(t, tool, declaration+clusterAndVMs+`module "site" { source = "./${var.env}" }`)
		f.write("prod/main.tf", `resource "terraform_data" "bystander" {}`)
		f.write("../prod.tfvars", "env = \"prod\"\nundeclared = 1")
		const variables = "-var-file=../prod.tfvars"
		f.run("init", variables)
		f.cfg.Workspace, f.cfg.VarFiles, f.cfg.Keep = "blue", []string{f.path("../prod.tfvars")}, data("vm")
		f.run("apply", "-auto-approve", variables)
		want := f.idsIn([]byte(f.run("state", "pull", variables)))

		f.destroy(f.inspect("terraform_data.cluster"))

		assert.Equal(t, want["terraform_data.cluster"]+"\n", f.read("destroyed"))
		delete(want, "terraform_data.cluster")
		assert.Equal(t, want, f.idsIn([]byte(f.run("state", "pull", variables))))
	})
}
