package terraform

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/tools"
)

// unitRoot is included by each unit. Its provisioners log to the unit's folder, since they run in Terragrunt's cache.
const unitRoot = `
terraform_binary = %q
remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "${get_parent_terragrunt_dir()}/states/${path_relative_to_include()}.tfstate" }
}
`

const unitModule = `
variable "n" { type = number }
variable "log" { type = string }
variable "tags" { default = {} }
variable "spare" { default = 1 }
resource "terraform_data" "vm" {
  count = var.n
  input = { address = "192.0.2.1${count.index}", log = var.log }
  provisioner "local-exec" {
    when    = destroy
    command = "echo ${self.id} >> ${self.input.log}/destroyed; echo destroy >> ${self.input.log}/../events"
  }
}
resource "terraform_data" "lb" { input = terraform_data.vm[*].id }
resource "terraform_data" "spare" { count = var.spare == null ? 0 : 1 }
`

const includeRoot = "include \"root\" { path = find_in_parent_folders(\"root.hcl\") }\n"

// inUnit writes a unit whose code is in ../module. Its terraform.binary is Terragrunt, and so is what f.run runs.
func inUnit(t *testing.T, tool tools.Tool, terraformBlock, rest string) *folder {
	f := &folder{T: t, cfg: spec.Terraform{Dir: filepath.Join(t.TempDir(), "infra"), Binary: tools.Need(t, tools.Terragrunt)}}
	f.write("../root.hcl", fmt.Sprintf(unitRoot, tools.Need(t, tool)))
	f.write("../module/main.tf", unitModule)
	f.write("terragrunt.hcl", includeRoot+"terraform {\n  source = \"../module\"\n"+terraformBlock+"\n}\n"+rest)
	return f
}

const threeInputs = `inputs = { n = 3, log = get_terragrunt_dir(), spare = null }`

func (f *folder) applyAll() {
	f.Helper()
	found, _, err := InspectApply(f.Context(), f.cfg)
	require.NoError(f, err)
	result, err := Apply(f.Context(), f.cfg, jobFor(found), Pass{}, cli.NoProgress)
	require.NoError(f, err)
	require.False(f, result.Stopped(), "%+v", result)
}

func (f *folder) unitIDs() map[string]string {
	return f.idsIn([]byte(f.read("../states/infra.tfstate")))
}

func TestAUnitIsRunWithItsInputsArgumentsAndBackend(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		f := inUnit(t, tool, `
extra_arguments "z_first" {
  commands  = get_terraform_commands_that_need_vars()
  arguments = ["-var", "n=1", "-lock-timeout=1m"]
}
extra_arguments "a_wins" {
  commands           = get_terraform_commands_that_need_vars()
  optional_var_files = ["${get_terragrunt_dir()}/size.tfvars", "${get_terragrunt_dir()}/absent.tfvars"]
}
extra_arguments "only_for_plans" {
  commands  = ["plan"]
  arguments = ["-out", "tfplan", "-lock=false"]
}`, `
dependency "network" { config_path = "../network" }
locals { noise = run_cmd("printf", "{ noise") }
inputs = { n = 2, log = dependency.network.outputs.log, spare = null }`)
		f.write("size.tfvars", "n = 3")
		f.write("../network/terragrunt.hcl", includeRoot)
		f.write("../network/main.tf", fmt.Sprintf("resource \"terraform_data\" \"bystander\" {}\noutput \"log\" { value = %q }", f.cfg.Dir))
		f.run("apply", "-auto-approve", "--working-dir", "../network")
		network := f.read("../states/network.tfstate")
		f.write("terragrunt.hcl", "\ufeff"+strings.ReplaceAll(f.read("terragrunt.hcl"), "\n", "\r\n\r\n"))

		f.applyAll()
		before := f.unitIDs()
		require.Len(t, before, 4)
		cluster, err := ReadFolder(t.Context(), f.cfg, "")
		require.NoError(t, err)
		assert.Len(t, cluster.Machines, 3)

		require.NoError(t, os.RemoveAll(f.path(".terragrunt-cache"))) // as in a fresh checkout
		f.removeNode(vms[1])
		assert.Equal(t, before[vms[1]]+"\n", f.read("destroyed"))
		delete(before, vms[1])
		assert.Equal(t, before, f.unitIDs())

		f.destroy(f.inspect())
		assert.Empty(t, f.unitIDs())
		assert.Len(t, strings.Fields(f.read("destroyed")), 3)
		assert.Equal(t, network, f.read("../states/network.tfstate"))
	})
}

