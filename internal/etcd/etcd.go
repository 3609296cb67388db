// Package etcd takes one member out of a cluster's etcd, and only if the rest keep their quorum. Start at Leave;
// checkRemoval decides. The members are reached through a Cluster: etcdctl for RKE and etcd's API for the others, both
// on a peer's host. RKE2 and K3s remove a member themselves, through kube.ManagedEtcd.
package etcd

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/spec"
)

// electionTimeout outlasts an election, and the five seconds for which etcd wants its members to have been connected
// before it allows a removal.
const electionTimeout = 20 * time.Second

// Cluster lists and removes the members of an etcd.
type Cluster interface {
	Members(ctx context.Context) ([]facts.EtcdMember, error)
	// Remove need only begin the removal.
	Remove(ctx context.Context, member facts.EtcdMember) error
}

// Inspect proves that the nodes could leave, one after the other, and returns notes for the plan.
func Inspect(ctx context.Context, c Cluster, nodes []facts.Member) (notes []string, err error) {
	members, err := c.Members(ctx)
	if err != nil {
		return nil, err
	}
	before, _ := countVoters(members)
	for _, node := range nodes {
		member, rest, err := checkRemoval(members, node)
		if problem, ok := errors.AsType[spec.Problem](err); ok {
			problem.Node = node.Name
			return nil, problem
		}
		if members = rest; member == nil {
			notes = append(notes, fmt.Sprintf("node %s has left etcd already, whose members are %s", node.Name, names(members)))
		}
	}
	voters, healthy := countVoters(members)
	// Several members leave one at a time, but nothing says that each of them lasts until its turn.
	if before-voters > 1 && healthy < quorum(before) {
		return nil, spec.Problem{Code: spec.CodeQuorum, Fix: "remove them one at a time",
			Message: fmt.Sprintf("%d of etcd's %d members would go at once, and those that stay are no majority: %s", before-voters, before, names(members))}
	}
	if healthy == quorum(voters) {
		notes = append(notes, fmt.Sprintf("etcd will be left with %s, and cannot lose another member", names(members)))
	}
	return notes, nil
}

// HasMember reports whether a host that could not be asked has a member. One that is no Node is known only by the address
// at which it is logged in to, so an unhealthy member at another address may be its own.
func HasMember(ctx context.Context, c Cluster, node facts.Member, examined bool) (bool, error) {
	members, err := c.Members(ctx)
	if err != nil || len(membersOf(members, node)) > 0 {
		return err == nil, err
	}
	if down := lists.Filter(members, func(m facts.EtcdMember) bool { return !m.Healthy }); len(down) > 0 && node.UID == "" && !examined {
		return false, spec.Problem{Code: spec.CodeAmbiguous, Node: node.Name,
			Message: "no member of etcd has this host's address, yet it could be " + names(down),
			Fix:     "give the host the address that etcd knows it by; or take out its member, if it has one, with etcdctl member remove, and pass --skip etcd:" + node.Name}
	}
	return false, nil
}

// Leave removes the node's member, and returns once it is seen gone. It is harmless to repeat.
func Leave(ctx context.Context, c Cluster, node facts.Member, timeout time.Duration, progress func(string)) (detail string, err error) {
	var member *facts.EtcdMember
	err = retry(ctx, min(timeout, electionTimeout), progress, func() error {
		members, err := c.Members(ctx)
		if err != nil {
			return err
		}
		if member, _, err = checkRemoval(members, node); member == nil {
			return err
		}
		return c.Remove(ctx, *member)
	})
	if err != nil || member == nil {
		return "it is no longer a member", err
	}
	err = retry(ctx, timeout, progress, func() error {
		members, err := c.Members(ctx)
		if err == nil && len(membersOf(members, node)) > 0 {
			return failed("etcd still lists the member " + member.Name + ", whose removal was asked for")
		}
		return err
	})
	return "removed the member " + member.Name, err
}

// retry repeats try while the error is one of etcd's health or quorum, which can pass.
func retry(ctx context.Context, timeout time.Duration, progress func(string), try func() error) error {
	var last error
	_, err := poll.Until(ctx, timeout, func() (bool, error) {
		last = try()
		problem, _ := errors.AsType[spec.Problem](last)
		if problem.Code != spec.CodeEtcdFailed && problem.Code != spec.CodeQuorum {
			return true, nil
		}
		progress("waiting: " + problem.Message)
		return false, nil
	})
	if err != nil {
		return err
	}
	return last
}

func failed(message string) spec.Problem {
	return spec.Problem{
		Code:    spec.CodeEtcdFailed,
		Message: message,
		Fix:     "repair etcd and run again; or take the member out yourself with etcdctl member remove, and pass --skip etcd",
	}
}
