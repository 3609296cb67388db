package plan

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// removing plays the preflight of remove-node as far as the roles. A cluster is written as a word per host: n if it is
// a Node, c for control plane, e for etcd, x for another cluster's etcd, ! if it is dead, and - if it is to go.
func removing(installer facts.Installer, hosts string) (f Findings, scanned []string) {
	words := strings.Fields(hosts)
	f = healthy(len(words))
	f.Goal, f.Spec.Kubernetes, f.Spec.Rancher, f.Spec.Terraform = RemoveNode, &spec.Kubernetes{}, nil, nil
	f.Rancher, f.Terraform = facts.Finding[facts.Rancher]{}, facts.Finding[facts.Terraform]{}
	scans, all := map[string]facts.Host{}, f.Kubernetes.Facts.Members
	f.Kubernetes.Facts.Members = nil
	for i, word := range words {
		has := func(letters string) bool { return strings.ContainsAny(word, letters) }
		m, host := all[i], f.Nodes[i].Scan.Facts
		if m.ControlPlane, m.Etcd, m.Ready = has("c"), has("c"), !has("!"); has("n") {
			f.Kubernetes.Facts.Members = append(f.Kubernetes.Facts.Members, m)
		}
		if has("ex") || has("c") && installer == facts.ByK0s {
			host.Role = facts.ControlPlaneRole{Installer: installer, Etcd: has("ex"), ControlPlane: installer == facts.ByK0s, EtcdCAs: facts.CAs{"etcd"}}
		}
		if has("x") {
			host.Role.EtcdCAs = theirs
		}
		if !has("nc") {
			host.CAs, host.APIAnswers = nil, false
		}
		if has("-") {
			f.Named = append(f.Named, ip(i))
		}
		if has("!") {
			f.Skips.DeadNodes = append(f.Skips.DeadNodes, ip(i))
		} else {
			scans[ip(i)] = host
		}
	}
	scan := func(nodes []Node) {
		for i, n := range nodes {
			if nodes[i].Scan.Facts = scans[n.Access.Address]; nodes[i].Scanned() {
				scanned = append(scanned, n.Name)
			}
		}
	}
	f.ChooseLeavingNodes()
	scan(f.Nodes)
	scan(f.Peers)
	others := f.HostsThatMayHaveRoles()
	scan(others)
	f.AssignRoles(others)
	return f, scanned
}

func TestHostsShowTheRolesThatNodesDoNot(t *testing.T) {
	for _, c := range []struct {
		installer              facts.Installer
		hosts, peers, problems string
		etcd, presumed         bool
	}{
		{facts.ByK0s, "ce ce -ce n", "192.0.2.0 192.0.2.1", "", true, false},
		{facts.ByK0s, "ce ce -nce", "192.0.2.0 192.0.2.1", "", true, false},
		{facts.ByK0s, "ce nce -ce!", "n1 192.0.2.0", "", true, true},
		{facts.ByK0s, "c -c n", "192.0.2.0", "", false, false},
		{facts.ByK0s, "c -nc! n", "192.0.2.0", "", false, false},
		{facts.ByK0s, "-c n", "", "quorum", false, false},
		{facts.ByKubespray, "nc e e -e", "192.0.2.1 192.0.2.2", "", true, false},
		{facts.ByKubespray, "nce nce -ne n", "n0 n1", "", true, false},
		{facts.ByKubespray, "-nce nc ne ne", "n2 n3", "", true, false},
		{facts.ByKubespray, "nce nce -ne!", "n0 n1", "", true, true},
		{facts.ByKubespray, "-nc nc e", "192.0.2.2", "", true, true},
		{facts.ByKubespray, "-nce e e", "192.0.2.1 192.0.2.2", "quorum", true, false},
		{facts.ByKubespray, "nce -x", "n0", "192.0.2.1 wrong-cluster", true, false},
	} {
		f, _ := removing(c.installer, c.hosts)
		p, problems := Decide(f)
		assert.Equal(t, c.problems, codes(problems), c.hosts)
		assert.Equal(t, c.peers, strings.Join(NodeNames(p.Peers), " "), c.hosts)
		assert.Equal(t, c.etcd, p.Includes(spec.StepEtcd), c.hosts)
		assert.Equal(t, c.presumed, f.IsPresumed(p.Nodes[0]), c.hosts)
	}
}

func TestAWorkerLeavesWithNoLookAtOtherHosts(t *testing.T) {
	_, scanned := removing(facts.ByKubespray, "nce e -n")
	assert.Equal(t, []string{"n2"}, scanned)
}

func TestADeadHostThatEtcdDoesNotKnowIsNoEvidenceOfAnything(t *testing.T) {
	f, _ := removing(facts.ByK0s, "ce ce -! -n!")
	f.Leaving.Facts.NotInEtcd = NodeNames(f.Nodes)
	f.DropPresumptions()
	require.Len(t, f.Nodes, 2)
	assert.Equal(t, []bool{false, true}, lists.Map(f.Nodes, Node.isMember))
	assert.False(t, hasEtcdNodes(f, f.Draft()))
}
