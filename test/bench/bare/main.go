// Command bare makes the requests of `sundown destroy --yes` on a simulated cluster, and links no Temporal.
//
// It is the benchmark's rival, and no tool: it has no plan, no approval and no memory of what it did.
// It calls Sundown's own clients, so that the requests stay the same when those change.
package main

import (
	"context"
	"log"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host"
	"github.com/sundown/sundown/internal/kube"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/spec"
)

const (
	// nodesAtOnce, sample and drainTimeout are what Sundown uses for 1,000 nodes.
	nodesAtOnce  = 50
	sample       = 2
	drainTimeout = 5 * time.Minute
)

type node struct {
	member facts.Member
	access facts.Access
	pin    facts.Pin
}

func main() {
	if err := tearDown(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func tearDown(ctx context.Context) error {
	s, err := spec.Load("sundown.yaml")
	if err != nil {
		return err
	}
	config, err := kube.Kubeconfig(*s.Kubernetes)
	if err != nil {
		return err
	}
	api, err := kube.New(config)
	if err != nil {
		return err
	}
	cluster, err := api.Inspect(ctx, true)
	if err != nil {
		return err
	}
	if _, err := api.InspectOutside(ctx, kube.ToRemove{Balancers: true, Machines: true}); err != nil {
		return err
	}
	pool := ssh.NewPool(nil)
	defer pool.Close()
	nodes := lists.Map(cluster.Members, func(m facts.Member) *node {
		return &node{member: m, access: facts.Access{Address: m.Addresses[0], SSH: s.SSH}}
	})

	inspect := func(n *node) error {
		seen, err := host.Inspect(ctx, pool.Remote(), n.access, s.Purge.Scope, sample)
		n.pin = facts.Pin{ID: seen.ID, CAs: seen.CAs, Layout: seen.Layout, Scope: s.Purge.Scope}
		return err
	}
	drain := func(n *node) error {
		_, err := api.Drain(ctx, cluster.UID, n.member, kube.DrainOptions{Timeout: drainTimeout}, func(string) {})
		return err
	}
	purge := func(n *node) error {
		_, err := host.Purge(ctx, pool.Remote(), n.access, n.pin, sample, host.Progress{})
		return err
	}
	verify := func(n *node) error {
		_, err := host.Verify(ctx, pool.Remote(), n.access, n.pin, sample)
		return err
	}
	if err := onAll(nodes, inspect); err != nil {
		return err
	}
	if err := api.Cordon(ctx, cluster.UID, cluster.Members); err != nil {
		return err
	}
	return onAll(nodes, drain, purge, verify)
}

// onAll ends each step on all nodes before it begins the next.
func onAll(nodes []*node, steps ...func(*node) error) error {
	for _, step := range steps {
		var group errgroup.Group
		group.SetLimit(nodesAtOnce)
		for _, n := range nodes {
			group.Go(func() error { return step(n) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return nil
}
