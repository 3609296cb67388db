package terraform

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/lab/tools"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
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

	facts := f.propose()

	require.Len(t, facts.Holders, 1)
	assert.ElementsMatch(t, lists.Map([]string{"192.0.2.7", "2001:db8::7", "box.example.com", "i-0abc"}, plan.DigestOf), facts.Holders[0].Holds)
	assert.NotRegexp(t, `192\.0|example|i-0abc|hush`, fmt.Sprint(facts))
	_, err := plan.Plan{Goal: plan.Apply}.Adding(facts.Changes[:1])
	assert.ErrorContains(t, err, "has not prepared: terraform_data.box")
	_, err = plan.Plan{Goal: plan.Apply}.Adding(facts.Changes[1:])
	assert.NoError(t, err)
}

func TestARecordOrAPoolMemberIsNeverTakenForAMachine(t *testing.T) {
	for kind, may := range map[string]bool{
		"linode_instance": true, "equinix_metal_device": true, "null_resource": true,
		"aws_route53_record": false, "ovh_domain_zone_record": false, "openstack_lb_member_v2": false, "bigip_ltm_pool_attachment": false,
	} {
		o, err := newObject(kind+".a", "", kind, attributes{"ip": "192.0.2.7"})
		require.NoError(t, err)
		assert.Equal(t, may, len(holders([]*object{o})) == 1, kind)
	}
}
