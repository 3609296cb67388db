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
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tools"
)

// resource declares a terraform_data that logs its destruction.
func resource(name string, arguments ...string) string {
	return fmt.Sprintf("resource \"terraform_data\" %q {\n%s\nLOGGED\n}\n", name, strings.Join(arguments, "\n"))
}

func eachHolding(name, referent string) string {
	return resource(name, "count = 2", "input = terraform_data."+referent+"[count.index].id")
}

var twoVMs = resource("vm", "count = 2", `input = { address = "192.0.2.1${count.index}" }`)

func TestWhatMayHoldDataStaysAndSoDoesWhatDependsOnIt(t *testing.T) {
	t.Parallel()
	config := twoVMs + eachHolding("dns", "vm") + eachHolding("monitor", "DataVolume")
	names := []string{"DataVolume", "OS_Disk", "attached_volume", "attachments_bucket"}
	for _, name := range names {
		config += eachHolding(name, "vm")
	}
	f := applied(t, tools.Terraform, config)
	before, found := f.ids(), f.inspect(vms[1])

	f.destroy(found)

	f.lost(before, data("vm[1]", "dns[1]")...)
	for _, name := range append(names, "monitor") {
		assert.Contains(t, found.Kept, "terraform_data."+name+"[1]")
	}
}

func TestWhatTheNodesSharedDoesNotGoWithTheLast(t *testing.T) {
	t.Parallel()
	counted := `variable "nodes" { default = 2 }
` + resource("network", "count = 1") +
		resource("vm", "count = var.nodes", `input = { name = "n${count.index}", address = "192.0.2.1${count.index}", network = terraform_data.network[0].id }`) +
		resource("dns", "count = var.nodes", "input = terraform_data.vm[count.index].output.address") +
		resource("byname", `for_each = { for i in range(var.nodes) : "n${i}" => i }`, "input = terraform_data.vm[each.value].id") +
		resource("lb", "input = terraform_data.vm[*].id") +
		resource("optional", "count = var.nodes > 0 ? 1 : 0", "input = terraform_data.vm[*].id") +
		resource("one", "count = 1", "input = terraform_data.vm[*].id")
	own := data("vm[0]", "dns[0]", `byname["n0"]`)

	t.Run("after its sibling was destroyed", func(t *testing.T) {
		t.Parallel()
		f := applied(t, tools.Terraform, counted+resource("zone", "count = 1", "input = [count.index, terraform_data.vm[*].id]"))
		before := f.ids()
		f.destroy(f.inspect(vms[1]))
		f.destroy(f.inspect(vms[0]))
		f.lost(before, slices.Concat(own, data("vm[1]", "dns[1]", `byname["n1"]`))...)
	})
	t.Run("after count was lowered", func(t *testing.T) {
		t.Parallel()
		f := applied(t, tools.OpenTofu, strings.Replace(counted, "default = 2", "default = 1", 1))
		before := f.ids()
		f.destroy(f.inspect(vms[0]))
		f.lost(before, own...)
	})
	t.Run("with no index", func(t *testing.T) {
		t.Parallel()
		f := applied(t, tools.Terraform, resource("a", `input = { address = "192.0.2.1" }`)+
			resource("b", `input = { address = "192.0.2.2", join = terraform_data.a.output.address }`)+
			resource("dns", "input = terraform_data.b.id")+resource("lb", "input = { a = terraform_data.a.id, b = terraform_data.b.id }"))
		before := f.ids()
		for _, machine := range data("a", "b") {
			found, err := InspectMachines(t.Context(), f.cfg, []string{machine})
			require.NoError(t, err)
			job := jobFor(found)
			job.Machines = []string{machine}
			_, err = Destroy(t.Context(), f.cfg, job, noCheckpoint, cli.NoProgress)
			require.NoError(t, err)
		}
		f.lost(before, data("a", "b", "dns")...)
	})
}

func TestAnOlderApprovalDoesNotTakeWhatIsNowKept(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ targets, keep, goes, spared []string }{
		"with a node": {targets: vms[1:2], goes: data("vm[1]", "dns[1]"), spared: data("DataVolume[1]", "monitor[1]")},
		"with all":    {keep: data("store"), goes: data("vm[0]", "vm[1]", "dns[0]", "dns[1]", "DataVolume[0]", "DataVolume[1]", "monitor[0]", "monitor[1]"), spared: data("key")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := applied(t, tools.Terraform, twoVMs+eachHolding("dns", "vm")+eachHolding("DataVolume", "vm")+eachHolding("monitor", "DataVolume")+keyAndStore)
			before, found := f.ids(), f.inspect()
			f.cfg.Targets, f.cfg.All, f.cfg.Keep = c.targets, c.targets == nil, c.keep
			found.Changes = slices.DeleteFunc(found.Changes, func(ch facts.Change) bool { return !slices.Contains(slices.Concat(c.goes, c.spared), ch.Address) })
			for i, ch := range found.Changes {
				if c.targets != nil && ch.Address != c.targets[0] {
					found.Changes[i].Owner = c.targets[0]
				}
			}

			result := f.destroy(found)

			f.lost(before, c.goes...)
			after := plan.Plan{Terraform: found}.Keeping(result.Kept)
			assert.ElementsMatch(t, c.goes, after.Destroys())
			assert.Equal(t, c.spared, after.Terraform.Kept)
		})
	}
}

func TestARemovedBlockIsHonoured(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		removed := func(from, lifecycle string) string { return "removed {\nfrom = " + from + "\n" + lifecycle + "\n}\n" }
		const forget, inner = "lifecycle { destroy = false }", `module "inner" { source = "./inner" }` + "\n"
		key := resource("key")
		f := written(t, tool, twoVMs+key+inner+eachHolding("dns", "vm")+resource("ledger", "input = terraform_data.key.id")+
			resource("unsaid")+resource("doomed")+`module "whole" { source = "./inner" }`)
		f.write("inner/main.tf", resource("x"))
		f.run("init")
		f.run("apply", "-auto-approve")
		f.write("main.tf", twoVMs+key+inner+removed("terraform_data.dns", forget)+removed("terraform_data.ledger", forget)+
			removed("module.whole", forget)+removed("terraform_data.unsaid", "")+removed("terraform_data.doomed", "lifecycle { destroy = true }"))
		f.write("inner/main.tf", removed("terraform_data.x", forget))
		f.run("init")
		before := f.ids()
		staying := append(data("dns[0]", "dns[1]", "ledger", "key"), "module.inner.terraform_data.x", "module.whole.terraform_data.x")
		if tool.String() == tools.OpenTofu.String() {
			staying = append(staying, "terraform_data.unsaid")
		}

		proposed, _, err := InspectApply(t.Context(), f.cfg)
		require.NoError(t, err)
		for _, c := range proposed.Changes {
			assert.Equal(t, !slices.Contains(staying, c.Address), c.Action.Removes(), c.Address)
		}
		assert.Contains(t, f.refusal(spec.CodeTerraformTargets, "terraform_data.ledger").Message, "removed block")

		f.destroy(f.inspect(vms[1]))
		f.lost(before, vms[1])

		found := f.inspect()
		f.destroy(found)
		assert.ElementsMatch(t, staying, found.Kept)
		assert.ElementsMatch(t, staying, slices.Collect(maps.Keys(f.ids())))
	})
}
