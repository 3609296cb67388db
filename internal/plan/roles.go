package plan

import (
	"cmp"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// A controller of k0s and a host of Kubespray's etcd need not be Nodes, and no label shows their etcd. Their roles come from
// the hosts' scans, and so only after the leaving nodes were chosen.

// role is zero except on such a host. For a role as a spec means it, see hasRole.
func (n Node) role() facts.ControlPlaneRole { return n.Scan.Facts.Role }

// labelsShowRoles is true for the installers whose every etcd host is a Node with a label.
func labelsShowRoles(m facts.Member) bool {
	return m.Installer == facts.ByRKE || m.Installer.ManagesEtcd()
}

// mayHaveUnseenMember is true for a node that could be in etcd although its host shows no role: one that was not
// looked at, or one of the control plane.
func (f Findings) mayHaveUnseenMember(n Node) bool {
	unseen := !n.Scanned() && !n.scanFailed() && !n.Member.Owned
	return n.role().Installer == "" && (unseen || n.Member.Etcd) && !f.Skips.On(spec.StepEtcd, n)
}

// HostsThatMayHaveRoles returns more hosts that stay and are to be scanned, once those that leave have been.
func (f Findings) HostsThatMayHaveRoles() []Node {
	installer := installerOfRoles(f.Nodes)
	if f.Kubernetes.Facts.UID == "" || !contactsHosts(f.Spec) ||
		installer == "" && (slices.ContainsFunc(f.members(), labelsShowRoles) || !slices.ContainsFunc(f.Nodes, f.mayHaveUnseenMember)) {
		return nil
	}
	first := func(kind func(Node) bool) []Node {
		const enough = 5
		nodes := lists.Filter(f.staying, func(n Node) bool {
			return kind(n) && (n.Member.Ready || !n.isMember()) && !f.Skips.Dead(n) && !slices.Contains(NodeNames(f.Peers), n.Name)
		})
		return nodes[:min(len(nodes), enough)]
	}
	return slices.Concat(
		first(func(n Node) bool { return n.Member.ControlPlane }),
		first(func(n Node) bool { return !n.isMember() }),
		first(func(n Node) bool { return installer == facts.ByKubespray && n.isMember() && !n.Member.ControlPlane }))
}

func installerOfRoles(nodes []Node) facts.Installer {
	return cmp.Or(lists.Map(nodes, func(n Node) facts.Installer { return n.role().Installer })...)
}

// AssignRoles makes members of the leaving hosts that have a role, and finds their peers among the others that were scanned.
func (f *Findings) AssignRoles(others []Node) {
	f.Peers = slices.Concat(f.Peers, others)
	f.hostedBy = installerOfRoles(f.Nodes)
	if f.hostedBy == "" && !slices.ContainsFunc(f.members(), labelsShowRoles) {
		f.hostedBy = installerOfRoles(f.Draft().Peers)
	}
	if f.hostedBy == "" || f.Kubernetes.Facts.UID == "" {
		// Those that failed stay, so that the plan says so.
		f.hostedBy, f.Peers = "", append(f.Peers[:len(f.Peers)-len(others)], lists.Filter(others, Node.scanFailed)...)
		return
	}
	f.Peers = lists.Filter(f.Peers, func(n Node) bool { return n.role().Installer == f.hostedBy || n.scanFailed() })
	inEtcd := slices.ContainsFunc(f.Peers, func(n Node) bool { return n.role().Etcd })
	f.presumed = map[string]facts.Member{}
	for i, n := range f.Nodes {
		switch {
		case n.role().Installer != "":
			f.Nodes[i].Member = n.memberWith(n.role())
		case inEtcd && f.mayHaveUnseenMember(n):
			f.Nodes[i].Member = n.memberWith(facts.ControlPlaneRole{Installer: f.hostedBy, Etcd: true})
			n.Member.Etcd = false
			f.presumed[n.Name] = n.Member
		case !inEtcd && len(f.Draft().Peers) > 0:
			f.Nodes[i].Member.Etcd = false // k0s with kine, or with an etcd elsewhere
		}
	}
}

// memberWith returns the node's member, or makes one for a host that is no Node.
func (n Node) memberWith(role facts.ControlPlaneRole) facts.Member {
	m := n.Member
	if !n.isMember() {
		// etcd's health is asked of etcd. Without it, only an API server that answers shows that a controller works.
		m = facts.Member{Name: n.Name, Addresses: append([]string{n.Access.Address}, n.Scan.Facts.IPs...),
			Ready: n.Scanned() && role.Etcd || n.Scan.Facts.APIAnswers}
	}
	m.Installer, m.Etcd, m.ControlPlane, m.Addresses = role.Installer, role.Etcd, m.ControlPlane || role.ControlPlane, union(m.Addresses, role.Addresses)
	return m
}

// IsPresumed reports whether the node is taken for a member of etcd only until etcd has been asked.
func (f Findings) IsPresumed(n Node) bool {
	_, presumed := f.presumed[n.Name]
	return presumed
}

// DropPresumptions gives back what they were to the nodes that etcd turned out not to know.
func (f *Findings) DropPresumptions() {
	for i, n := range f.Nodes {
		if slices.Contains(f.Leaving.Facts.NotInEtcd, n.Name) {
			f.Nodes[i].Member = f.presumed[n.Name]
		}
	}
}

// membersWithRoles returns the members whose roles count towards what the cluster cannot do without. Where the
// hosts have the roles, not every etcd host is known, so its quorum is left to etcd itself.
func (f Findings) membersWithRoles() []facts.Member {
	if f.hostedBy == "" {
		return f.Kubernetes.Facts.Members
	}
	members := slices.Clone(f.Kubernetes.Facts.Members)
	for _, n := range slices.Concat(f.Nodes, f.Draft().Peers) {
		if n.Member.UID == "" && n.role().ControlPlane {
			members = append(members, n.memberWith(n.role()))
		}
	}
	for i := range members {
		members[i].Etcd = false
	}
	return members
}

// checkEtcdHosts refuses a host of another cluster's etcd, which would otherwise seem to have left this one already.
func (p Plan) checkEtcdHosts() (problems []spec.Problem) {
	for _, n := range p.Nodes {
		if len(p.Peers) > 0 && !slices.ContainsFunc(p.Peers, func(peer Node) bool { return !n.role().EtcdCAs.Contradict(peer.role().EtcdCAs) }) {
			problems = append(problems, spec.Problem{Node: n.Name, Code: spec.CodeWrongCluster,
				Message: n.Access.Address + " runs another cluster's etcd: its CA is not that of " + few(NodeNames(p.Peers)), Fix: "check the address"})
		}
	}
	return problems
}

// hasRole goes by the labels where the installer sets them, and otherwise by the host, since kubeadm's and k0s's control
// planes look the same with their etcd elsewhere.
func (n Node) hasRole(role spec.Role) bool {
	etcd, controlPlane := n.Member.Etcd, n.Member.ControlPlane
	if shown := n.Scan.Facts.Roles; n.Scanned() && !labelsShowRoles(n.Member) {
		etcd = n.role().Etcd || slices.Contains(shown, spec.RoleEtcd)
		controlPlane = controlPlane || n.role().ControlPlane || slices.Contains(shown, spec.RoleControlPlane)
	}
	switch role {
	case spec.RoleEtcd:
		return etcd
	case spec.RoleControlPlane:
		return controlPlane
	}
	return !etcd && !controlPlane
}

func (p Plan) hasNodeWith(role spec.Role) bool {
	return slices.ContainsFunc(p.Nodes, func(n Node) bool { return n.hasRole(role) })
}
