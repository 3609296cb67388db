package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

func TestTheCheckLeavesOutNodesThatHaveNoMachineAnyMoreOrYet(t *testing.T) {
	s := spec.Spec{Nodes: []spec.Node{
		{Name: "stays", Address: "192.0.2.1"}, {Name: "deleted", Address: "192.0.2.2"},
		{Name: "replaced", Address: "192.0.2.3"}, {Name: "new", Address: "192.0.2.4"},
	}}
	var now facts.Terraform
	for _, n := range s.Nodes[:3] {
		now.Machines = append(now.Machines, facts.Machine{Address: "vm." + n.Name, Addresses: []string{n.Address}})
	}
	p := Plan{Goal: Apply, Spec: s, Nodes: Listed(s)[1:3], Terraform: facts.Terraform{NewMachines: []string{"vm.new", "vm.replaced"}}}
	require.Empty(t, matchMachines(p.Nodes, now.Machines))
	checked := func() []string { return lists.Map(p.ToCheck(now), func(n Node) string { return n.Name }) }

	assert.Equal(t, []string{"stays", "replaced", "new"}, checked())
	now.NewMachines = []string{"vm.new"} // it waits for the cluster
	assert.Equal(t, []string{"stays", "replaced"}, checked())
}

func TestAnEditedReplacementNeedsAnotherApprovalButNoOtherDrain(t *testing.T) {
	replacement := facts.Change{Address: "vm.a", Action: "delete-create", Identity: "old", Revision: "1"}
	p := Plan{Goal: Apply, Steps: []spec.Step{spec.StepApply},
		Terraform: facts.Terraform{Machines: []facts.Machine{{Address: "vm.a"}}, Changes: []facts.Change{replacement}}}

	replacement.Revision = "2"
	edited, err := p.WithChanges([]facts.Change{replacement})
	require.NoError(t, err)
	assert.NotEmpty(t, edited.Unapproved(p))

	replacement.Identity = "someone else's"
	_, err = p.WithChanges([]facts.Change{replacement})
	assert.ErrorContains(t, err, "has not prepared")
}
