package plan

import (
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Absence is what the state has and a provider does not find. That is no proof of its being
// gone: the provider may be looking in another region or account.
type Absence struct {
	// Changes are the objects, with the status that each had until now.
	Changes []facts.Change
	// Seeing are the provider configurations that did find something.
	Seeing []string
	// Nodes are those whose machines may be among them, and Answers tells which are still up.
	Nodes   []Node
	Answers func(Node) bool
	// ClusterAnswers is set when the cluster is known to be there.
	ClusterAnswers bool
	MissingOK      bool
}

// checkNotFound is AcceptAbsence for what preflight did not find.
func (f Findings) checkNotFound(p *Plan) []spec.Problem {
	t := p.Terraform
	absent := lists.Filter(t.Changes, func(c facts.Change) bool { return c.Status == facts.ChangeNotFound && c.Deposed == "" })
	return p.AcceptAbsence(Absence{
		Changes: append(absent, lists.Map(t.NotFound, func(address string) facts.Change {
			return facts.Change{Address: address, Provider: t.NotFoundProviders[address]}
		})...),
		Seeing: t.SeeingProviders, ClusterAnswers: p.UID() != "", MissingOK: f.MissingOK,
		Nodes: p.Nodes, Answers: func(n Node) bool { return n.Scanned() || n.Member.Ready },
	})
}

const fixProviderView = "check the region, account, project and credentials that the provider has in this folder and shell"

// AcceptAbsence returns the reasons not to drop the objects from the state. With none, the plan says what was taken on trust.
func (p *Plan) AcceptAbsence(a Absence) []spec.Problem {
	rancherAgrees := p.Goal.Runbook().DeletesCluster && p.Spec.Rancher != nil && (p.Removing || p.Cluster.ID == "")
	changes := lists.Filter(a.Changes, func(c facts.Change) bool {
		return !c.InCluster && (!rancherAgrees || facts.ProviderOf(c.Address) != "rancher2")
	})
	absent := lists.Map(changes, facts.AddressOfChange)

	var problems []spec.Problem
	var hosts, explained []string
	machinesOf := machinesAmong(p.Terraform, absent)
	for _, n := range a.Nodes {
		switch own := machinesOf(n); {
		case n.Member.Owned && p.Removing:
			explained = append(explained, own...)
		case len(own) > 0 && a.Answers(n):
			explained = append(explained, own...)
			problems = append(problems, spec.Problem{Node: n.Name, Code: spec.CodeNotFound, Fix: fixProviderView,
				Message: "Terraform's provider cannot find " + few(own) + ", and yet this node's host is up"})
		default:
			hosts = append(hosts, own...)
		}
	}
	clusters := lists.Map(p.Terraform.Clusters, func(c facts.ClusterResource) string { return c.Address })
	if alive := lists.Filter(absent, memberOf(clusters)); a.ClusterAnswers && len(alive) > 0 {
		explained = append(explained, alive...)
		problems = append(problems, spec.Problem{Code: spec.CodeNotFound, Fix: fixProviderView,
			Message: "Terraform's provider cannot find " + few(alive) + ", and yet the cluster is there"})
	}

	vital, incomplete := memberOf(slices.Concat(hosts, clusters, p.Terraform.MachineAddresses())), unseenProviders(p.Terraform, a.Seeing)
	unproven := lists.Without(lists.Map(lists.Filter(changes, func(c facts.Change) bool {
		return c.Status != facts.ChangeDestroying && c.Deposed == "" && (vital(c.Address) || incomplete(c))
	}), facts.AddressOfChange), explained)
	switch {
	case len(unproven) == 0:
	case len(problems) > 0, !a.MissingOK:
		fix := fixProviderView
		if len(problems) == 0 {
			fix += "; only if you have seen for yourself that it is all gone, use --missing-ok"
		}
		problems = append(problems, spec.Problem{Code: spec.CodeNotFound, Fix: fix,
			Message: "Terraform's provider cannot find what the state records, which does not show that it is gone: " + few(unproven)})
	default:
		p.NotChecked = append(slices.Clip(p.NotChecked), "what Terraform's provider cannot find: "+few(unproven))
	}
	return problems
}

// machinesAmong finds those of the addresses that count as a node's machine: each that it names, and
// all in a module that it names, unless that has a machine which Sundown knows.
func machinesAmong(t facts.Terraform, addresses []string) func(Node) []string {
	x, machines := address.NewIndex(addresses), address.NewIndex(t.MachineAddresses())
	return func(n Node) []string {
		var own []string
		for _, pattern := range n.Machines {
			under, known := x.Under(pattern), machines.Under(pattern)
			own = append(own, lists.Filter(under, func(a string) bool { return len(known) == 0 || slices.Contains(known, a) })...)
		}
		return own
	}
}

// WithMachineAmong returns the nodes whose machines are among the changes.
func (p Plan) WithMachineAmong(changes []facts.Change) []Node {
	machinesOf := machinesAmong(p.Terraform, lists.Map(changes, facts.AddressOfChange))
	return lists.Filter(slices.Concat(p.Nodes, p.plannedNodesBesides(p.Nodes)), func(n Node) bool { return len(machinesOf(n)) > 0 })
}

// unseenProviders tells the resources whose provider configuration finds nothing at all, and any of which could be a machine
// of an unknown type. A file is missing from any fresh checkout, so that counts only if nothing else is found.
func unseenProviders(t facts.Terraform, seeing []string) func(facts.Change) bool {
	destroyed := lists.Filter(t.Changes, func(c facts.Change) bool { return c.Status == facts.ChangeDestroyed })
	seeing = lists.Distinct(slices.Concat(seeing, lists.Map(destroyed, facts.Change.ProviderConfiguration))...)
	return func(c facts.Change) bool {
		return !slices.Contains(seeing, c.ProviderConfiguration()) && (facts.ProviderOf(c.Address) != "local" || len(seeing) == 0)
	}
}
