package plan

import (
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// checkQuorum refuses to take away nodes that the cluster cannot do without.
// oneAtATime is the advice on how to remove fewer at once.
func (f Findings) checkQuorum(leaving []Node, oneAtATime string) []spec.Problem {
	members := f.membersWithRoles()
	going := func(m facts.Member) bool {
		return slices.ContainsFunc(leaving, func(n Node) bool { return n.Member.Name == m.Name })
	}
	up := func(m facts.Member) bool { return m.Ready && !f.Skips.Dead(f.nodeFor(m)) }
	// count returns how many members have a role, how many of those go, and how many stay and are up.
	count := func(role func(facts.Member) bool) (all, gone, left int) {
		holders := lists.Filter(members, role)
		return len(holders), len(lists.Filter(holders, going)), len(lists.Filter(holders, func(m facts.Member) bool { return !going(m) && up(m) }))
	}
	refuse := func(message, fix string) []spec.Problem {
		return []spec.Problem{{Code: spec.CodeQuorum, Message: message, Fix: fix}}
	}
	addFirst := "add or repair such a node first; to take the whole cluster down, use `sundown destroy`"
	if f.hostedBy == facts.ByK0s {
		addFirst = "list the other controllers under nodes, or " + addFirst
	}

	if _, gone, left := count(func(m facts.Member) bool { return m.ControlPlane }); gone > 0 && left == 0 {
		return refuse("no working control-plane node would be left", addFirst)
	}
	switch all, gone, left := count(func(m facts.Member) bool { return m.Etcd }); {
	case gone == 0:
	case left == 0:
		return refuse("no working etcd node would be left", addFirst)
	// Several members leave one at a time, but nothing says that each of them lasts until its turn.
	case gone > 1 && left < majority(all):
		return refuse(fmt.Sprintf("%d of the %d etcd nodes would go at once, and the %d working ones that stay are no majority", gone, all, left), oneAtATime)
	case left < majority(all-gone), len(lists.Filter(members, func(m facts.Member) bool { return m.Etcd && up(m) })) < majority(all):
		return refuse(fmt.Sprintf("etcd would have no quorum: only %d of the %d members that stay are working", left, all-gone),
			"repair or remove the etcd nodes that are not ready first")
	}
	// A cluster of servers alone runs its pods on them, and was dealt with above.
	if _, gone, left := count(func(m facts.Member) bool { return !m.Etcd && !m.ControlPlane }); gone > 1 && left == 0 && f.Goal.Runbook().AppliesConfiguration {
		return refuse(fmt.Sprintf("all %d workers would go at once, and leave their pods nowhere to run", gone), oneAtATime)
	}
	return nil
}

func majority(members int) int { return members/2 + 1 }
