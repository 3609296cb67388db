package etcd

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// runsOn matches a member to a node by name, with RKE's prefix, or else by address.
// Kubespray numbers its members, so a host that is called etcd1 need not be the member of that name.
func runsOn(m facts.EtcdMember, node facts.Member) bool {
	named := strings.EqualFold(m.Name, node.Name) || node.Installer == facts.ByRKE && strings.EqualFold(m.Name, "etcd-"+node.Name)
	return named && node.Installer != facts.ByKubespray ||
		slices.ContainsFunc(m.Addresses, func(address string) bool { return slices.Contains(node.Addresses, address) })
}

func membersOf(members []facts.EtcdMember, node facts.Member) []facts.EtcdMember {
	return lists.Filter(members, func(m facts.EtcdMember) bool { return runsOn(m, node) })
}

func names(members []facts.EtcdMember) string {
	all := lists.Map(members, facts.EtcdMember.String)
	slices.Sort(all)
	return strings.Join(all, ", ")
}

func hostsOf(urls []string) (hosts []string) {
	for _, text := range urls {
		if parsed, err := url.Parse(text); err == nil && parsed.Hostname() != "" {
			hosts = append(hosts, parsed.Hostname())
		}
	}
	return hosts
}

// checkRemoval returns the node's member, if it has one, and those that stay. It
// refuses unless etcd has a quorum now, to agree on the removal, and afterwards.
func checkRemoval(members []facts.EtcdMember, node facts.Member) (member *facts.EtcdMember, rest []facts.EtcdMember, err error) {
	own := membersOf(members, node)
	rest = lists.Filter(members, func(m facts.EtcdMember) bool { return !runsOn(m, node) })
	voters, healthy := countVoters(members)
	votersLeft, healthyLeft := countVoters(rest)
	refuse := func(message, fix string) (*facts.EtcdMember, []facts.EtcdMember, error) {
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

func countVoters(members []facts.EtcdMember) (voters, healthy int) {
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