func unitHook(kind, name, commands, script string) string {
	return fmt.Sprintf("%s_hook %q {\n commands = %s\n execute = [\"sh\", \"-c\", %q]\n working_dir = get_terragrunt_dir()\n}\n", kind, name, commands, script)
}

func TestAUnitsHooksRunOnlyAroundAnApprovedDestroy(t *testing.T) {
	t.Parallel()
	if !lab.InHost(t, tools.Terraform, tools.Terragrunt) {
		return
	}
	f := inUnit(t, tools.Terraform,
		unitHook("before", "backup", `["destroy"]`, "test ! -e ../broken && echo backup >> ../events")+
			unitHook("after", "tidy", `["destroy"]`, "echo tidy >> ../events; exit 3")+
			unitHook("after", "policy", `["plan"]`, "test -e tfplan")+`
extra_arguments "destroy_only" {
  commands  = ["destroy", "apply"]
  arguments = ["-var", "n=1"]
}`, `inputs = { log = get_terragrunt_dir(), spare = null }`)
	f.run("apply", "-auto-approve")

	found := f.inspect()
	assert.Contains(t, found.Notes, "Terragrunt runs the unit's hooks for destroy around Terraform's last step: backup, tidy")

	f.replace("terragrunt.hcl", "echo backup", "echo edited")
	assert.NotEmpty(t, f.destroy(found).Reconfigured)
	f.replace("terragrunt.hcl", "echo edited", "echo backup")
	f.write("../broken", "")
	assert.Contains(t, f.failure(found, spec.CodeHookFailed).Message, "terragrunt destroy failed")
	require.Empty(t, f.read("../events"))

	require.NoError(t, os.Remove(f.path("../broken")))
	assert.Contains(t, f.failure(found, spec.CodeHookFailed).Fix, "Terraform has finished")
	assert.Equal(t, "backup\ndestroy\ntidy\n", f.read("../events"))
	assert.Empty(t, f.unitIDs())
}

func TestAUnitsApprovalCoversItsInputsButNotWhatChangesEachTime(t *testing.T) {
	t.Parallel()
	f := inUnit(t, tools.Terraform, "", `
generate "session" {
  path      = "session.tf"
  if_exists = "overwrite"
  contents  = "locals { session = \"${uuid()}\" }"
}
generate "site" {
  path      = "site.tf"
  if_exists = "overwrite"
  contents  = "locals   {  site=\"north\" }"
}
inputs = { n = 1, log = get_terragrunt_dir(), tags = { owner = "ann", template = "$${x} <", size = 1.5 }, stamp = formatdate("YYYYMMDDhhmmss", timestamp()), nonce = [uuid()] }`)
	f.write("../module/volatile.tf", "variable \"stamp\" {}\nvariable \"nonce\" {}")
	f.applyAll()
	found := f.inspect()

	for _, edit := range [][3]string{{"terragrunt.hcl", "ann", "bob"}, {"terragrunt.hcl", "north", "south"}, {"../module/main.tf", "echo destroy", "echo other"}} {
		f.replace(edit[0], edit[1], edit[2])
		assert.NotEmpty(t, f.destroy(found).Reconfigured, edit)
		f.replace(edit[0], edit[2], edit[1])
	}
	assert.Equal(t, 3, f.destroy(found).Destroyed)
	assert.Empty(t, f.unitIDs())
}

