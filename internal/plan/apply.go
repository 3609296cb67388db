package plan

import (
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

func applyRunbook() Runbook {
	return Runbook{Command: "apply", NothingToDo: "Terraform has no changes", NodesLeave: true, AppliesConfiguration: true,
		order: tableOrder, decide: Findings.decideApply, missing: Findings.missingForApply}
}

// decideApply plans a Terraform apply, in which the nodes that it removes are drained and purged first.
func (f Findings) decideApply() (Plan, []spec.Problem) {
	p := f.Draft()
	p.JoinsRKE = f.joinsRKE()
	problems := slices.Concat(f.Terraform.Problems, scanProblems(p.Planned), checkDocker(p.Planned, p.JoinsRKE))
	if RemovesMachines(f.Terraform.Facts, f.Spec) || len(p.Nodes) > 0 {
		problems = slices.Concat(problems, f.checkRemainingCluster(p), f.choiceProblems, f.checkUnmatched(p), f.checkRemovedNodeGroups(p))
	}
	problems = append(problems, f.checkUnknownMachines()...)
	if unknown := p.Terraform.Unknown; len(unknown) > 0 && len(p.Terraform.NewMachines) == 0 {
		problems = append(problems, spec.Problem{Code: spec.CodeTerraformPlan,
			Message: "these nodes have no address yet, and the plan creates no machine that Sundown knows: " + few(unknown),
			Fix:     "create their machines first, with `terraform apply -target`"})
	}
	problems = append(problems, f.planLeaving(&p,
		"go in steps: change one node at a time, or take each out with `sundown remove-node NODE` and apply in between")...)
	return p, problems
}

// RemovesMachines reports whether the changes remove what is, or may well be, a node's machine.
func RemovesMachines(t facts.Terraform, s spec.Spec) bool {
	loses := losesMachineTo(t, t.Removed())
	return slices.ContainsFunc(machinesAndResets(t), memberOf(t.Removed())) || slices.ContainsFunc(t.Changes, func(c facts.Change) bool { return c.Addressed }) ||
		slices.ContainsFunc(s.Nodes, func(n spec.Node) bool { return loses(n.Resources) }) || removesNodeGroups(t)
}

// checkUnmatched refuses to remove a machine that is no node's while it could be that of a node
// that stays: one that matches no machine, or whose resources are out of date, as after a move.
func (f Findings) checkUnmatched(p Plan) []spec.Problem {
	unmatched := lists.Filter(p.unmatched(), memberOf(p.Terraform.Removed()))
	if len(unmatched) == 0 {
		return nil
	}
	var problems []spec.Problem
	for _, n := range f.staying {
		if !n.isMember() || n.inPool() || f.Skips.onOrDead(spec.StepDrain, n) {
			continue
		}
		suspects := unmatched
		if len(n.Machines) > 0 {
			suspects = lists.Filter(unmatched, memberOf(machinesAt(p.Terraform, n)))
		}
		if len(suspects) > 0 {
			problems = append(problems, mayLoseMachine(n, "the plan removes a machine that matches no node, and could be this one's: "+few(suspects)))
		}
	}
	return problems
}

// machinesAt returns the machines that have one of the node's addresses.
func machinesAt(t facts.Terraform, n Node) []string {
	return lists.Map(lists.Filter(t.Machines, func(m facts.Machine) bool {
		return slices.ContainsFunc(m.Addresses, func(a string) bool { return n.HasName(a) || slices.Contains(n.Member.Addresses, a) })
	}), facts.AddressOfMachine)
}

// plannedNodes returns the nodes that the cluster has after the apply: those of
// the planned cluster resource or, without one, those that the spec lists.
func plannedNodes(s spec.Spec, t facts.Terraform) []Node {
	if len(t.Planned)+len(t.Unknown) > 0 {
		s.Nodes = t.Planned
	}
	return Listed(s)
}

// plannedNow returns the planned nodes that can be checked before anything is created.
func (f Findings) plannedNow(staying []Node) []Node {
	t := f.Terraform.Facts
	nodes := lists.Filter(staying, func(n Node) bool { return n.Listed.Address != "" })
	if len(t.Planned)+len(t.Unknown) > 0 {
		nodes = plannedNodes(f.Spec, t)
		// Where a match is ambiguous, the node is checked once the machines are there.
		_ = matchMachines(nodes, t.Machines)
	}
	return lists.Filter(nodes, func(n Node) bool { return !f.Skips.Dead(n) && hasMachineFor(t, n) })
}

// ToCheck returns the nodes to check once the new machines exist, given a plan made then.
func (p Plan) ToCheck(now facts.Terraform) []Node {
	nodes := plannedNodes(p.Spec, now)
	if p.JoinsRKE {
		nodes = lists.Map(nodes, demandingDocker)
	}
	_ = matchMachines(nodes, now.Machines) // as in plannedNow
	// The spec may still list a node whose machine this run deletes.
	created := address.NewIndex(p.Terraform.NewMachines)
	deleted := lists.Filter(p.Nodes, func(n Node) bool { return len(now.Planned) == 0 && len(created.Under(n.Machines...)) == 0 })
	gone := memberOf(lists.Map(deleted, func(n Node) string { return n.Access.Endpoint() }))
	return lists.Filter(nodes, func(n Node) bool {
		return !gone(n.Access.Endpoint()) && p.SkipReason(spec.StepCheck, n) == "" && hasMachineFor(now, n)
	})
}

// hasMachineFor is false for a node that matches no lasting machine while new ones are to come.
func hasMachineFor(t facts.Terraform, n Node) bool {
	return len(t.NewMachines) == 0 || len(n.Machines) > 0 && !slices.Contains(t.NewMachines, n.Machines[0])
}

func (f Findings) missingForApply(p Plan) []facts.Missing {
	if p.Terraform.Lineage == "" && len(f.ownMembers()) > 0 {
		return f.emptyState("the cluster exists, and yet %s is empty, so that everything would be created anew")
	}
	return f.foreignState(f.ownMembers())
}
