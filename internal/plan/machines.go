package plan

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// matchMachines gives each node the Terraform addresses of its machine.
func matchMachines(nodes []Node, machines []facts.Machine) []spec.Problem {
	x := newIndex(machines, func(m facts.Machine) []string { return slices.Concat([]string{m.Name}, m.IDs, m.Addresses) })
	takenBy := make([]string, len(machines))

	var problems []spec.Problem
	for i := range nodes {
		n := &nodes[i]
		if len(n.Listed.Resources) > 0 {
			n.Machines = n.Listed.Resources
			continue
		}
		found := x.find([]string{n.ownID()}, []string{n.Access.Address},
			slices.Concat(n.Member.Addresses, n.Scan.Facts.IPs), []string{n.Name, n.Scan.Facts.Hostname})
		switch {
		case len(found) > 1:
			problems = append(problems, ambiguousMachine(*n, "its machine could be any of "+few(lists.Map(pick(machines, found), facts.AddressOfMachine))))
		case len(found) == 1 && takenBy[found[0]] != "":
			problems = append(problems, ambiguousMachine(*n, fmt.Sprintf("%s matches both this node and %s", machines[found[0]].Address, takenBy[found[0]])))
		case len(found) == 1:
			takenBy[found[0]] = n.Name
			n.Machines = []string{machines[found[0]].Address}
		}
	}
	return problems
}

// ownID is the end of the node's provider id, which is the machine's id, name or address: aws:///eu-west-1a/i-0abc,
// gce://project/zone/name, talos://metal/192.0.2.1. In a scale set it is a mere index, which could be any other machine's id.
func (n Node) ownID() string {
	if id := n.Member.ProviderID; strings.Contains(strings.ToLower(id), "/virtualmachinescalesets/") {
		return id
	}
	return path.Base(n.Member.ProviderID)
}

func ambiguousMachine(n Node, message string) spec.Problem {
	return spec.Problem{Node: n.Name, Code: spec.CodeAmbiguous, Message: message,
		Fix: "name its machine in the spec, under the node's resources"}
}

// mayLoseMachine refuses an apply that could take the machine of a node which stays.
func mayLoseMachine(n Node, message string) spec.Problem {
	problem := ambiguousMachine(n, message)
	problem.Fix += "; if it has none in this state, use --skip drain:" + n.Name
	return problem
}

// Destroys returns the addresses that Terraform may destroy, with those that its provider does not find just now.
func (p Plan) Destroys() []string {
	return lists.Map(lists.Filter(p.Terraform.Changes, p.destroys), facts.AddressOfChange)
}

// DestroysFound is Destroys without what the provider does not find.
func (p Plan) DestroysFound() []string {
	return lists.Map(lists.Filter(p.Terraform.Changes, func(c facts.Change) bool { return p.destroys(c) && c.Status != facts.ChangeNotFound }), facts.AddressOfChange)
}

func (p Plan) destroys(c facts.Change) bool {
	return !p.Goal.Runbook().AppliesConfiguration || c.Action.Removes()
}

// unmatched returns the machines to be destroyed that belong to no node. A reset of Talos counts as a machine.
func (p Plan) unmatched() []string {
	destroyed := lists.Filter(machinesAndResets(p.Terraform), memberOf(p.Destroys()))
	return notCoveredBy(destroyed, slices.Concat(Machines(p.Nodes), slices.Concat(lists.Map(p.Nodes, resetsOf(p.Terraform))...)))
}

// otherClusters finds Rancher clusters that Terraform would delete beside the spec's own.
func (p Plan) otherClusters() []spec.Problem {
	if p.Cluster.ID == "" {
		return nil
	}
	var problems []spec.Problem
	for _, c := range p.Terraform.Clusters {
		if c.RancherID != "" && c.RancherID != p.Cluster.ID && slices.Contains(p.Destroys(), c.Address) {
			problems = append(problems, spec.Problem{Code: spec.CodeTerraformSecondCluster,
				Message: fmt.Sprintf("Terraform would destroy %s, which is the cluster %s and not %s", c.Address, c.RancherID, p.Cluster.ID),
				Fix:     "check terraform.dir and terraform.workspace, or take it out of the targets"})
		}
	}
	return problems
}

// MachinesOf returns the addresses of the nodes' machines, paired as a plan pairs them.
// A node that could be any of several has none, and preflight says so.
func MachinesOf(listed []spec.Node, members []facts.Member, machines []facts.Machine) []string {
	nodes := lists.Map(listed, func(n spec.Node) Node {
		member := lists.Find(members, func(m facts.Member) bool { return m.Name == n.Name })
		return Node{Name: n.Name, Listed: n, Access: facts.Access{Address: n.Address}, Member: member}
	})
	matchMachines(nodes, machines)
	return Machines(nodes)
}

// Machines returns the Terraform addresses of the nodes' machines.
func Machines(nodes []Node) []string {
	var machines []string
	for _, n := range nodes {
		machines = append(machines, n.Machines...)
	}
	return lists.Distinct(machines...)
}

// checkNeeded covers what Terraform's state cannot tell: which machines are nodes. Of all that a kept
// resource depends on, the nodes' machines go, and no other.
func (p Plan) checkNeeded() []spec.Problem {
	if !p.takes(spec.StepDestroy, Node{}) {
		return nil
	}
	var problems []spec.Problem
	// A spec with no nodes has nothing to tell them by, so its machines stand for them.
	if others := lists.Filter(p.Unmatched, memberOf(p.Terraform.Needed)); len(others) > 0 && len(p.Nodes) > 0 {
		problems = append(problems, spec.Problem{Code: spec.CodeTerraformOverreach,
			Message: "something that stays depends on these machines, which are no node's: " + few(others),
			Fix:     "add each to terraform.keep, or name it in terraform.targets, in place of `all`, to destroy it"})
	}
	staying, known := notCoveredBy(p.Terraform.Needed, p.Destroys()), p.Terraform.MachineAddresses()
	var held []string
	for _, n := range p.Nodes {
		own := func(a string) bool { return address.Covered(n.Listed.Resources, a) }
		if len(n.Listed.Resources) > 0 && !slices.ContainsFunc(known, own) {
			held = append(held, lists.Filter(staying, own)...)
		}
	}
	if len(held) > 0 {
		problems = append(problems, spec.Problem{Code: spec.CodeTerraformTargets,
			Message: "something that stays depends on these resources of nodes, which Sundown does not know as machines: " + few(held),
			Fix:     "name each machine itself, under its node's resources and in terraform.targets; or add it to terraform.keep"})
	}
	return problems
}

// removesMachineOf counts a machine that the provider does not find as well, since that is forgotten or made anew.
func removesMachineOf(t facts.Terraform) func(resources []string) bool {
	return losesMachineTo(t, removedOrNotFound(t))
}

func removedOrNotFound(t facts.Terraform) []string { return slices.Concat(t.Removed(), t.NotFound) }

// losesMachineTo tells whether a node with these resources loses its machine when the addresses go.
// Where none of its resources is a machine that Sundown knows, any of them could be.
func losesMachineTo(t facts.Terraform, addresses []string) func(resources []string) bool {
	removed, machines := address.NewIndex(addresses), address.NewIndex(t.MachineAddresses())
	return func(resources []string) bool {
		going, known := removed.Under(resources...), machines.Under(resources...)
		return len(going) > 0 && (len(known) == 0 || slices.ContainsFunc(known, memberOf(going)))
	}
}
