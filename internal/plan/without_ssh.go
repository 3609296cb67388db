package plan

import (
	"fmt"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

const noHostContacted = "purge.scope is none, so no host is examined or cleaned"

// contactsHosts is false for a spec that rules SSH out, for every step and every check.
func contactsHosts(s spec.Spec) bool { return s.Purge.Scope != spec.ScopeNone }

func (f Findings) skipsPurge() bool { return f.Skips.Step(spec.StepPurge) || !contactsHosts(f.Spec) }

// adviseWithoutSSH corrects the advice for a host that cannot be logged in to, where its Node shows that this is to be expected.
func adviseWithoutSSH(n Node, p spec.Problem) spec.Problem {
	const setting = "put `purge: {scope: none}` in the spec"
	switch {
	case n.Scanned():
	case n.Member.Talos:
		p.Fix = "Talos has no SSH, so " + setting
	case n.inPool():
		p.Fix = fmt.Sprintf("this machine is %s's, and needs no purge, so %s", n.Member.Pool.Platform, setting)
	}
	return p
}

// checkEtcdWithoutSSH refuses a node whose member of etcd could be removed only through a host.
func (f Findings) checkEtcdWithoutSSH(nodes []Node) (problems []spec.Problem) {
	for _, n := range nodes {
		if contactsHosts(f.Spec) || !n.Member.Etcd || !needsHostForEtcd(n.Member) || f.Skips.On(spec.StepEtcd, n) {
			continue
		}
		how := "with etcdctl"
		if n.Member.Talos {
			how = "with `talosctl etcd leave`"
		}
		problems = append(problems, spec.Problem{Node: n.Name, Code: spec.CodeEtcdFailed,
			Message: "this node is a member of etcd, which Sundown reaches over SSH, and purge.scope is none",
			Fix:     "take the member out yourself " + how + ", and then add --skip etcd"})
	}
	return problems
}

func needsHostForEtcd(m facts.Member) bool {
	return m.Installer == facts.ByRKE || m.Installer == facts.ByKubeadm || m.Installer == facts.ByK0s
}
