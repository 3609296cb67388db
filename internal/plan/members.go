package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// matchMembers pairs the listed nodes with the cluster's members, and accounts
// for every member that the list leaves out.
func (f Findings) matchMembers() ([]Node, []spec.Problem) {
	nodes := slices.Clone(f.Nodes)
	if len(f.Listed()) == 0 {
		return nodes, nil
	}
	members := f.members()
	byName := newIndex(members, func(m facts.Member) []string { return []string{m.Name} })
	byAny := newIndex(members, func(m facts.Member) []string { return append([]string{m.Name}, m.Addresses...) })
	takenBy := make([]string, len(members))

	var problems []spec.Problem
	for i := range nodes {
		n := &nodes[i]
		found := byName.find([]string{n.Listed.Name})
		if n.Listed.Name == "" {
			found = byAny.find([]string{n.Access.Address}, n.Scan.Facts.IPs, []string{n.Scan.Facts.Hostname})
		}
		switch {
		case len(found) > 1:
			problems = append(problems, spec.Problem{Node: n.Name, Code: spec.CodeAmbiguous,
				Message: "this host could be any of the nodes " + few(lists.Map(pick(members, found), func(m facts.Member) string { return m.Name })),
				Fix:     "give it its name in the spec"})
		case len(found) == 1 && takenBy[found[0]] != "":
			problems = append(problems, spec.Problem{Node: n.Name, Code: spec.CodeAmbiguous,
				Message: fmt.Sprintf("this host and %s are both the node %s", takenBy[found[0]], members[found[0]].Name),
				Fix:     "list each host once, with its name"})
		case len(found) == 1:
			takenBy[found[0]] = n.Access.Endpoint()
			n.Member, n.Name = members[found[0]], members[found[0]].Name
		}
	}

	for i, m := range members {
		if takenBy[i] != "" {
			continue
		}
		// A node that will not be purged needs no login, so nothing is missing.
		if n := f.nodeFor(m); !f.Goal.Runbook().TakesEveryNode || m.Owned || n.ofKarpenter() || n.ofMachineController() || f.skipsPurge() || f.Skips.onOrDead(spec.StepPurge, n) {
			nodes = append(nodes, n)
			continue
		}
		fix := fmt.Sprintf("add it to nodes, or set `name: %s` on the entry that means it", m.Name)
		if f.Spec.NodesFrom != "" {
			fix = "add it to " + f.Spec.NodesFrom + ", or remove nodesFrom so that the cluster names its nodes"
		}
		problems = append(problems, spec.Problem{Node: m.Name, Code: spec.CodeNodeLeftOut,
			Message: fmt.Sprintf("the cluster has this node (%s), and the spec leaves it out", few(m.Addresses)),
			Fix:     fix + "; if it is gone for good, use --dead " + m.Name})
	}
	return nodes, problems
}

// Discovered returns the nodes that Rancher and Kubernetes know.
func (f Findings) Discovered() []Node {
	var nodes []Node
	for _, m := range f.members() {
		nodes = append(nodes, f.nodeFor(m))
	}
	return nodes
}

func (f Findings) nodeFor(m facts.Member) Node {
	address := m.Name
	if len(m.Addresses) > 0 {
		address = m.Addresses[0]
	}
	return Node{Name: m.Name, Access: facts.Access{Address: address, SSH: f.Spec.SSH}, Member: m}
}

// members joins both lists: only Rancher knows a node that never joined and who
// owns a machine, and only Kubernetes knows a Node's UID.
func (f Findings) members() []facts.Member {
	members := slices.Clone(f.Rancher.Facts.Members)
	at := make(map[string]int, len(members))
	for i, m := range members {
		at[m.Name] = i
	}
	for _, m := range f.Kubernetes.Facts.Members {
		i, known := at[m.Name]
		if !known {
			members = append(members, m)
			continue
		}
		members[i].UID, members[i].Ready, members[i].Docker = m.UID, m.Ready, m.Docker
		members[i].Pool, members[i].Talos = m.Pool, m.Talos
		members[i].Etcd = members[i].Etcd || m.Etcd
		members[i].ControlPlane = members[i].ControlPlane || m.ControlPlane
		members[i].Installer = cmp.Or(m.Installer, members[i].Installer)
		members[i].ProviderID = cmp.Or(members[i].ProviderID, m.ProviderID)
		members[i].Addresses = union(members[i].Addresses, m.Addresses)
	}
	slices.SortStableFunc(members, func(a, b facts.Member) int { return strings.Compare(a.Name, b.Name) })
	return members
}
