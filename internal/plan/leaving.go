package plan

import (
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// checkRemainingCluster has the checks of a cluster that is to lose nodes and go on.
func (f Findings) checkRemainingCluster(p Plan) []spec.Problem {
	problems := slices.Concat(f.rancherProblems(), f.kubernetesProblems(), f.checkCluster(p.UID()),
		lists.Filter(f.Source.Problems, func(p spec.Problem) bool { return p.Code != spec.CodeNoNodes }))
	switch {
	case f.Spec.Rancher == nil || len(f.Rancher.Problems) > 0:
	case f.Rancher.Facts.Missing.Kind != "":
		missing := f.Rancher.Facts.Missing
		return []spec.Problem{{Code: spec.CodeNotFound, Message: missing.Message, Fix: missing.Fix}}
	case !f.Rancher.Facts.Found():
		problems = append(problems, spec.Problem{Code: spec.CodeRancherConfig,
			Message: fmt.Sprintf("Rancher has no cluster %q that this token can see", f.Spec.Rancher.Cluster),
			Fix:     "check rancher.cluster and the token"})
	case p.Removing:
		problems = append(problems, spec.Problem{Code: spec.CodeRancherRemoving,
			Message: "Rancher is removing the whole cluster", Fix: "finish that with `sundown destroy`"})
	}
	return problems
}

// planLeaving completes a plan in which nodes leave, and checks those nodes.
func (f Findings) planLeaving(p *Plan, oneAtATime string) []spec.Problem {
	p.Pods, p.Unmatched = f.Leaving.Facts.Pods, p.unmatched()
	p.Steps = f.steps(*p)
	p.Notes = slices.Concat(f.Source.Facts.Notes, f.Leaving.Facts.Notes, f.Terraform.Facts.Notes, f.generalNotes(*p))
	for _, problem := range scanProblems(f.Peers) {
		p.Notes = append(p.Notes, fmt.Sprintf("etcd cannot be reached through %s: %s", problem.Node, problem.Message))
	}
	hosts := p.NodesFor(spec.StepPurge)
	// When the nodes' roles already rule the removal out, etcd could only say so again.
	quorumProblems := f.checkQuorum(p.Nodes, oneAtATime)
	if len(quorumProblems) == 0 {
		quorumProblems = f.checkEtcdWithoutSSH(p.Nodes)
	}
	leaving := lists.Filter(f.Leaving.Problems, func(p spec.Problem) bool {
		return len(quorumProblems) == 0 || p.Code != spec.CodeQuorum && p.Code != spec.CodeEtcdFailed
	})
	return slices.Concat(quorumProblems, f.Skips.checkAmong(slices.Concat(f.allNodes, p.plannedNodesBesides(f.allNodes))),
		scanProblems(hosts), f.checkHosts(hosts), f.checkEtcdOnlyHosts(hosts), p.checkEtcdHosts(), p.checkHooks(), leaving)
}

// plannedNodesBesides are the nodes of the planned cluster that are none of these.
func (p Plan) plannedNodesBesides(nodes []Node) []Node {
	return lists.Filter(p.Planned, func(planned Node) bool {
		return !slices.ContainsFunc(nodes, func(n Node) bool { return n.HasName(planned.Access.Address) })
	})
}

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
	matchResets(f.Terraform.Facts, f.allNodes)
	loses, resets := removesMachineOf(f.Terraform.Facts), resetsOf(f.Terraform.Facts)
	leaves := func(n Node) bool {
		return slices.ContainsFunc(f.Named, n.HasName) || f.Goal.Runbook().AppliesConfiguration && (loses(n.Machines) || loses(resets(n)))
	}
	f.Nodes = lists.Filter(f.allNodes, leaves)
	f.staying = lists.Filter(f.allNodes, func(n Node) bool { return !leaves(n) })
	if !contactsHosts(f.Spec) {
		return
	}
	if slices.ContainsFunc(f.Nodes, func(n Node) bool { return n.Member.Etcd }) && !f.Skips.Step(spec.StepDelete) {
		const enough = 3
		peers := lists.Filter(f.staying, func(n Node) bool { return n.Member.Etcd && n.Member.Ready && !f.Skips.Dead(n) })
		f.Peers = peers[:min(len(peers), enough)]
	}
	if f.Goal.Runbook().AppliesConfiguration {
		f.Planned = f.plannedNow(f.staying)
	}
}
