package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func TestANodeLeavesTheSpecOnlyWithItsMachine(t *testing.T) {
	const port0, port1 = "aws_network_interface.port[0]", "aws_network_interface.port[1]"
	ports := func(f *Findings) {
		f.Spec.Terraform.Targets = []string{port0, port1}
		f.Terraform.Facts.Changes[0].Owner, f.Terraform.Facts.Changes[1].Owner = port0, port1
	}
	named := func(f *Findings) { f.Nodes[1].Listed.Resources = []string{"module.nodes"} }
	for name, c := range map[string]struct {
		approved func(*Findings)
		now      spec.Terraform
		destroys []string
	}{
		"its owner is still a target":     {ports, spec.Terraform{Targets: []string{port0, port1}}, nil},
		"its owner is no longer a target": {ports, spec.Terraform{Targets: []string{port0}}, []string{vm(0)}},
		"it is kept, and its owner goes":  {ports, spec.Terraform{Targets: []string{port0, port1}, Keep: []string{vm(1)}}, []string{vm(0)}},
		"it lies inside what was named":   {named, spec.Terraform{Targets: []string{"module.nodes"}}, nil},
		"it lies inside what is kept":     {func(*Findings) {}, spec.Terraform{Targets: []string{vm(0)}, Keep: []string{"module.nodes"}}, []string{vm(0)}},
	} {
		t.Run(name, func(t *testing.T) {
			s := healthy(1).Spec
			s.Terraform = &c.now
			amended, err := planOf(t, c.approved).Amend(s, Skips{}, nothingFinished)
			if c.destroys == nil {
				assert.ErrorContains(t, err, "n1 left the spec, yet its machine is still a target")
				return
			}
			require.NoError(t, err)
			assert.Equal(t, c.destroys, amended.Destroys())
		})
	}
}

func TestAnApprovalDoesNotCoverAMachineThatHasLostItsNode(t *testing.T) {
	noCluster := func(f *Findings) {
		f.dropCluster()
		f.Live = true
	}
	fewer := planOf(t, func(f *Findings) {
		noCluster(f)
		f.Spec.Nodes, f.Nodes = f.Spec.Nodes[:1], f.Nodes[:1]
	})
	beyond := fewer.Unapproved(planOf(t, noCluster))
	require.Len(t, beyond, 1)
	assert.Contains(t, beyond[0].Message, vm(1)+" without a purge")
}

func TestTheSameSkipsAreAcceptedOnceAllIsGone(t *testing.T) {
	f := healthy(0)
	f.Rancher, f.Kubernetes = facts.Finding[facts.Rancher]{}, facts.Finding[facts.Kubernetes]{}
	skipping(&f, "purge:n0")
	p, problems := Decide(f)
	assert.Empty(t, problems)
	assert.Empty(t, p.Steps)
}
