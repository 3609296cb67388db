package plan

import (
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// machineID is the end of the node's provider id, unless that is only its name, as K3s has it.
func (n Node) machineID() []string {
	if id := n.ownID(); n.Member.ProviderID != "" && !n.HasName(id) {
		return []string{id}
	}
	return nil
}

// holdersWith returns a function that finds the holders with any of some texts among the digests.
func holdersWith(t facts.Terraform, digests func(facts.Holder) []string) func(texts []string) []string {
	x := newIndex(t.Holders, digests)
	return func(texts []string) []string {
		return lists.Map(pick(t.Holders, x.find(lists.Map(texts, facts.DigestOf))), func(h facts.Holder) string { return h.Address })
	}
}

func holderIDs(h facts.Holder) []string    { return h.IDs }
func holderValues(h facts.Holder) []string { return h.Holds }

// matchHolders gives a node with no machine the one resource that has both its provider id, as its
// own id, and its address. Either alone could be that of something which only refers to the node.
func matchHolders(t facts.Terraform, nodes []Node) {
	is, has := holdersWith(t, holderIDs), holdersWith(t, holderValues)
	for i, n := range nodes {
		if found := lists.Filter(is(n.machineID()), memberOf(has(n.addresses()))); len(n.Machines) == 0 && len(found) == 1 {
			nodes[i].Machines = found
		}
	}
}

// checkUnknownMachines refuses to take away what could be the machine of a node that stays.
// Where the node's machine is known, whatever else holds its address only refers to it.
func (f Findings) checkUnknownMachines() []spec.Problem {
	is, has := holdersWith(f.Terraform.Facts, holderIDs), holdersWith(f.Terraform.Facts, holderValues)
	var problems []spec.Problem
	for _, n := range f.staying {
		if !n.isMember() && f.AsksKubernetes() || f.Skips.onOrDead(spec.StepDrain, n) {
			continue
		}
		suspects := has(slices.Concat(n.addresses(), n.machineID()))
		if len(n.Machines) > 0 {
			suspects = lists.Filter(is(n.machineID()), memberOf(has(n.addresses())))
		}
		if len(suspects) > 0 {
			problems = append(problems, mayLoseMachine(n, "the plan takes away what holds this node's address or provider id, and could be its machine: "+few(suspects)))
		}
	}
	return problems
}
