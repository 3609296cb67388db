package plan

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Node is a host that a run works on, with all that is known of it.
type Node struct {
	// Name is unique in the run: its Kubernetes name where it has one, else its address.
	Name   string `json:"name,omitzero"`
	Access Access `json:"access,omitzero"`
	// Listed is its entry in the spec. It is zero for a node that was discovered.
	Listed spec.Node `json:"listed,omitzero"`
	// Member is zero for a host that the cluster does not know.
	Member Member `json:"member,omitzero"`
	// Scan is zero for a host that was not looked at.
	Scan Finding[Host] `json:"scan,omitzero"`
	// Machines are the Terraform addresses of its machine.
	Machines []string `json:"machines,omitzero"`
	// Dropped is set when the node left the spec after the run was approved.
	Dropped bool `json:"dropped,omitzero"`
}

// Finding is the result of one preflight check: what it learnt, and what is wrong.
type Finding[T any] struct {
	Facts    T              `json:"facts"`
	Problems []spec.Problem `json:"problems,omitempty"`
}

// Called reports whether name, as an operator typed it, means this node.
func (n Node) Called(name string) bool {
	return strings.EqualFold(name, n.Name) || strings.EqualFold(name, n.Access.Address) || name == n.Access.endpoint()
}

// Scanned reports whether the host was reached and looked at.
func (n Node) Scanned() bool { return n.Scan.Facts.ID != HostID{} }

// endpoint tells apart hosts that share an address, as they do behind NAT.
func (a Access) endpoint() string {
	if a.SSH.Port == 0 || a.SSH.Port == 22 {
		return a.Address
	}
	return net.JoinHostPort(a.Address, strconv.Itoa(a.SSH.Port))
}

func nodeNames(nodes []Node) []string {
	return lists.Map(nodes, func(n Node) string { return n.Name })
}

// Listed returns the nodes that the spec lists.
func Listed(s spec.Spec) []Node {
	var nodes []Node
	for _, entry := range s.Nodes {
		access := Access{Address: entry.Address, SSH: entry.SSH.Over(s.SSH), DockerSocket: entry.DockerSocket}
		nodes = append(nodes, Node{Name: cmp.Or(entry.Name, access.endpoint()), Access: access, Listed: entry})
	}
	return nodes
}

// Discovered returns the nodes that Rancher and Kubernetes know.
func (f Facts) Discovered() []Node {
	var nodes []Node
	for _, m := range f.members() {
		nodes = append(nodes, f.nodeFor(m))
	}
	return nodes
}

func (f Facts) nodeFor(m Member) Node {
	address := m.Name
	if len(m.Addresses) > 0 {
		address = m.Addresses[0]
	}
	return Node{Name: m.Name, Access: Access{Address: address, SSH: f.Spec.SSH}, Member: m}
}

// members joins both lists: only Rancher knows a node that never joined and who
// owns a machine, and only Kubernetes knows a Node's UID.
func (f Facts) members() []Member {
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
		members[i].UID, members[i].Ready = m.UID, m.Ready
		members[i].Etcd = members[i].Etcd || m.Etcd
		members[i].ControlPlane = members[i].ControlPlane || m.ControlPlane
		members[i].Installer = cmp.Or(m.Installer, members[i].Installer)
		members[i].ProviderID = cmp.Or(members[i].ProviderID, m.ProviderID)
		members[i].Addresses = union(members[i].Addresses, m.Addresses)
	}
	slices.SortStableFunc(members, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
	return members
}
