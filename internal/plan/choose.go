package plan

import (
	"slices"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// ChooseLeavingNodes finds the nodes that leave a cluster which stays: those that were
// named, or those whose machines an apply removes. No host has been looked at yet.
func (f *Findings) ChooseLeavingNodes() {
	if f.Nodes = f.Listed(); len(f.Nodes) == 0 {
		f.Nodes = f.Discovered()
	}
	f.allNodes, f.choiceProblems = f.matchMembers()
	f.choiceProblems = append(f.choiceProblems, matchMachines(f.allNodes, f.Terraform.Facts.Machines)...)
	f.choiceProblems = append(f.choiceProblems, checkNames(f.Named, f.allNodes)...)

	matchHolders(f.Terraform.Facts, f.allNodes)
	loses := removesMachineOf(f.Terraform.Facts)
	leaves := func(n Node) bool {
		return slices.ContainsFunc(f.Named, n.HasName) || f.Goal.Runbook().AppliesConfiguration && loses(n.Machines)
	}
	f.Nodes = lists.Filter(f.allNodes, leaves)
	f.staying = lists.Filter(f.allNodes, func(n Node) bool { return !leaves(n) })
	if slices.ContainsFunc(f.Nodes, func(n Node) bool { return n.Member.Etcd }) && !f.Skips.Step(spec.StepDelete) {
		const enough = 3
		peers := lists.Filter(f.staying, func(n Node) bool { return n.Member.Etcd && n.Member.Ready && !f.Skips.Dead(n) })
		f.Peers = peers[:min(len(peers), enough)]
	}
	if f.Goal.Runbook().AppliesConfiguration {
		f.Planned = f.plannedNow(f.staying)
	}
}
