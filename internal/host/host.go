// Package host finds what a cluster left on a host, removes it, and verifies that it is gone. A scan gathers facts
// (scan.go), pure functions decide what is removed and what is kept (decide.go), and only then is anything removed
// (purge.go). Package distro has the paths and names to look for.
package host

import (
	"context"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/host/docker"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// whatNeedsRoot names the distribution or scope for which the purge needs root, or returns "".
func whatNeedsRoot(p facts.Pin) string {
	for _, d := range distro.All {
		if len(d.Units) > 0 && slices.Contains(p.Layout.Distributions, d.Name) {
			return d.Name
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
func Inspect(ctx context.Context, pool remote.Pool, access facts.Access, scope spec.Scope, sample int) (facts.Host, error) {
	return inspect(ctx, pool, access, scanOptions{pin: facts.Pin{Scope: scope}}, sample)
}

// InspectStaying is Inspect for a host that is not to be purged. Like RKE, it can do with Docker alone.
func InspectStaying(ctx context.Context, pool remote.Pool, access facts.Access) (facts.Host, error) {
	return inspect(ctx, pool, access, scanOptions{stays: true}, 0)
}

// CheckReady is InspectStaying for a host that is about to join a cluster, whose Docker may therefore start on demand.
func CheckReady(ctx context.Context, pool remote.Pool, access facts.Access) error {
	_, err := inspect(ctx, pool, access, scanOptions{stays: true, approved: true}, 0)
	return err
}

func inspect(ctx context.Context, pool remote.Pool, access facts.Access, options scanOptions, sample int) (facts.Host, error) {
	options.socket, options.forDisplay, options.queries = access.DockerSocket, true, []dockerQuery{listVolumes, checkCanRemove}
	var host facts.Host
	err := pool.Fresh(ctx, access, func(ctx context.Context, conn remote.Conn) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var answers bool
		var probe errgroup.Group
		probe.Go(func() (err error) {
			answers, err = apiAnswers(ctx, conn, apiAddress)
			return err
		})
		v, err := firstScan(ctx, conn, options)
		if err != nil {
			return err
		}
		err = probe.Wait()
		for _, address := range v.apiAddresses() {
			if err == nil && !answers {
				answers, err = apiAnswers(ctx, conn, address)
			}
		}
		// Only Docker needs forwarding. Where the API server cannot be probed, assume that a running node's cluster is live.
		if fault.Is(err, spec.CodeSSHForwarding) && v.docker == nil {
			answers, err = slices.ContainsFunc(v.present, v.active), nil
		}
		if err != nil {
			return err
		}
		host = v.hostFacts(sample)
		host.APIAnswers, host.Notes = answers, slices.Clone(conn.Info().Notes)
		return nil
	})
	return host, err
}

// Verify looks at the pinned host again, and returns what it keeps. If anything
// that a purge removes is there, the error names it.
func Verify(ctx context.Context, pool remote.Pool, access facts.Access, pin facts.Pin, sample int) (facts.Items, error) {
	if pin.Scope == spec.ScopeHost {
		// A firewall lets an open connection go on, so only a new login shows that the host can still be reached.
		retire := func(_ context.Context, conn remote.Conn) error { conn.Retire(); return nil }
		if err := pool.Reuse(ctx, access, pin.ID.HostKey, retire); err != nil {
			return facts.Items{}, err
		}
	}
	var keep facts.Items
	err := pool.Reuse(ctx, access, pin.ID.HostKey, func(ctx context.Context, conn remote.Conn) error {
		v, err := scanPinned(ctx, conn, scanOptions{socket: access.DockerSocket, pin: pin, forDisplay: true, queries: []dockerQuery{listVolumes}})
		if err != nil {
			return err
		}
		keep = summarise(v.keep, sample)
		if len(v.remove) > 0 {
			return spec.Problem{Code: spec.CodeResidue, Message: "back after the purge: " + names(v.remove), Fix: fixComesBack}
		}
		return nil
	})
	return keep, err
}

// ExecInRKE runs a command in one of RKE's containers on the pinned host, and
// returns what it printed, whatever its exit status. It may run twice.
func ExecInRKE(ctx context.Context, pool remote.Pool, access facts.Access, pin facts.Pin, name string, command []string) (stdout, stderr string, err error) {
	err = pool.Reuse(ctx, access, pin.ID.HostKey, func(ctx context.Context, conn remote.Conn) error {
		found, err := scanPinned(ctx, conn, scanOptions{socket: access.DockerSocket, pin: pin, stays: true})
		if err != nil {
			return err
		}
		i := slices.IndexFunc(found.containers, func(c docker.Container) bool { return c.Running && c.Name == name && c.Service() == name })
		if i < 0 {
			return fmt.Errorf("RKE's container %s is not running", name)
		}
		stdout, stderr, err = found.docker.Exec(ctx, found.containers[i].ID, command)
		return err
	})
	return stdout, stderr, err
}

// RunScript runs a shell script on the pinned host, and returns its exit status.
func RunScript(ctx context.Context, pool remote.Pool, access facts.Access, pin facts.Pin, script string, output io.Writer) (status int, err error) {
	err = OnPinned(ctx, pool, access, pin, func(ctx context.Context, conn remote.Conn) (err error) {
		status, err = conn.Shell(ctx, script, output)
		return err
	})
	return status, err
}

// OnPinned does the work once the host has shown that it is the pinned one.
func OnPinned(ctx context.Context, pool remote.Pool, access facts.Access, pin facts.Pin, work remote.Work) error {
	return pool.Reuse(ctx, access, pin.ID.HostKey, func(ctx context.Context, conn remote.Conn) error {
		answer, err := remote.Query(ctx, conn, identityScript())
		if err != nil {
			return err
		}
		if err := (&scanResult{system: parseSystem(answer)}).checkIdentity(pin); err != nil {
			return err
		}
		return work(ctx, conn)
	})
}
