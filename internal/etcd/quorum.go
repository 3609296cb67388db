package etcd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// Member is a member of etcd.
type Member struct {
	ID uint64
	// Name is empty until the member has started.
	Name string
	// Addresses are where its peers reach it.
	Addresses []string
	// Learner is set for a member that does not vote.
	Learner bool
	Healthy bool
}

func (m Member) String() string {
	name := cmp.Or(m.Name, cmp.Or(m.Addresses...))
	if !m.Healthy {
		return name + " (unhealthy)"
	}
	return name
}

// runsOn knows RKE's prefix, and goes by address for a member that someone named otherwise.
func (m Member) runsOn(node plan.Member) bool {
	return strings.EqualFold(m.Name, node.Name) || node.Installer == plan.ByRKE && strings.EqualFold(m.Name, "etcd-"+node.Name) ||
		slices.ContainsFunc(m.Addresses, func(address string) bool { return slices.Contains(node.Addresses, address) })
}

func membersOf(members []Member, node plan.Member) []Member {
	return slices.DeleteFunc(slices.Clone(members), func(m Member) bool { return !m.runsOn(node) })
}

// withdraw returns the node's member, if it has one, and those that stay. It
// refuses unless etcd has a quorum now, to agree on the removal, and afterwards.
func withdraw(members []Member, node plan.Member) (leaver *Member, rest []Member, err error) {
	own := membersOf(members, node)
	rest = slices.DeleteFunc(slices.Clone(members), func(m Member) bool { return m.runsOn(node) })
	voters, healthy := tally(members)
	votersLeft, healthyLeft := tally(rest)
	refuse := func(message, fix string) (*Member, []Member, error) {
		return nil, nil, spec.Problem{Code: spec.CodeQuorum, Message: message, Fix: fix}
	}
	switch {
	case len(own) > 1:
		return nil, nil, spec.Problem{Code: spec.CodeAmbiguous,
			Message: "this node could be any of the etcd members " + names(own),
			Fix:     "remove the stale one with etcdctl member remove"}
	case votersLeft == 0:
		return refuse("this is the last member of etcd", "add another etcd node first; to take the whole cluster down, use sundown destroy")
	case healthy < quorum(voters):
		return refuse("etcd has no quorum: its members are "+names(members), "bring the unhealthy members back, or restore etcd from a snapshot")
	case healthyLeft < quorum(votersLeft):
		return refuse(fmt.Sprintf("etcd would lose its quorum: it would need %d healthy members of %s", quorum(votersLeft), names(rest)),
			"bring the unhealthy members back, or remove those first")
	case len(own) == 0:
		return nil, rest, nil
	}
	return &own[0], rest, nil
}

func tally(members []Member) (voters, healthy int) {
	for _, m := range members {
		if !m.Learner {
			voters++
			if m.Healthy {
				healthy++
			}
		}
	}
	return voters, healthy
}

func quorum(voters int) int { return voters/2 + 1 }

func names(members []Member) string {
	var all []string
	for _, m := range members {
		all = append(all, m.String())
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}
