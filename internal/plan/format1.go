package plan

import (
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// A history of v0.1.0, in format 1, holds the facts and not what was decided from them.
// Replaying one takes the decisions as they were, with their faults.

// DecideFormat1 is Decide without the demand for evidence and the checks of the outcome.
func DecideFormat1(f Findings) (Plan, []spec.Problem) {
	f.MissingOK = false
	return f.decide()
}

// AmendFormat1 is Amend as it was. It takes an edited hook unasked.
func (p Plan) AmendFormat1(s spec.Spec, more Skips) (Plan, error) {
	nodes, err := p.amendNodesFormat1(withSourceNodes(p.Source, s))
	return p.amend(s, more, nodes, err)
}

func (p Plan) amendNodesFormat1(s spec.Spec) ([]Node, error) {
	nodes := slices.Clone(p.Nodes)
	discovers := len(s.Nodes) == 0 && namesCluster(s)
	for i := range nodes {
		n := &nodes[i]
		n.Access.SSH = n.Listed.SSH.Over(s.SSH)
		// A node that was added to the list because it needs no login stays.
		n.Dropped = !discovers && (n.Listed.Address != "" || len(p.Spec.Nodes) == 0)
	}
	x := newIndex(p.Nodes, func(n Node) []string { return []string{n.Access.Address, n.Access.Endpoint()} })
	for _, listed := range Listed(s) {
		found := x.find([]string{listed.Access.Address}, []string{listed.Access.Endpoint()})
		// Where only some nodes go, the list has the others too.
		if !p.Goal.Runbook().TakesEveryNode && (len(found) != 1 || listed.Listed.Name != "" && !nodes[found[0]].HasName(listed.Listed.Name)) {
			continue
		}
		if len(found) != 1 {
			return nil, fmt.Errorf("the node %s is new", listed.Name)
		}
		n := &nodes[found[0]]
		n.Access, n.Listed, n.Dropped = listed.Access, listed.Listed, false
	}
	return nodes, nil
}

// RestoreNodes takes back the nodes that AmendFormat1 dropped because nodesFrom had never listed them.
func (p Plan) RestoreNodes() Plan {
	if p.Format == 0 && p.Spec.NodesFrom != "" && len(p.Source.Nodes) > 0 {
		p.Nodes = lists.Map(p.Nodes, func(n Node) Node {
			n.Dropped = n.Dropped && n.Listed.Address != ""
			return n
		})
	}
	return p
}
