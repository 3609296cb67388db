package terraform

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tools"
)

const beforeRenaming = `
resource "terraform_data" "db" {
  LOGGED
}
resource "terraform_data" "node" {
  for_each = toset(["old-a", "b"])
  LOGGED
}
resource "terraform_data" "bystander" {
  count = 1
  LOGGED
}
module "store" { source = "./store" }
`

// renamings each give an object of beforeRenaming another address, in the configuration alone.
var renamings = map[string]struct{ text, with, old, renamed string }{
	"block":  {`"db"`, `"orders"`, "terraform_data.db", "terraform_data.orders"},
	"key":    {`"old-a"`, `"a"`, `terraform_data.node["old-a"]`, `terraform_data.node["a"]`},
	"module": {`module "store"`, `module "vault"`, "module.store.terraform_data.disk[0]", "module.vault"},
	"instance to a block of its own": {`toset(["old-a", "b"])`, "toset([\"b\"])\n}\nresource \"terraform_data\" \"a\" {",
		`terraform_data.node["old-a"]`, "terraform_data.a"},
}

func afterEachRenaming(t *testing.T, test func(f *folder, old, renamed string)) {
	t.Parallel()
	for name, r := range renamings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := written(t, tools.Terraform, beforeRenaming)
			f.write("store/main.tf", "resource \"terraform_data\" \"disk\" {\n count = 1\n LOGGED\n}")
			f.run("init")
			f.run("apply", "-auto-approve")
			f.replace("main.tf", r.text, r.with)
			f.run("init")
			test(f, r.old, r.renamed)
		})
	}
}

func TestARenamedTargetIsNotGoneWhileItLivesUnderItsOldAddress(t *testing.T) {
	afterEachRenaming(t, func(f *folder, old, renamed string) {
		before, found := f.ids(), f.inspect(renamed)
		require.Equal(f, []string{"target " + renamed}, missingNames(found))
		assert.Contains(f, found.Missing[0].Message, "has "+old+", which the configuration no longer declares")
		f.lost(before)

		f.destroy(f.inspect(old))
		assert.Empty(f, f.inspect(renamed).Missing, "what is left has the same type, but is declared")
		delete(before, old)
		assert.Equal(f, before, f.ids())
	})
}

func TestKeepingARenamedResourceIsRefusedUntilItHasItsOldAddress(t *testing.T) {
	afterEachRenaming(t, func(f *folder, old, renamed string) {
		before := f.ids()
		f.cfg.Keep = []string{renamed}
		assert.Contains(f, f.refusal(spec.CodeTerraformTargets).Fix, old)
		f.lost(before)

		f.cfg.Keep = []string{old}
		f.destroy(f.inspect())
		assert.Equal(f, map[string]string{old: before[old]}, f.ids())
		assert.NotContains(f, f.read("destroyed"), before[old])
	})
}
