package etcd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sundown/sundown/internal/facts"
)

// memberList is the member list as etcdctl prints it.
type memberList struct {
	Members []struct {
		ID                   uint64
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
		members = append(members, facts.EtcdMember{ID: listed.ID, Name: listed.Name, Addresses: hostsOf(listed.PeerURLs),
			Learner: listed.IsLearner, Healthy: slices.ContainsFunc(listed.ClientURLs, healthy)})
	}
	return members, nil
}

// etcdctl runs in RKE's etcd container, whose environment holds its endpoint and certificates.
type etcdctl struct {
	hosts Hosts
	Peer
}

type endpointHealth struct {
	Endpoint string
	Health   bool
}

func (e etcdctl) Members(ctx context.Context) ([]facts.EtcdMember, error) {
	var list memberList
	var health []endpointHealth
	if err := e.run(ctx, &list, "member", "list"); err != nil {
		return nil, err
	}
	if err := e.run(ctx, &health, "endpoint", "health", "--cluster"); err != nil {
		return nil, err
	}
	members, err := list.members(func(url string) bool { return slices.Contains(health, endpointHealth{url, true}) })
	return members, e.explain(err)
}

func (e etcdctl) Remove(ctx context.Context, m facts.EtcdMember) error {
	return e.run(ctx, new(memberList), "member", "remove", strconv.FormatUint(m.ID, 16))
}

// run parses etcdctl's output and ignores its exit status, which is 1 as soon as one member is unhealthy.
func (e etcdctl) run(ctx context.Context, answer any, args ...string) error {
	command := append([]string{"etcdctl", "--write-out=json"}, args...)
	stdout, stderr, err := e.hosts.ExecInRKE(ctx, e.hosts.Pool, e.Access, e.Pin, "etcd", command)
	if err == nil && json.Unmarshal([]byte(stdout), answer) != nil {
		// The lines before the last are its client's log.
		output := strings.TrimSpace(stdout + stderr)
		err = fmt.Errorf("etcdctl %s %s failed: %s", args[0], args[1], output[strings.LastIndex(output, "\n")+1:])
	}
	return e.explain(err)
}
