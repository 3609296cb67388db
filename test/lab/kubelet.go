package lab

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/docker/docker/api/types/container"
)

const kubeletInterval = 250 * time.Millisecond

// A kubelet stands in for the two programs of a node that bring containers back: the kubelet, and
// Rancher's agent. Each acts only while its container runs. Like them it meets an error by trying
// again on its next round, since Docker and the API server may be gone at any time.
type kubelet struct {
	host *Host
	stop func() // for good; waits for the round in hand

	mu        sync.Mutex // held for a whole round
	own       *Container // the kubelet's container, once RKE is installed
	leftovers []Container
	node      *node // once the host is in a cluster
}

// present holds a host's containers by name.
type present map[string]container.Summary

func (p present) running(name string) bool { return p[name].State == container.StateRunning }

func startKubelet(h *Host) *kubelet {
	ctx, cancel := context.WithCancel(context.Background())
	var loop sync.WaitGroup
	k := &kubelet{host: h, stop: func() { cancel(); loop.Wait() }}
	loop.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(kubeletInterval):
				k.round(ctx)
			}
		}
	})
	h.lab.t.Cleanup(k.stop)
	return k
}

func (k *kubelet) install(own Container) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.own = &own
}

func (k *kubelet) adopt(containers []Container) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.leftovers = append(k.leftovers, containers...)
}

func (k *kubelet) join(n *node) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.node = n
}

func (k *kubelet) round(ctx context.Context) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.own == nil {
		return
	}
	list, err := k.host.docker.ContainerList(ctx, container.ListOptions{All: true})
	if err != nil {
		return
	}
	now := present{}
	for _, c := range list {
		now[nameOf(c)] = c
	}
	if agent := slices.IndexFunc(list, isNodeAgent); agent >= 0 {
		k.keepRunning(ctx, now, *k.own, list[agent].ID)
	}
	if !now.running(k.own.Name) {
		return
	}
	self := now[k.own.Name].ID
	for _, c := range k.leftovers {
		k.keepRunning(ctx, now, c, self)
	}
	if k.node != nil {
		k.node.sync(ctx, now, func(c Container) bool { return k.keepRunning(ctx, now, c, self) })
	}
}

func isNodeAgent(c container.Summary) bool {
	return c.State == container.StateRunning && c.Labels[agentLabel] == "true" && !isClusterAgent(c)
}

// keepRunning brings c back on behalf of the container actor, and reports whether c runs.
func (k *kubelet) keepRunning(ctx context.Context, now present, c Container, actor string) bool {
	if now.running(c.Name) {
		return true
	}
	if !k.host.runs(ctx, actor) {
		return false
	}
	id := now[c.Name].ID
	if id == "" {
		var err error
		if id, err = k.host.create(ctx, c); err != nil {
			return false
		}
		// The real program dies with its container, and this one does not: take back what came too late.
		if !k.host.runs(ctx, actor) {
			_ = k.host.remove(ctx, id) // someone else may have been quicker
			return false
		}
	}
	return k.host.docker.ContainerStart(ctx, id, container.StartOptions{}) == nil
}
