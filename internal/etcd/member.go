package etcd

import (
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
)

// runsOn knows RKE's prefix, and goes by address for a member that someone named otherwise.
func runsOn(m facts.EtcdMember, node facts.Member) bool {
	return strings.EqualFold(m.Name, node.Name) || node.Installer == facts.ByRKE && strings.EqualFold(m.Name, "etcd-"+node.Name) ||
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

// memberList is etcd's member list. etcdctl prints an id as a number, and the gateway as a string.
type memberList struct {
	Members []struct {
		ID                   json.Number
		Name                 string
		PeerURLs, ClientURLs []string
		IsLearner            bool
	}
}

func (l memberList) members(healthy func(clientURL string) bool) ([]facts.EtcdMember, error) {
	if len(l.Members) == 0 {
		return nil, errors.New("its answer lists no member")
	}
	var members []facts.EtcdMember
	for _, listed := range l.Members {
		id, err := strconv.ParseUint(listed.ID.String(), 10, 64)
		if err != nil {
			return nil, err
		}
		m := facts.EtcdMember{ID: id, Name: listed.Name, Learner: listed.IsLearner, Healthy: slices.ContainsFunc(listed.ClientURLs, healthy)}
		for _, text := range listed.PeerURLs {
			if peer, err := url.Parse(text); err == nil {
				m.Addresses = append(m.Addresses, peer.Hostname())
			}
		}
		members = append(members, m)
	}
	return members, nil
}