func TestAHookThatNamesTheTimeCanBeApproved(t *testing.T) {
	t.Parallel()
	if !lab.InHost(t, tools.Terraform, tools.Terragrunt) {
		return
	}
	f := inUnit(t, tools.Terraform, unitHook("before", "backup", `["destroy"]`, "touch backup-STAMP; echo backup >> ../events"), threeInputs)
	f.replace("terragrunt.hcl", "STAMP", `${formatdate("YYYYMMDDhhmmss", timestamp())}`)
	f.run("apply", "-auto-approve")
	found := f.inspect()

	f.replace("terragrunt.hcl", "echo backup", "echo edited")
	assert.NotEmpty(t, f.destroy(found).Reconfigured)
	f.replace("terragrunt.hcl", "echo edited", "echo backup")
	assert.Empty(t, f.destroy(found).Reconfigured)
	assert.Empty(t, f.unitIDs())
}

func TestWhatAUnitSetsOnlyForPlansReachesNoApply(t *testing.T) {
	t.Parallel()
	if !lab.InHost(t, tools.Terraform, tools.Terragrunt) {
		return
	}
	f := inUnit(t, tools.Terraform, unitHook("before", "any", `["apply"]`, "true")+`
extra_arguments "only_for_plans" {
  commands = ["plan"]
  env_vars = { TF_VAR_n = "2", PROFILE = "read-only" }
}`, `inputs = { n = 1, log = get_terragrunt_dir(), spare = null }`)
	f.replace("../module/main.tf", `  provisioner "local-exec" {`, `  provisioner "local-exec" { command = "echo as $PROFILE >> ${var.log}/created" }
  provisioner "local-exec" {`)

	f.applyAll()

	assert.Equal(t, "as\n", f.read("created"))
}

func TestAUnitsApprovalCoversAnInputThatItsArgumentsOverride(t *testing.T) {
	t.Parallel()
	f := inUnit(t, tools.Terraform, `
extra_arguments "size" {
  commands = ["apply", "destroy"]
  env_vars = { TF_VAR_n = "1" }
}`, threeInputs)
	f.run("apply", "-auto-approve")
	before, found := f.unitIDs(), f.inspect()

	f.replace("terragrunt.hcl", `"1"`, `"2"`)

	assert.NotEmpty(t, f.destroy(found).Reconfigured)
	assert.Equal(t, before, f.unitIDs())
}

