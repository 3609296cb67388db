package node

import (
	"cmp"
	"context"
	"net/netip"

	"golang.org/x/sync/errgroup"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/ssh"
)

// facts are what one scan of a host found.
type facts struct {
	system
	hostKey    string
	reachedAt  netip.Addr
	docker     *docker
	containers []container
	volumes    []string
	cas        plan.CAs
}

// extra is a question to Docker that only some scans ask.
type extra func(context.Context, *facts) error

func listVolumes(ctx context.Context, f *facts) (err error) {
	f.volumes, err = f.docker.volumes(ctx)
	return err
}

func proveRemoval(ctx context.Context, f *facts) error { return f.docker.proveRemoval(ctx) }

// scan asks the shell and Docker at the same time. With an error it still
// returns the facts, if the shell's part of them is known.
func scan(ctx context.Context, conn *ssh.Conn, socket string, extras ...extra) (*facts, error) {
	f := &facts{hostKey: conn.HostKey, reachedAt: conn.IP}
	var shell errgroup.Group
	shell.Go(func() (err error) {
		f.system, err = readSystem(ctx, conn)
		return err
	})
	dockerErr := f.askDocker(ctx, conn, cmp.Or(socket, defaultSocket), extras)
	if err := shell.Wait(); err != nil {
		return nil, err
	}
	if dockerErr != nil {
		conn.Retire()
		// A host of another kind has no need of Docker, so that is the real cause.
		return f, cmp.Or(refuseRancherServer(f.rancherServer()), f.unsupported(false), dockerErr)
	}
	if err := f.fillGaps(ctx); err != nil {
		return f, err
	}
	if f.rancherServer() != "" {
		return f, nil // its embedded K3s must not hide what it is
	}
	return f, f.unsupported(true)
}

func (f *facts) askDocker(ctx context.Context, conn *ssh.Conn, socket string, extras []extra) (err error) {
	f.docker, err = ssh.Memo(conn, socket, func() (*docker, error) { return openDocker(ctx, conn, socket) })
	if err != nil {
		return err
	}
	if f.containers, err = f.docker.firstListing(ctx); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, ask := range extras {
		group.Go(func() error { return ask(ctx, f) })
	}
	group.Go(func() (err error) {
		f.cas, err = f.docker.readCA(ctx, rkeCAFiles(f.containers))
		return err
	})
	return group.Wait()
}

// fillGaps turns to second-best sources for what is still unknown.
func (f *facts) fillGaps(ctx context.Context) (err error) {
	if len(f.cas) == 0 {
		f.cas = f.fileCAs
	}
	if len(f.cas) == 0 {
		if f.cas, err = f.docker.readCA(ctx, podCAFiles(f.containers)); err != nil {
			return err
		}
	}
	if f.hostname == "" {
		f.hostname, err = f.docker.hostname(ctx)
	}
	return err
}
