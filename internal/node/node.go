// Package node finds what a cluster left on a host, and removes it.
//
// A scan gathers facts, pure functions decide from them what goes and what
// stays, and only then is anything removed.
package node

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/spec"
)

// whatNeedsRoot names what does, if anything.
func whatNeedsRoot(p facts.Pin) string {
	for _, d := range distributions {
		if len(d.units) > 0 && slices.Contains(p.Layout.Distributions, d.name) {
			return d.name
		}
	}
	if p.Scope == spec.ScopeHost {
		return "scope host"
	}
	return ""
}

// Inspect reports what is on a host and proves that it could be purged. It
// changes nothing there. It always logs in afresh, so that a corrected group
// membership is seen, and leaves the connection for Purge and Verify.
func Inspect(ctx context.Context, pool *ssh.Pool, access facts.Access, scope spec.Scope, sample int) (facts.Host, error) {
	var host facts.Host
	err := pool.Fresh(ctx, access, func(ctx context.Context, conn *ssh.Conn) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var answers bool
		var probe errgroup.Group
		probe.Go(func() (err error) {
			answers, err = apiAnswers(ctx, conn, apiAddress)
			return err
		})
		v, err := scan(ctx, conn, look{socket: access.DockerSocket, pin: facts.Pin{Scope: scope}, report: true, extras: []extra{listVolumes, proveRemoval}})
		if err != nil {
			return err
		}
		err = probe.Wait()
		for _, address := range v.apiAddresses() {
			if err == nil && !answers {
				answers, err = apiAnswers(ctx, conn, address)
			}
		}
		// Only Docker needs forwarding. Without it, a node that runs must be taken for a live one.
		if fault.Is(err, spec.CodeSSHForwarding) && v.docker == nil {
			answers, err = slices.ContainsFunc(v.present, v.active), nil
		}
		if err != nil {
			return err
		}
		host = v.host(sample)
		host.APIAnswers, host.Notes = answers, slices.Clone(conn.Notes)
		return nil
	})
	return host, err
}

// Verify looks at the pinned host again, and returns what it keeps. If anything
// that a purge removes is there, the error names it.
func Verify(ctx context.Context, pool *ssh.Pool, access facts.Access, pin facts.Pin, sample int) (facts.Items, error) {
	if pin.Scope == spec.ScopeHost {
		// A firewall lets an open connection go on, so only a new login shows that the host can still be reached.
		retire := func(_ context.Context, conn *ssh.Conn) error { conn.Retire(); return nil }
		if err := pool.Reuse(ctx, access, pin.ID.HostKey, retire); err != nil {
			return facts.Items{}, err
		}
	}
	var keep facts.Items
	err := pool.Reuse(ctx, access, pin.ID.HostKey, func(ctx context.Context, conn *ssh.Conn) error {
		v, err := rescan(ctx, conn, look{socket: access.DockerSocket, pin: pin, report: true, extras: []extra{listVolumes}})
		if err != nil {
			return err
		}
		keep = summarise(v.keep, sample)
		if len(v.remove) > 0 {
			return spec.Problem{Code: spec.CodeResidue, Message: "back after the purge: " + names(v.remove), Fix: stopRestarter}
		}
		return nil
	})
	return keep, err
}
