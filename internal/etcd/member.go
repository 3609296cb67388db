package etcd

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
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
func (m Member) runsOn(node facts.Member) bool {
	return strings.EqualFold(m.Name, node.Name) || node.Installer == facts.ByRKE && strings.EqualFold(m.Name, "etcd-"+node.Name) ||
		slices.ContainsFunc(m.Addresses, func(address string) bool { return slices.Contains(node.Addresses, address) })
}

func membersOf(members []Member, node facts.Member) []Member {
	return lists.Filter(members, func(m Member) bool { return m.runsOn(node) })
}

func names(members []Member) string {
	all := lists.Map(members, Member.String)
	slices.Sort(all)
	return strings.Join(all, ", ")
}

// listing is etcd's member list. etcdctl prints an id as a number, and the gateway as a string.
type listing struct {
	Members []struct {
		ID                   json.Number
		Name                 string
		PeerURLs, ClientURLs []string
		IsLearner            bool
	}
}

func (l listing) members(healthy func(clientURL string) bool) ([]Member, error) {
	if len(l.Members) == 0 {
		return nil, errors.New("its answer lists no member")
	}
	var members []Member
	for _, listed := range l.Members {
		id, err := strconv.ParseUint(listed.ID.String(), 10, 64)
		if err != nil {
			return nil, err
		}
		m := Member{ID: id, Name: listed.Name, Learner: listed.IsLearner, Healthy: slices.ContainsFunc(listed.ClientURLs, healthy)}
		for _, text := range listed.PeerURLs {
			if peer, err := url.Parse(text); err == nil {
				m.Addresses = append(m.Addresses, peer.Hostname())
			}
		}
		members = append(members, m)
	}
	return members, nil
}
