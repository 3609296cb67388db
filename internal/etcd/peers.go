package etcd

import (
	"context"
	"errors"
	"fmt"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/spec"
)

// Peer is an etcd host that stays.
type Peer struct {
	Name   string
	Access facts.Access
	Pin    facts.Pin
}

// Through returns the etcd of RKE or kubeadm, as the first peer that answers sees it.
func Through(pool *ssh.Pool, installer facts.Installer, peers []Peer) Cluster {
	var ways firstOf
	for _, p := range peers {
		if installer == facts.ByKubeadm {
			ways = append(ways, gateway{pool, p})
		} else {
			ways = append(ways, etcdctl{pool, p})
		}
	}
	return ways
}

// firstOf is one etcd by several ways, which are tried in order.
type firstOf []Cluster

func (f firstOf) Members(ctx context.Context) (members []Member, err error) {
	err = f.try(ctx, func(c Cluster) (err error) {
		members, err = c.Members(ctx)
		return err
	})
	return members, err
}

func (f firstOf) Remove(ctx context.Context, m Member) error {
	return f.try(ctx, func(c Cluster) error { return c.Remove(ctx, m) })
}

func (f firstOf) try(ctx context.Context, call func(Cluster) error) error {
	if len(f) == 0 {
		return failed("no etcd host that stays can be reached")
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
