package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// deleting is a healthy cluster of three, in which Terraform would delete these addresses.
func deleting(goal Goal, addresses ...string) Findings {
	f := healthy(3)
	f.Goal, f.Terraform.Facts.Changes = goal, nil
	f.alsoDestroys(addresses...)
	return f
}

// chosen returns the nodes that leave, and the problems.
func chosen(f Findings) (leaving []string, problems string) {
	f.ChooseLeavingNodes()
	for i := range f.Nodes {
		f.Nodes[i].Scan.Facts = facts.Host{ID: facts.HostID{HostKey: "key"}, CAs: ours, APIAnswers: true}
	}
	p, found := Decide(f)
	return NodeNames(p.Nodes), codes(found)
}

func TestAMachineOfAnUnknownTypeCountsOnceItsNodeNamesIt(t *testing.T) {
	f := deleting(Apply, "other_vm.a")
	assert.False(t, RemovesMachines(f.Terraform.Facts, f.Spec))

	f.Spec.Nodes[1].Resources = []string{"other_vm.a"}
	assert.True(t, RemovesMachines(f.Terraform.Facts, f.Spec))
	leaving, problems := chosen(f)
	assert.Equal(t, []string{"n1"}, leaving)
	assert.Empty(t, problems)

	_, err := Plan{Goal: Apply, Spec: f.Spec}.WithChanges(f.Terraform.Facts.Changes)
	assert.ErrorContains(t, err, "has not prepared")
}

func TestANodeStaysWhileOnlyItsOtherResourcesGo(t *testing.T) {
	f := deleting(Apply, "dns_record.a")
	f.Spec.Nodes[1].Resources = []string{vm(1), "dns_record.a"}
	leaving, problems := chosen(f)
	assert.Empty(t, leaving)
	assert.Empty(t, problems)
}

func TestAnApplyRemovesNoMachineThatCouldBeAStayingNodes(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Findings)
		want   string
	}{
		"no address matches": {func(f *Findings) { f.Terraform.Facts.Machines[1].Addresses = nil }, "n1 " + string(spec.CodeAmbiguous)},
		"it has moved":       {func(f *Findings) { f.Spec.Nodes[1].Resources = []string{"aws_instance.old"} }, "n1 " + string(spec.CodeAmbiguous)},
		"the drain is skipped": {func(f *Findings) {
			f.Terraform.Facts.Machines[1].Addresses = nil
			skipping(f, "drain:n1")
		}, ""},
		"every node has another": {func(f *Findings) {
			f.Terraform.Facts.Machines[1].Addresses = []string{ip(9)}
			f.Spec.Nodes[1].Resources = []string{"other_vm.a"}
		}, ""},
	} {
		f := deleting(Apply, vm(1))
		c.change(&f)
		_, problems := chosen(f)
		assert.Equal(t, c.want, problems, name)
	}
}

func TestARemovalTakesNoMachineOfANodeThatStays(t *testing.T) {
	f := deleting(RemoveNode, vm(0), "other_vm.a")
	f.Named, f.Spec.Nodes[1].Resources = []string{"n0"}, []string{"other_vm.a"}
	_, problems := chosen(f)
	assert.Equal(t, "n1 "+string(spec.CodeTerraformOverreach), problems)
}
