package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

const fixNoMachine = "check terraform.dir and terraform.workspace; if they are right, name each node's machine in the spec, under its resources"

// missingMachines finds a state that is not this cluster's, as that of another folder or workspace is.
func (f Findings) missingMachines(p Plan) []facts.Missing {
	t, nodes := p.Terraform, p.Nodes
	if !f.TriesTerraform() || len(f.Terraform.Problems)+len(t.Missing) > 0 {
		return nil
	}
	if f.Goal != Teardown {
		nodes = lists.Filter(f.roster, func(n Node) bool { return n.Member.Name != "" })
	}
	nodes = lists.Filter(nodes, func(n Node) bool { return !n.Member.Owned })
	state := fmt.Sprintf("the state of %s, workspace %s,", f.Spec.Terraform.Dir, t.Workspace)
	lives := p.KubernetesUID != "" || slices.ContainsFunc(nodes, func(n Node) bool {
		return n.Scan.Facts.APIAnswers || t.TargetsMachines && n.Scan.Facts.Remove.Total > 0
	})
	empty := facts.Missing{Kind: facts.MissingMachines, Fix: "check terraform.dir, terraform.workspace and the backend"}
	switch others := outside(t.MachineAddresses(), Machines(nodes)); {
	case f.Goal == Teardown && len(t.Changes) == 0 && lives && len(f.destroyedEarlier(p)) == 0:
		empty.Message = "the cluster is still there, and yet " + state + " holds nothing of what is to be destroyed"
	case f.Goal == Apply && t.Lineage == "" && len(nodes) > 0:
		empty.Message = "the cluster exists, and yet " + state + " is empty, so that everything would be created anew"
	case len(others) > 0 && (f.Goal != Teardown || len(p.Unmatched) > 0) && knowsNone(t, nodes):
		return []facts.Missing{{Kind: facts.MissingMachines, LooksLikeTypo: true, Fix: fixNoMachine,
			Message: fmt.Sprintf("no machine in %s has the address or name of a node; it has %s", strings.TrimSuffix(state, ","), few(others))}}
	default:
		return nil
	}
	return []facts.Missing{empty}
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
			return n.Called(entry.Address) || slices.Contains(n.Member.Addresses, entry.Address)
		})
	})
	return !ambiguous && !planned && len(Machines(unnamed)) == 0 && slices.ContainsFunc(nodes, func(n Node) bool { return len(n.Machines) == 0 })
}
