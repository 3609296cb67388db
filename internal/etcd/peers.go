package etcd

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// Peer is the host of a member.
type Peer struct {
	Name   string
	Access facts.Access
	Pin    facts.Pin
}

// Hosts is how the peers are reached.
type Hosts struct {
	Pool remote.Pool
	// ExecInRKE runs a command in one of RKE's containers on the pinned host.
	ExecInRKE func(ctx context.Context, pool remote.Pool, access facts.Access, pin facts.Pin, container string, command []string) (stdout, stderr string, err error)
	// RunScript runs a shell script on the pinned host.
	RunScript func(ctx context.Context, pool remote.Pool, access facts.Access, pin facts.Pin, script string, output io.Writer) (status int, err error)
}

// OnPeers returns an installer's etcd, as the first peer that answers sees it.
func OnPeers(hosts Hosts, installer facts.Installer, peers []Peer) Cluster {
	var routes failover
	for _, p := range peers {
		if installer == facts.ByRKE {
			routes = append(routes, etcdctl{hosts, p})
		} else {
			routes = append(routes, api{pool: hosts.Pool, Peer: p, installer: installer, url: localURL})
		}
	}
	return routes
}

// OfKubespray returns the etcd in which Kubespray keeps the Kubernetes cluster with that UID, and the one for its events.
func OfKubespray(hosts Hosts, peers []Peer, clusterUID string) (main, events Cluster) {
	at := func(url string) failover {
		return lists.Map(peers, func(p Peer) Cluster { return api{hosts.Pool, p, facts.ByKubespray, url, clusterUID} })
	}
	return at(localURL), at(localEventsURL)
}

// failover reaches one etcd through several peers, which are tried in order.
type failover []Cluster

func (f failover) Members(ctx context.Context) (members []facts.EtcdMember, err error) {
	err = f.try(ctx, func(c Cluster) (err error) {
		members, err = c.Members(ctx)
		return err
	})
	return members, err
}

func (f failover) Remove(ctx context.Context, m facts.EtcdMember) error {
	return f.try(ctx, func(c Cluster) error { return c.Remove(ctx, m) })
}

func (f failover) try(ctx context.Context, call func(Cluster) error) error {
	if len(f) == 0 {
		return spec.Problem{Code: spec.CodeEtcdFailed, Message: "no etcd host that stays can be reached",
			Fix: "list under nodes those that are no Nodes, and let Sundown log in to one; or take the member out yourself with etcdctl member remove, and pass --skip etcd"}
	}
	var errs []error
	for _, c := range f {
		err := call(c)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// explain names the peer, since the problem will be shown under the node that leaves.
func (p Peer) explain(err error) error {
	if err == nil {
		return nil
	}
	problem, ok := errors.AsType[spec.Problem](err)
	if !ok {
		problem = failed(prose.Brief(err.Error()))
	}
	problem.Message = fmt.Sprintf("cannot use etcd on %s: %s", p.Name, problem.Message)
	return problem
}
