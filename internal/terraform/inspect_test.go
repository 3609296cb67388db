package terraform

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/statebackend"
	"github.com/sundown/sundown/test/lab/tools"
)

func TestOverreachIsRefusedWithTheFactsAndNothingChanges(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		f := applied(t, tool, clusterAndVMs)
		before := f.files()
		f.cfg.Targets = data("cluster")

		found, err := Inspect(t.Context(), f.cfg)

		p := problemIn(t, err, spec.CodeTerraformOverreach)
		assert.Contains(t, p.Message, strings.Join(vms, ", "))
		assert.Regexp(t, "targets.*keep", p.Fix)
		assert.Equal(t, data("cluster"), changed(found.Changes))
		require.Len(t, found.Machines, 3)
		assert.Equal(t, facts.Machine{Address: vms[1], Name: "node-1", IDs: []string{f.ids()[vms[1]]}, Addresses: []string{"192.0.2.11"}}, found.Machines[1])
		assert.False(t, found.TargetsMachines)
		assert.Equal(t, before, f.files())
		assert.Empty(t, f.privateFolders())
	})
}

func TestATypoInKeepOrAScopeThatNamesNothingIsRefused(t *testing.T) {
	t.Parallel()
	f := applied(t, tools.Terraform, clusterAndVMs)
	f.cfg.Keep = data("vm[7]")
	assert.Contains(t, f.refusal(spec.CodeTerraformTargets, "terraform_data.vm").Message, "terraform.keep")

	f.cfg.Targets = nil
	found, err := Inspect(t.Context(), f.cfg)
	assert.Contains(t, problemIn(t, err, spec.CodeTerraformTargets).Fix, "all: true")
	assert.Len(t, found.Machines, 3)
}

func TestEachErrorInTheFolderHasACauseAndAFix(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		f := applied(t, tool, clusterAndVMs)
		for _, c := range []struct {
			extra      string
			code       spec.Code
			cause, fix string
		}{
			{statebackend.New(t).Block(), spec.CodeTerraformConfig, "initialization required", " init`"},
			{`module "m" { source = "./m" }`, spec.CodeTerraformConfig, "not installed", " init`"},
			{`variable "region" {}`, spec.CodeTerraformConfig, `"region"`, "TF_VAR_"},
			{`resource "terraform_data" {`, spec.CodeTerraformPlan, "x_override.tf", "fix that"},
			{"resource \"terraform_data\" \"vm\" {\n lifecycle { prevent_destroy = true }\n}", spec.CodeTerraformPlan, "terraform_data.vm[", "terraform.keep"},
		} {
			name := "extra.tf"
			if strings.HasPrefix(c.extra, "resource") {
				name = "x_override.tf"
			}
			f.write(name, c.extra)
			p := f.refusal(c.code)
			assert.Contains(t, p.Message, c.cause)
			assert.Contains(t, p.Fix, c.fix)
			require.NoError(t, os.Remove(f.path(name)))
		}
	})
}

func TestAMissingOrOldProgramOrFolderIsNamed(t *testing.T) {
	t.Parallel()
	f := written(t, tools.Terraform, clusterAndVMs)
	f.wrap(`echo '{"terraform_version": "0.14.11"}'; exit`)
	assert.Contains(t, f.refusal(spec.CodeTerraformConfig).Message, "0.14.11")
	f.cfg.VarFiles = []string{f.path("absent.tfvars")}
	assert.Contains(t, f.refusal(spec.CodeTerraformConfig).Message, "absent.tfvars")
	f.cfg.Binary = f.path("absent")
	assert.Contains(t, f.refusal(spec.CodeTerraformConfig).Fix, "terraform.binary")
	f.cfg.Dir = filepath.Dir(f.cfg.Dir)
	assert.Contains(t, f.refusal(spec.CodeTerraformConfig).Fix, "terraform.dir")
}

func TestAHeldLockIsShownAndLeftAlone(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		backend := statebackend.New(t)
		f := applied(t, tool, clusterAndVMs+backend.Block())
		before, found := f.ids(), f.inspect("terraform_data.vm")
		lock := statebackend.Lock{ID: "5f0c7a52-lock", Who: "ops@build-7", Operation: "OperationTypeApply"}
		backend.Lock(lock)

		plain := f.failure(found, spec.CodeTerraformLocked)
		f.cfg.Keep = data("vm")
		for _, p := range []spec.Problem{plain, f.refusal(spec.CodeTerraformLocked, "terraform_data.cluster")} {
			assert.Contains(t, p.Message, lock.ID)
			assert.Contains(t, p.Message, lock.Who)
			assert.Contains(t, p.Fix, "force-unlock "+lock.ID)
		}
		referent, _ := backend.Locked()
		assert.Equal(t, lock, referent)
		f.lost(before)
	})
}

func TestTheUsersEnvironmentGivesVariablesAndTheWorkspaceButNoArguments(t *testing.T) {
	f := written(t, tools.Terraform, `
variable "node-names" { type = set(string) }
variable "zone" {}
resource "terraform_data" "vm" {
  for_each = var.node-names
  input    = { a = "zone a" }[var.zone]
  LOGGED
}
resource "terraform_data" "bystander" {}`)
	f.write("terraform.tfvars", `zone = "a"`)
	t.Setenv("TF_VAR_zone", "overridden by the file")
	t.Setenv("TF_VAR_node-names", `["a b"]`)
	f.run("apply", "-auto-approve")
	untouched := f.read("terraform.tfstate")
	t.Setenv("TF_WORKSPACE", "staging")
	f.run("apply", "-auto-approve")
	before := f.ids()
	t.Setenv("TF_CLI_ARGS_plan", "-no-color")

	inspected := f.inspect("terraform_data.vm")
	f.destroy(inspected)

	assert.Equal(t, "staging", inspected.Workspace)
	f.lost(before, `terraform_data.vm["a b"]`)
	assert.Equal(t, untouched, f.read("terraform.tfstate"))
	f.cfg.Workspace = "default"
	assert.Contains(t, f.refusal(spec.CodeTerraformConfig).Message, "TF_WORKSPACE")
}
