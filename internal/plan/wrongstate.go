package plan

import (
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

const fixNoMachine = "check terraform.dir and terraform.workspace; if they are right, name each node's machine in the spec, under its resources"

// readState reports whether preflight read a state, and found every name in it.
func (f Findings) readState() bool {
	return f.TriesTerraform() && len(f.Terraform.Problems)+len(f.Terraform.Facts.Missing) == 0
}

func (f Findings) stateName() string {
	return fmt.Sprintf("the state of %s (workspace %s)", f.Spec.Terraform.Dir, f.Terraform.Facts.Workspace)
}

// emptyState is the refusal of a state that lacks a cluster which lives. The format has a place for the state's name.
func (f Findings) emptyState(format string) []facts.Missing {
	if !f.readState() {
		return nil
	}
	return []facts.Missing{{Kind: facts.MissingMachines, Message: fmt.Sprintf(format, f.stateName()), Fix: "check terraform.dir, terraform.workspace and the backend"}}
}

// foreignState finds a state that has only other machines than these nodes', as that of another folder or workspace has.
func (f Findings) foreignState(nodes []Node) []facts.Missing {
	others := notCoveredBy(machinesAndResets(f.Terraform.Facts), Machines(nodes))
	if !f.readState() || len(others) == 0 || f.Draft().platformCluster().Address != "" || !knowsNone(f.Terraform.Facts, nodes) {
		return nil
	}
	return []facts.Missing{{Kind: facts.MissingMachines, LooksLikeTypo: true, Fix: fixNoMachine,
		Message: fmt.Sprintf("no machine in %s has the address or name of a node; it has %s", f.stateName(), few(others))}}
}

// ownMembers returns the nodes of a cluster that stays, less those whose machines are Rancher's.
func (f Findings) ownMembers() []Node {
	return lists.Filter(f.allNodes, func(n Node) bool { return n.isMember() && !n.Member.Owned })
}

// knowsNone reports whether some node has no machine, and nothing in the state itself points to any node.
// The resources that a spec names show nothing, since two clusters' states may have the same addresses.
func knowsNone(t facts.Terraform, nodes []Node) bool {
	unnamed := lists.Map(nodes, func(n Node) Node {
		n.Listed.Resources, n.Machines = nil, nil
		return n
	})
	ambiguous := len(matchMachines(unnamed, t.Machines)) > 0
	planned := slices.ContainsFunc(t.Planned, func(entry spec.Node) bool {
		return slices.ContainsFunc(nodes, func(n Node) bool {
			return n.HasName(entry.Address) || slices.Contains(n.Member.Addresses, entry.Address)
		})
	})
	matchResets(t, unnamed)
	Plan{Terraform: t, Nodes: unnamed}.matchPools()
	return !ambiguous && !planned && len(Machines(unnamed)) == 0 && slices.ContainsFunc(nodes, func(n Node) bool { return len(n.Machines) == 0 })
}
