package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

func hasNodePools(_ Findings, p Plan) bool { return len(p.Outside.NodePools) > 0 }

// mayGainNodes reports whether something could add nodes for the pods that the drain evicts.
func mayGainNodes(f Findings, p Plan) bool {
	return canDrain(f, p) && (p.Outside.Autoscaler || hasNodePools(f, p) || slices.ContainsFunc(p.Nodes, Node.inPool))
}

// nodePoolNotes names the pools, since the approval covers whatever machines they have by then.
func (p Plan) nodePoolNotes() []string {
	if !p.takes(spec.StepKarpenter, Node{}) {
		return nil
	}
	return []string{"these NodePools of Karpenter are deleted, with every machine that they have by then: " + few(p.Outside.NodePools)}
}

// newNodesLeft divides the nodes that joined after the plan into those whose machines the destroy takes, and the rest.
func (p Plan) newNodesLeft(cancelled bool) (going, left []facts.Member) {
	resourcesOf, destroyed := p.poolResources(), memberOf(p.Destroys())
	for _, m := range p.Outside.NewNodes {
		if !cancelled && p.takes(spec.StepDestroy, Node{}) && slices.ContainsFunc(resourcesOf(m.Pool), destroyed) {
			going = append(going, m)
		} else {
			left = append(left, m)
		}
	}
	return going, left
}

// NewNodesDetail is the report's line on the nodes that joined after the plan.
func (p Plan) NewNodesDetail() string {
	if len(p.Outside.NewNodes) == 0 {
		return ""
	}
	names := func(members []facts.Member) string {
		return few(lists.Map(members, func(m facts.Member) string { return m.Name }))
	}
	detail := "these joined after the plan, and were not drained or examined: " + names(p.Outside.NewNodes)
	if going, _ := p.newNodesLeft(false); len(going) > 0 {
		detail += "; to go with their pools: " + names(going)
	}
	return detail
}

// WithUnknownMachines adds, to the machines that are kept, those that an autoscaler may have made and that no step is known to remove.
func (p Plan) WithUnknownMachines(machines spec.Externals, run Progress) spec.Externals {
	searchesState := p.Outside.Autoscaler && p.Spec.Terraform != nil
	if !searchesState && len(p.Outside.NewNodes) == 0 {
		return machines
	}
	all, owners, groups := facts.Externals(machines), p.possibleOwners(), removedInstanceGroups(p.Terraform)
	keep := func(m facts.Member, reason string) {
		if !slices.ContainsFunc(all.Kept, func(e spec.External) bool { return e.Name == m.Name }) {
			all.Add(spec.External{Name: m.Name, Detail: cmp.Or(m.ProviderID, few(m.Addresses)), Reason: reason})
		}
	}
	if searchesState {
		const reason = "Terraform's state does not have it; the Cluster Autoscaler may have made it"
		machineOf := p.machineFates(run.Cancelled)
		for _, n := range p.Nodes {
			switch {
			case len(n.Machines) > 0 || len(n.machineID()) == 0 || n.ofKarpenter():
			case !machineOf(n).goes:
				keep(n.Member, reason)
			case n.mayBelongToAny(owners) && !n.mayBeInAny(groups) && len(p.Unmatched) == 0:
				keep(n.Member, reason+", and it goes only if it belongs to "+few(owners))
			}
		}
	}
	_, left := p.newNodesLeft(run.Cancelled)
	for _, m := range left {
		reason := "it joined after the plan, and no step removes it"
		if len(groups) > 0 && m.Pool == (facts.Pool{}) {
			reason = fmt.Sprintf("it joined after the plan, and goes only if it is in %s", few(groups))
		} else if (Node{Member: m}).mayBelongToAny(owners) {
			reason = "it joined after the plan, and goes only if it belongs to " + few(owners)
		}
		keep(m, reason)
	}
	return spec.Externals(all)
}
