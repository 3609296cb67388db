package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/facts"
)

func TestOfTheMachinesThatAKeptResourceNeedsOnlyNodesGo(t *testing.T) {
	const other = "module.nodes.aws_instance.nat"
	f := healthy(2)
	f.Terraform.Facts.Needed = []string{vm(0), vm(1)}
	f.Terraform.Facts.Machines = append(f.Terraform.Facts.Machines, facts.Machine{Address: other, Addresses: []string{ip(9)}})
	f.Terraform.Facts.Changes = append(f.Terraform.Facts.Changes, facts.Change{Address: other, Action: facts.ActionDelete})
	_, problems := Decide(f)
	assert.Empty(t, problems)

	f.Terraform.Facts.Needed = append(f.Terraform.Facts.Needed, other)
	_, problems = Decide(f)
	if assert.Equal(t, "terraform-overreach", codes(problems)) {
		assert.Contains(t, problems[0].Message, "no node's: "+other)
	}
}

func TestANodesMachineOfAnUnknownTypeIsNotKeptUnasked(t *testing.T) {
	const machine = "module.nodes.unheard_of.vm"
	f := healthy(2)
	f.Nodes[1].Listed.Resources = []string{machine}
	f.Terraform.Facts.Needed = []string{machine}
	_, problems := Decide(f)
	if assert.Equal(t, "terraform-targets", codes(problems)) {
		assert.Contains(t, problems[0].Message, machine)
	}
}
