package terraform

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tools"
)

func missingNames(found facts.Terraform) []string {
	return lists.Map(found.Missing, func(m facts.Missing) string { return string(m.Kind) + " " + m.Name })
}

const keyed = clusterAndVMs + `
resource "terraform_data" "site" {
  for_each = toset(["staging", "prod"])
  LOGGED
}
resource "terraform_data" "unused" {
  count = 0
  input = { address = "192.0.2.9" }
}
module "pool" {
  for_each = toset(["blue", "green"])
  source   = "./pool"
}`

func TestANameThatMatchesNothingIsMissingAndTheRestStillGoes(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		f := written(t, tool, keyed)
		f.write("pool/main.tf", "resource \"terraform_data\" \"vm\" {\n LOGGED\n}")
		f.run("init")
		f.run("apply", "-auto-approve")
		before, meant := f.ids(), append(data(`site["staging"]`, "vm[2]"), `module.pool["blue"].terraform_data.vm`)
		nearest := map[string]string{
			`terraform_data.site["stagign"]`: meant[0], "terraform_data.vm[3]": "terraform_data.vm[", `terraform_data.vm["1"]`: vms[1],
			"terraform_data.clustre": "terraform_data.cluster", `module.pool["bleu"]`: `module.pool["blue"]`, "terraform_data.unused": "terraform_data.",
		}
		targets := append([]string{}, meant...)
		for slip := range nearest {
			targets = append(targets, slip)
		}

		// The slips are the same, with the same advice, once the real ones have been destroyed.
		for _, left := range []int{len(meant), 0} {
			found := f.inspect(targets...)
			require.Len(t, found.Missing, len(nearest))
			for _, m := range found.Missing {
				require.Contains(t, nearest, m.Name)
				assert.Equal(t, facts.MissingTarget, m.Kind)
				assert.Contains(t, m.Message, f.cfg.Dir+" (workspace default, local backend)")
				assert.Contains(t, m.Fix, "the nearest address is "+nearest[m.Name])
			}
			assert.Len(t, found.Changes, left)
			f.destroy(found)
			f.lost(before, meant...)
		}
		assert.True(t, f.inspect("terraform_data.vm[2]").TargetsMachines)
		assert.False(t, f.inspect("terraform_data.unused").TargetsMachines)
	})
}

func TestAnInstanceIsNotShownToBeGoneWhileItsCountOrItsNameIsInDoubt(t *testing.T) {
	t.Parallel()
	f := applied(t, tools.Terraform, clusterAndVMs)
	f.replace("main.tf", `"vm"`, `"node"`)
	renamed := f.inspect("terraform_data.node")
	require.Equal(t, []string{"target terraform_data.node"}, missingNames(renamed))
	assert.Contains(t, renamed.Missing[0].Message, vms[0])
	assert.False(t, renamed.TargetsMachines)

	f.replace("main.tf", `"node"`, `"vm"`)
	f.run("destroy", "-auto-approve", "-target=terraform_data.cluster")
	f.replace("main.tf", "count = 3", "count = length(terraform_data.cluster.id)")
	unknown := f.inspect(data("cluster", "vm[0]")...)
	require.Equal(t, []string{"target " + vms[0]}, missingNames(unknown))
	assert.Contains(t, unknown.Missing[0].Message, "could not tell whether")
	assert.False(t, unknown.TargetsMachines)
}

func TestAStateOrWorkspaceThatIsNotThereIsMissingAndIsNotCreated(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		f := written(t, tool, clusterAndVMs)
		missing := func(want string) facts.Missing {
			before, found := f.files(), f.inspect("terraform_data.vm")
			require.Equal(t, []string{want}, missingNames(found))
			listed, err := List(t.Context(), f.cfg)
			require.NoError(t, err)
			assert.Equal(t, found.Missing, listed.Missing)
			assert.Equal(t, before, f.files())
			return found.Missing[0]
		}
		missing("state " + f.cfg.Dir)
		first, _, err := InspectApply(t.Context(), f.cfg)
		require.NoError(t, err)
		assert.Empty(t, first.Missing)
		// A crash leaves the first, and a remote backend writes the second for a new workspace.
		for _, state := range []string{"", `{"version": 4, "terraform_version": "1.5.0", "serial": 1, "lineage": "new", "resources": []}`} {
			f.write("terraform.tfstate", state)
			missing("state " + f.cfg.Dir)
		}

		require.NoError(t, os.Remove(f.path("terraform.tfstate")))
		f.run("workspace", "new", "staging")
		f.run("apply", "-auto-approve")
		f.cfg.Workspace = "default"
		assert.Contains(t, missing("state "+f.cfg.Dir).Fix, "staging")
		f.cfg.Workspace = "stagign"
		assert.Contains(t, missing("workspace stagign").Fix, "the nearest is staging")
		_, _, err = InspectApply(t.Context(), f.cfg)
		assert.Contains(t, problemIn(t, err, spec.CodeNotFound).Message, "stagign")

		f.cfg.Workspace = "staging"
		f.run("destroy", "-auto-approve")
		emptied := f.inspect()
		assert.Empty(t, emptied.Missing)
		assert.True(t, emptied.TargetsMachines)
	})
}

func TestATypoInAHooksOrANodesResourceIsMissingForEveryCommand(t *testing.T) {
	t.Parallel()
	f := applied(t, tools.Terraform, clusterAndVMs)
	f.run("destroy", "-auto-approve", "-target="+vms[2])
	f.cfg.All = true
	names := []facts.ResourceName{
		{Address: "terraform_data.vms", Hook: "backup"}, {Address: "terraform_data.vm[7]", Node: "node-7"},
		{Address: "terraform_data.vm", Hook: "sound"}, {Address: vms[2], Hook: "gone"}, {Address: vms[2], Node: "node-2"},
	}

	destroy, destroyErr := Inspect(t.Context(), f.cfg, names...)
	removal, removalErr := InspectMachines(t.Context(), f.cfg, vms[:1], names...)
	apply, _, applyErr := InspectApply(t.Context(), f.cfg, names...)

	require.Equal(t, []error{nil, nil, nil}, []error{destroyErr, removalErr, applyErr})
	for _, found := range []facts.Terraform{destroy, removal, apply} {
		require.Equal(t, []string{"hook-resource terraform_data.vms", "target terraform_data.vm[7]"}, missingNames(found))
		assert.Equal(t, "correct the resource of the hook backup; the nearest address is terraform_data.vm", found.Missing[0].Fix)
		assert.Contains(t, found.Missing[1].Message, "node-7")
	}
}
