// Package node finds what a cluster left on a host, and removes it.
//
// A scan gathers facts, pure functions decide from them what goes and what
// stays, and only then is anything removed.
package node

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/spec"
)

// Pin is what Inspect saw of a host, and what it must still be when it is changed.
type Pin struct {
	ID  plan.HostID
	CAs plan.CAs
}

// Inspect reports what is on a host and proves that it could be purged. It
// changes nothing there. It always logs in afresh, so that a corrected group
// membership is seen, and leaves the connection for Purge and Verify.
func Inspect(ctx context.Context, pool *ssh.Pool, access plan.Access, sample int) (plan.Host, error) {
	var host plan.Host
	err := pool.Fresh(ctx, access, func(ctx context.Context, conn *ssh.Conn) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var answers bool
		var probe errgroup.Group
		probe.Go(func() (err error) {
			answers, err = apiAnswers(ctx, conn)
			return err
		})
		found, err := scan(ctx, conn, access.DockerSocket, listVolumes, proveRemoval)
		if err != nil {
			return err
		}
		if err := probe.Wait(); err != nil {
			return err
		}
		host = found.host(sample)
		host.APIAnswers, host.Notes = answers, slices.Clone(conn.Notes)
		return nil
	})
	return host, err
}

// Purge removes the cluster's containers from the pinned host. It calls
// progress, if not nil, with all that was removed so far, and returns that even
// with an error.
func Purge(ctx context.Context, pool *ssh.Pool, access plan.Access, pin Pin, sample int, progress func(removed plan.Items)) (plan.Items, error) {
	p := newPurge(sample, progress)
	err := pool.Reuse(ctx, access, pin.ID.HostKey, func(ctx context.Context, conn *ssh.Conn) error {
		found, err := rescan(ctx, conn, access.DockerSocket, pin)
		if err != nil {
			return err
		}
		return p.run(ctx, found.docker, doomed(found.containers))
	})
	return summarise(p.removed, sample), err
}

// Verify looks at the pinned host again, and returns what it keeps. If any of
// the cluster's containers is there, the error names it.
func Verify(ctx context.Context, pool *ssh.Pool, access plan.Access, pin Pin, sample int) (plan.Items, error) {
	var keep plan.Items
	err := pool.Reuse(ctx, access, pin.ID.HostKey, func(ctx context.Context, conn *ssh.Conn) error {
		found, err := rescan(ctx, conn, access.DockerSocket, pin, listVolumes)
		if err != nil {
			return err
		}
		keep = summarise(kept(found.containers, found.volumes), sample)
		if back := doomed(found.containers); len(back) > 0 {
			return spec.Problem{
				Code:    spec.CodeResidue,
				Message: fmt.Sprintf("the cluster's containers are back after the purge: %s", names(back)),
				Fix:     stopRestarter,
			}
		}
		return nil
	})
	return keep, err
}

// rescan scans a host that must still be the pinned one. Another machine is
// named as such even if its scan failed, since mending that would be no cure.
func rescan(ctx context.Context, conn *ssh.Conn, socket string, pin Pin, extras ...extra) (*facts, error) {
	found, err := scan(ctx, conn, socket, extras...)
	if found == nil {
		return nil, err
	}
	if refusal := found.differsFrom(pin); refusal != nil {
		return nil, refusal
	}
	return found, err
}
