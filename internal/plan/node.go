package plan

import (
	"cmp"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Node is a host that a run works on, with all that is known of it.
type Node struct {
	// Name is unique in the run: its Kubernetes name where it has one, else its address.
	Name   string       `json:"name,omitzero"`
	Access facts.Access `json:"access,omitzero"`
	// Listed is its entry in the spec. It is zero for a node that was discovered.
	Listed spec.Node `json:"listed,omitzero"`
	// Member is zero for a host that the cluster does not know.
	Member facts.Member `json:"member,omitzero"`
	// Scan is zero for a host that was not looked at.
	Scan facts.Finding[facts.Host] `json:"scan,omitzero"`
	// Machines are the Terraform addresses of its machine.
	Machines []string `json:"machines,omitzero"`
	Attempts Attempts `json:"attempts,omitzero"`
	// Dropped is set when the node left the spec after the run was approved.
	Dropped bool `json:"dropped,omitzero"`
}

// HasName reports whether name, as an operator typed it, means this node.
func (n Node) HasName(name string) bool {
	return strings.EqualFold(name, n.Name) || strings.EqualFold(name, n.Access.Address) || name == n.Access.Endpoint()
}

func (n Node) isMember() bool { return n.Member.Name != "" }

// Scanned reports whether the host was reached and looked at.
func (n Node) Scanned() bool { return n.Scan.Facts.ID != facts.HostID{} }

func (n Node) scanFailed() bool { return len(n.Scan.Problems) > 0 }

func (n Node) addresses() []string {
	return lists.Distinct(append([]string{n.Access.Address}, n.Member.Addresses...)...)
}

// NodeNames returns their names.
func NodeNames(nodes []Node) []string {
	return lists.Map(nodes, func(n Node) string { return n.Name })
}

// Listed returns the nodes that the spec lists.
func Listed(s spec.Spec) []Node {
	var nodes []Node
	for _, entry := range s.Nodes {
		access := facts.Access{Address: entry.Address, SSH: entry.SSH.Over(s.SSH), DockerSocket: entry.DockerSocket}
		nodes = append(nodes, Node{Name: cmp.Or(entry.Name, access.Endpoint()), Access: access, Listed: entry})
	}
	return nodes
}

// KubernetesName is the name by which a volume would know the node, even if its Node has been deleted.
func (n Node) KubernetesName() string {
	return cmp.Or(n.Member.Name, n.Listed.Name, strings.ToLower(n.Scan.Facts.Hostname))
}
