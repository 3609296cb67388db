package plan

import (
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

func removeNodeRunbook() Runbook {
	return Runbook{Command: "remove-node", NothingToDo: "nothing is left of what was named", NodesLeave: true, NamesNodes: true,
		order: tableOrder, decide: Findings.decideRemoval, missing: Findings.missingForRemoval}
}

// decideRemoval plans taking the named nodes out of a cluster that stays.
func (f Findings) decideRemoval() (Plan, []spec.Problem) {
	p := f.Draft()
	problems := slices.Concat(f.choiceProblems, f.Terraform.Problems, f.checkRemainingCluster(p))
	if pooled := p.checkLeavingPools(); len(pooled) > 0 {
		return p, append(pooled, problems...)
	}
	known := slices.ContainsFunc(p.Nodes, Node.isMember)
	if len(problems) == 0 && !known && len(p.Terraform.Changes) == 0 && p.hostsGone(len(p.Terraform.Machines) > 0) {
		p.Notes = p.unreachableHostsNote()
		return p, nil
	}
	for _, n := range p.Nodes {
		if f.Spec.Terraform != nil && len(f.Terraform.Problems) == 0 && len(n.Machines) == 0 && !f.Skips.Step(spec.StepDestroy) {
			problems = append(problems, spec.Problem{Node: n.Name, Code: spec.CodeTerraformTargets,
				Message: "no machine in Terraform's state matches this node",
				Fix:     fixNoMachine})
		}
	}
	problems = slices.Concat(problems, f.checkOthersMachines(p), f.planLeaving(&p, "remove them one at a time"))
	return p, problems
}

// checkOthersMachines is needed since Terraform's state alone does not tell every machine from a mere dependent.
func (f Findings) checkOthersMachines(p Plan) []spec.Problem {
	var problems []spec.Problem
	destroyed := address.NewIndex(p.Destroys())
	for _, n := range f.staying {
		if taken := destroyed.Under(n.Machines...); len(taken) > 0 {
			problems = append(problems, spec.Problem{Node: n.Name, Code: spec.CodeTerraformOverreach,
				Message: "this node is to stay, and yet Terraform would destroy its " + few(taken),
				Fix:     "correct the nodes' resources in the spec, or add that to terraform.keep"})
		}
	}
	return problems
}

func (f Findings) missingForRemoval(p Plan) []facts.Missing {
	return slices.Concat(f.foreignState(f.ownMembers()), f.missingHosts(p))
}

// missingHosts finds the nodes to remove of which there is no trace anywhere, as there is none of a mistyped address.
func (f Findings) missingHosts(p Plan) []facts.Missing {
	if len(p.Steps) > 0 {
		return nil
	}
	traceless := lists.Filter(p.Nodes, func(n Node) bool {
		named := len(n.Listed.Resources) > 0 && p.Terraform.Lineage != "" && len(p.Terraform.Missing) == 0
		return !n.clean() && !n.inPool() && !named && !f.removedNode(p, n.Access.Address)
	})
	return lists.Map(traceless, func(n Node) facts.Missing {
		return facts.Missing{Kind: facts.MissingHosts, Name: n.Name, Fix: "check its address in the spec",
			Message: fmt.Sprintf("%s does not answer, is no node of the cluster, and has no machine in Terraform's state", n.Name)}
	})
}

// withoutGoneNodes lets remove-node name a node that an earlier run removed or, with missingOk, any that is not there.
func (f Findings) withoutGoneNodes() (_ Findings, notChecked []string) {
	for _, name := range f.Named {
		unknown := lists.Filter(checkNames([]string{name}, f.allNodes), hasCode(spec.CodeNodeUnknown))
		removed := f.removedNode(f.Draft(), name)
		if len(unknown) == 0 || !removed && !f.MissingOK {
			continue
		}
		f.choiceProblems = lists.Filter(f.choiceProblems, func(p spec.Problem) bool { return p != unknown[0] })
		if !removed {
			notChecked = append(notChecked, unknown[0].Message)
		}
	}
	return f, notChecked
}
