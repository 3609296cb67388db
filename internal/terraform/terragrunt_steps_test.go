package terraform

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tools"
)

func TestThePlanSaysWhenAUnitsHooksRunWhileTheClusterExists(t *testing.T) {
	defer func(was *regexp.Regexp) { state.InClusterName = was }(state.InClusterName)
	state.InClusterName = regexp.MustCompile(`\.lb$`)
	f := inUnit(t, tools.Terraform, unitHook("before", "backup", `["destroy"]`, "echo backup >> ../events"), threeInputs)
	f.run("apply", "-auto-approve")

	found := f.inspect("terraform_data.lb")

	assert.Regexp(t, `^[0-9a-f]{32}$`, found.Configuration, "as long as the digest of a unit without hooks")
	assert.Contains(t, found.Notes, "Terragrunt runs the unit's hooks for destroy around the last part of Terraform's release, before the cluster is deleted or purged: backup")
}

func TestHooksThatACrashMayHaveCutOffAreReported(t *testing.T) {
	t.Parallel()
	f := inUnit(t, tools.Terraform, "# no hook", threeInputs)
	planned, _, err := InspectApply(t.Context(), f.cfg)
	require.NoError(t, err)
	// An attempt that is killed after Terraform's end leaves the state changed, and the hook not run.
	hook := unitHook("after", "tidy", `["apply", "destroy"]`, "echo tidy >> ../tidied")
	f.run("apply", "-auto-approve")
	f.replace("terragrunt.hcl", "# no hook", hook)
	_, err = Apply(t.Context(), f.cfg, jobFor(planned), Pass{Repeated: true}, cli.NoProgress)
	assert.ErrorContains(t, err, "may not have run: tidy")

	found := f.inspect("terraform_data.lb")
	f.run("run", "--", "state", "rm", "terraform_data.lb")
	second := noCheckpoint
	second.Repeated, second.Earlier = true, facts.Statuses{facts.ChangeDestroying}
	_, err = Destroy(t.Context(), f.cfg, jobFor(found), second, cli.NoProgress)
	assert.Contains(t, problemIn(t, err, spec.CodeHookFailed).Message, "may not have run: tidy")

	f.destroy(found)
	assert.Empty(t, f.read("../tidied"))
	assert.Len(t, f.unitIDs(), 3)
}

func TestAUnitsArgumentsAndBackendMayChangeEachTime(t *testing.T) {
	t.Parallel()
	f := inUnit(t, tools.Terraform, `
extra_arguments "fresh" {
  commands  = ["apply", "destroy"]
  arguments = ["-var", "a=${uuid()}", "-var=b=${timestamp()}", "-var", "tags={owner=\"ann\"}"]
  env_vars  = { TF_VAR_c = uuid() }
}
extra_arguments "backend" {
  commands  = ["init"]
  arguments = ["-reconfigure"]
}`, threeInputs)
	f.write("../module/volatile.tf", "variable \"a\" {}\nvariable \"b\" {}\nvariable \"c\" {}")
	f.replace("../root.hcl", `{ path = "${get_parent`, `{ workspace_dir = uuid(), path = "${get_parent`)
	f.run("apply", "-auto-approve")
	found := f.inspect("terraform_data.lb")

	f.replace("terragrunt.hcl", "ann", "bob")
	assert.NotEmpty(t, f.destroy(found).Reconfigured)
	f.replace("terragrunt.hcl", "bob", "ann")
	assert.Empty(t, f.destroy(found).Reconfigured)
	assert.Len(t, f.unitIDs(), 3)
}
