package terraform

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/test/lab/tools"
)

func TestWhatAnApplyRemovesIsKnownByDigestsOfItsAddressesAlone(t *testing.T) {
	t.Parallel()
	f := applied(t, tools.Terraform, `
resource "terraform_data" "box" {
  input = { nics = ["192.0.2.7/24", "[2001:DB8::7]:22"], dns = "box.example.com", instance_id = "i-0abc", password = "hush" }
}
resource "terraform_data" "network" { input = "192.0.2.0/24" }
resource "terraform_data" "bystander" { input = "192.0.2.8" }`)
	f.write("main.tf", `resource "terraform_data" "bystander" { input = "192.0.2.8" }`)

	inspected := f.propose()

	require.Len(t, inspected.Holders, 1)
	assert.ElementsMatch(t, lists.Map([]string{"192.0.2.7", "2001:db8::7", "box.example.com", "i-0abc"}, facts.DigestOf), inspected.Holders[0].Holds)
	assert.NotRegexp(t, `192\.0|example|i-0abc|hush`, fmt.Sprint(inspected))
	_, err := plan.Plan{Goal: plan.Apply}.WithChanges(inspected.Changes[:1])
	assert.ErrorContains(t, err, "has not prepared: terraform_data.box")
	_, err = plan.Plan{Goal: plan.Apply}.WithChanges(inspected.Changes[1:])
	assert.NoError(t, err)
}

func TestAFileThatIsAbsentOrMadeFromAnRKEClusterIsNoMachine(t *testing.T) {
	st, err := state.Parse([]byte(`{"version": 4, "serial": 2, "lineage": "l", "resources": [
		{"type": "rke_cluster", "name": "a", "instances": [{}]},
		{"type": "local_file", "name": "kubeconfig", "instances": [{"dependencies": ["rke_cluster.a"]}]},
		{"type": "local_file", "name": "inventory", "instances": [{}]},
		{"type": "other_vm", "name": "lost", "instances": [{}]},
		{"type": "other_vm", "name": "deleted", "instances": [{}]}]}`))
	require.NoError(t, err)
	var p applyPlan
	for name, action := range map[string]facts.Action{"rke_cluster.a": "", "local_file.kubeconfig": "delete-create", "other_vm.deleted": facts.ActionDelete} {
		o := &state.Instance{Key: state.Key{Address: name}, Attributes: state.Attributes{}}
		p.instances = append(p.instances, plannedChange{Instance: o, stateKey: o.Key, action: action})
	}
	assert.Equal(t, []string{"other_vm.deleted", "other_vm.lost"}, state.Addresses(p.removedOrNotFound(st)))
}
