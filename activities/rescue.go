package activities

import (
	"context"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/host"
	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/internal/rescue"
	"github.com/sundown/sundown/spec"
)

// RescueInput is one host, and where its copies go.
type RescueInput struct {
	Host HostInput `json:"host"`
	Dir  string    `json:"dir"`
	// Run names the run's own folder in Dir.
	Run string `json:"run"`
}

// InspectRescueDir proves that the worker can store copies, and finds how much room there is.
func (a *Activities) InspectRescueDir(ctx context.Context, in spec.Rescue) (facts.Finding[facts.RescueDir], error) {
	return inspect(ctx, "", func(context.Context) (facts.RescueDir, error) { return rescue.CheckDir(in.Dir) })
}

// RescueHost copies the snapshots and tokens that a host has now to the worker.
func (a *Activities) RescueHost(ctx context.Context, in RescueInput) (facts.Rescued, error) {
	return withHeartbeat(ctx, in.Host.Node, func(ctx context.Context, p *heartbeat) (rescued facts.Rescued, err error) {
		to := rescue.Destination{Dir: in.Dir, Run: in.Run, Node: in.Host.Node}
		err = host.OnPinned(ctx, a.SSH.Remote(), in.Host.Access, in.Host.Pin, func(ctx context.Context, conn remote.Conn) (err error) {
			rescued, err = rescueJob(in.Host.Pin.Layout, in.Host.Sample).Copy(ctx, conn, to, p.setWaiting)
			return err
		})
		return rescued, err
	})
}

// findBackups keeps what only a rescue would mind apart from what is wrong with the host, since its backups may be staying.
func (a *Activities) findBackups(ctx context.Context, in HostInput, scanned facts.Host) (found facts.Finding[facts.Backups], err error) {
	err = a.SSH.Remote().Reuse(ctx, in.Access, scanned.ID.HostKey, func(ctx context.Context, conn remote.Conn) (err error) {
		found.Facts, err = rescueJob(scanned.Layout, in.Sample).Find(ctx, conn)
		return err
	})
	if fault.Is(err, spec.CodeRescueFailed) {
		found.Problems, err = fault.Problems(err), nil
	}
	return found, err
}

func rescueJob(layout facts.Layout, sample int) rescue.Job {
	snapshots, tokens := distro.Backups(layout.Settings)
	return rescue.Job{Snapshots: snapshots, Tokens: tokens, Sample: sample}
}
