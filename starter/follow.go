package main

import (
	"context"
	"errors"
	"time"

	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
)

// follower shows one run's progress, and gets it its approval.
type follower struct {
	*app
	job      job
	run      handle
	progress ui.Progress
	// unasked is the digest of the one plan that this command approves without a prompt.
	unasked string
	// ending is set once this command has cancelled the run.
	ending bool
}

func (a *app) newFollower(j job) *follower {
	return &follower{app: a, job: j, progress: ui.NewProgress(a.stderr)}
}

// errEnded is the cause with which a run's end stops the watching of it.
var errEnded = errors.New("the run has ended")

// follow returns the run's report once it has ended, or needs more than this command can give.
func (f *follower) follow(ctx context.Context, s *session) (spec.Report, error) {
	if err := s.work(); err != nil {
		return spec.Report{}, err
	}
	defer f.progress.Pause()

	watching, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var final spec.Report
	var failure error
	go func() {
		final, failure = s.result(watching, f.run)
		stop(errEnded)
	}()

	report, err := f.watch(watching, s)
	if err == nil {
		s.letNotify(ctx, f.run)
	}
	if err != nil && errors.Is(context.Cause(watching), errEnded) {
		if report, err = final, failure; err == nil {
			f.progress.Update(ui.Snapshot{Report: report})
		}
	}
	return report, err
}

func (f *follower) watch(ctx context.Context, s *session) (spec.Report, error) {
	for {
		began := time.Now()
		snapshot, err := s.snapshot(ctx, f.run)
		// A large run takes long to ask, and must not be slowed down by being watched.
		pause := min(max(100*time.Millisecond, 4*time.Since(began)), 2*time.Second)
		switch {
		case errors.Is(err, errNoWorker):
			f.progress.Update(ui.Snapshot{Waits: []ui.Wait{{Text: "waiting for a worker: none is listening"}}})
		case err != nil:
			// A run that failed cannot be asked, and its failure says more than this error.
			_ = sleep(ctx, time.Second)
			return spec.Report{}, err
		default:
			f.progress.Update(snapshot)
			if goesOn, err := f.attend(ctx, s, snapshot.Report); !goesOn || err != nil {
				return snapshot.Report, err
			}
		}
		if err := sleep(ctx, pause); err != nil {
			return spec.Report{}, err
		}
	}
}

// attend gives the run what it needs, and reports whether it will go on.
func (f *follower) attend(ctx context.Context, s *session, report spec.Report) (bool, error) {
	if f.ending || report.Status != spec.StatusWaiting {
		return f.ending || report.Status != spec.StatusBlocked, nil
	}
	return f.seekApproval(ctx, s, report)
}

func (s *session) snapshot(ctx context.Context, h handle) (ui.Snapshot, error) {
	report, err := s.report(ctx, h)
	if err != nil {
		return ui.Snapshot{}, err
	}
	waits, err := s.waits(ctx, h)
	return ui.Snapshot{Report: report, Waits: waits}, err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
