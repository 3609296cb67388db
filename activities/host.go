package activities

import (
	"cmp"
	"context"
	"time"

	"github.com/sundown/sundown/internal/etcd"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host"
)

// HostInput is one host, and nothing of the others.
type HostInput struct {
	Node   string       `json:"node"`
	Access facts.Access `json:"access"`
	// Pin is what preflight saw of the host. Before that, it holds only the scope.
	Pin facts.Pin `json:"pin,omitzero"`
	// Stays is set for a host that is only looked at.
	Stays bool `json:"stays,omitempty"`
	// Rescue has preflight look for backups too.
	Rescue bool `json:"rescue,omitempty"`
	// Sample is how many items a result may name.
	Sample int `json:"sample"`
	// Unsure is what an earlier call may have removed without seeing it go.
	Unsure facts.Unsure `json:"unsure,omitzero"`
}

// InspectHost proves that a host can be purged, and finds what is on it.
func (a *Activities) InspectHost(ctx context.Context, in HostInput) (facts.Finding[facts.Host], error) {
	return inspect(ctx, in.Node, func(ctx context.Context) (found facts.Host, err error) {
		if in.Stays {
			found, err = host.InspectStaying(ctx, a.SSH.Remote(), in.Access)
		} else {
			found, err = host.Inspect(ctx, a.SSH.Remote(), in.Access, in.Pin.Scope, in.Sample)
		}
		if err == nil {
			found.Role, err = etcd.RoleOf(ctx, a.SSH.Remote(), in.Access, found)
		}
		if err == nil && in.Rescue {
			found.Backups, err = a.findBackups(ctx, in, found)
		}
		return found, err
	})
}

// AwaitHostReady is InspectHost for a machine that may still be starting, so its faults are retried.
func (a *Activities) AwaitHostReady(ctx context.Context, in HostInput) error {
	return withHeartbeatNoResult(ctx, in.Node, func(ctx context.Context, _ *heartbeat) error {
		return host.CheckReady(ctx, a.SSH.Remote(), in.Access)
	})
}

// PurgeHost removes what the cluster left on a host, and returns what that was.
func (a *Activities) PurgeHost(ctx context.Context, in HostInput) (facts.Items, error) {
	return withHeartbeat(ctx, in.Node, func(ctx context.Context, p *heartbeat) (facts.Items, error) {
		earlier := p.read().Removals
		note := func(now facts.Removals, waiting string) {
			all := facts.Removals{Removed: earlier.Removed.Plus(now.Removed, in.Sample), Unsure: cmp.Or(now.Unsure, earlier.Unsure)}
			p.update(func(progress *Progress) { progress.Removals, progress.Waiting = all, waiting })
		}
		save := func(now facts.Removals) error {
			note(now, "")
			return p.save(ctx)
		}
		progress := host.Progress{Earlier: *cmp.Or(earlier.Unsure, &in.Unsure), Report: note, Save: save}
		removals, err := host.Purge(ctx, a.SSH.Remote(), in.Access, in.Pin, in.Sample, progress)
		note(removals, "")
		return p.read().Removed, err
	})
}

// RecountHost checks a stopped purge's unconfirmed removals. A host that is down does not hold it up for long.
func (a *Activities) RecountHost(ctx context.Context, in HostInput) (facts.Removals, error) {
	return withHeartbeat(ctx, in.Node, func(ctx context.Context, _ *heartbeat) (facts.Removals, error) {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		// If the scan fails, the removals stay unconfirmed, and the report says so.
		removals, _ := host.Recount(ctx, a.SSH.Remote(), in.Access, in.Pin, in.Sample, in.Unsure)
		return removals, nil
	})
}

// VerifyHost scans a purged host again, and returns what is kept on it.
func (a *Activities) VerifyHost(ctx context.Context, in HostInput) (facts.Items, error) {
	return withHeartbeat(ctx, in.Node, func(ctx context.Context, _ *heartbeat) (facts.Items, error) {
		return host.Verify(ctx, a.SSH.Remote(), in.Access, in.Pin, in.Sample)
	})
}