func TestWhatTerragruntWouldRefuseIsRefusedInPreflight(t *testing.T) {
	t.Parallel()
	if !lab.InHost(t, tools.Terraform, tools.Terragrunt) {
		return
	}
	const mocked = `
dependency "network" {
  config_path  = "../network"
  mock_outputs = { n = 3 }
  mock_outputs_allowed_terraform_commands = ["plan"]
}
inputs = { n = dependency.network.outputs.n, log = "." }`
	hooked := unitHook("before", "any", `["destroy"]`, "echo hook >> ../events")
	const excluded = "exclude {\n if = true\n no_run = true\n actions = [\"destroy\"]\n}\n" + threeInputs
	f := inUnit(t, tools.Terraform, "", threeInputs)
	f.write("../network/terragrunt.hcl", includeRoot)
	f.write("../network/main.tf", "")
	f.run("apply", "-auto-approve")
	before := f.unitIDs()
	for _, c := range []struct{ block, rest, want string }{
		{"", "prevent_destroy = true\n" + threeInputs, "has prevent_destroy"},
		{hooked, "prevent_destroy = true\n" + threeInputs, "has prevent_destroy"},
		{"", excluded, "skipped or excluded"},
		{hooked, excluded, "skipped or excluded"},
		{"", mocked, "no outputs"},
		{hooked, mocked, "no outputs"},
		{"extra_arguments \"x\" {\n commands = [\"destroy\"]\n arguments = [\"-target=a.b\"]\n}", threeInputs, "extra_arguments holds -target"},
		{"after_hook \"x\" {\n commands = [\"destroy\"]\n execute = [\"./absent.sh\"]\n}", threeInputs, "hook x cannot run"},
		{hooked + unitHook("before", "any", `["apply"]`, "true"), threeInputs, `more than one before_hook "any"`},
		{strings.Replace(unitHook("before", "login", `["init"]`, "false"), `"false"`, `"false", local.vault.api_token`, 1),
			`locals { vault = { api_token = "hunter2-from-sops" } }`, "terragrunt destroy failed"},
		{"", `inputs = { password = "hunter2" + 1 }`, "terragrunt render failed"},
	} {
		f.write("terragrunt.hcl", includeRoot+"terraform {\n  source = \"../module\"\n"+c.block+"\n}\n"+c.rest)
		f.cfg.All = true
		_, err := Inspect(t.Context(), f.cfg)
		require.ErrorContains(t, err, c.want, c.rest)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	assert.Equal(t, before, f.unitIDs())
	assert.Empty(t, f.read("../events"))

	require.NoError(t, os.Rename(f.path("terragrunt.hcl"), f.path("terragrunt.stack.hcl")))
	assert.Contains(t, f.refusal(spec.CodeTerraformConfig).Message, "is no unit")
}

func TestTerragruntAndItsHooksEndWithTheirCaller(t *testing.T) {
	t.Parallel()
	if !lab.InHost(t, tools.Terraform, tools.Terragrunt) {
		return
	}
	f := inUnit(t, tools.Terraform, unitHook("before", "slow", `["destroy"]`, "exec 9> ../lock; flock 9; touch began; exec sleep 600"), threeInputs)
	f.run("apply", "-auto-approve")
	before, found := f.unitIDs(), f.inspect()
	awaitEnd := func() {
		require.Eventually(t, func() bool { return isUnlocked(f.path("../lock")) }, 2*time.Minute, 10*time.Millisecond)
		require.NoError(t, os.Remove(f.path("began")))
	}

	caller := f.destroyInProcess(found)
	f.awaitStart()
	require.NoError(t, caller.Process.Kill())
	require.Error(t, caller.Wait())
	awaitEnd()

	ctx, cancel := context.WithCancel(t.Context())
	done := f.destroyInBackground(ctx, found, cli.NoProgress)
	f.awaitStart()
	cancel()
	require.ErrorIs(t, <-done, context.Canceled)
	awaitEnd()
	assert.Equal(t, before, f.unitIDs())
	assert.Empty(t, f.privateFolders())
}

func TestACancelledDestroyStillRunsTheUnitsCleanUp(t *testing.T) {
	t.Parallel()
	if !lab.InHost(t, tools.Terraform, tools.Terragrunt) {
		return
	}
	f := inUnit(t, tools.Terraform, strings.Replace(unitHook("after", "shred", `["destroy"]`, "touch shredded"), "{", "{\n run_on_error = true", 1)+
		unitHook("after", "announce", `["destroy"]`, "touch announced"), threeInputs)
	f.replace("../module/main.tf", `"echo ${self.id}`, `"touch ${self.input.log}/began; sleep 600; echo ${self.id}`)
	f.run("apply", "-auto-approve")
	ctx, cancel := context.WithCancel(t.Context())

	done := f.destroyInBackground(ctx, f.inspect(), cli.NoProgress)
	f.awaitStart()
	cancel()

	require.ErrorIs(t, <-done, context.Canceled)
	assert.FileExists(t, f.path("shredded"))
	assert.NoFileExists(t, f.path("announced"))
	assert.Subset(t, slices.Collect(maps.Keys(f.unitIDs())), vms)
}

func isUnlocked(path string) bool {
	lock := flock.New(path)
	defer lock.Close()
	free, _ := lock.TryLock()
	return free
}
