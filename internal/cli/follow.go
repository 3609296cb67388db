package cli

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/workflows"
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
	// planShown is set once this command has printed a plan.
	planShown bool
}

func (a *app) newFollower(j job) *follower {
	return &follower{app: a, job: j, progress: ui.NewProgress(a.stderr)}
}

// errEnded is the cause with which a run's end stops the watching of it.
var errEnded = errors.New("the run has ended")

// follow returns the run's report once it has ended, or needs more than this command can give.
func (f *follower) follow(ctx context.Context, s *session) (spec.Report, error) {
	f.attach(s, f.run)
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
			f.show(ctx, s, ui.Snapshot{Report: report})
		}
	}
	return report, err
}

func (f *follower) watch(ctx context.Context, s *session) (spec.Report, error) {
	var shown ui.Snapshot
	for changed := time.Now(); ; {
		began := time.Now()
		snapshot, err := s.snapshot(ctx, f.run)
		took := time.Since(began)
		switch {
		case errors.Is(err, errNoWorker):
			snapshot = ui.Snapshot{Waits: []ui.Wait{{Text: "waiting for a worker: none is listening"}}}
			f.progress.Update(snapshot)
		case errors.Is(err, errNoServer) || s.lostServer(ctx, err):
			snapshot = ui.Snapshot{Waits: []ui.Wait{{Text: "waiting for Temporal: it does not answer"}}}
			f.progress.Update(snapshot)
		case err != nil:
			// A run that failed cannot be asked, and its failure says more than this error.
			_ = poll.Sleep(ctx, time.Second)
			return spec.Report{}, err
		default:
			// The run's end must not cut the plan off.
			f.show(context.WithoutCancel(ctx), s, snapshot)
			if goesOn, err := f.attend(ctx, s, snapshot.Report); !goesOn || err != nil {
				return snapshot.Report, err
			}
		}
		if !reflect.DeepEqual(snapshot, shown) {
			shown, changed = snapshot, time.Now()
		}
		if err := f.linger(ctx, shown, pauseAfter(took, time.Since(changed))); err != nil {
			return spec.Report{}, err
		}
	}
}

// frame is how often the progress is drawn, and the shortest pause between two questions to a run.
const frame = 100 * time.Millisecond

// pauseAfter keeps a run from being slowed down by being watched. It is asked less often the
// longer an answer takes, and the longer the answer has been the same.
func pauseAfter(asking, unchanged time.Duration) time.Duration {
	return max(frame, min(10*asking, 2*time.Second), min(unchanged/8, time.Second))
}

// linger keeps the spinner turning through a pause.
func (f *follower) linger(ctx context.Context, shown ui.Snapshot, pause time.Duration) error {
	for ; pause >= 2*frame; pause -= frame {
		if err := poll.Sleep(ctx, frame); err != nil {
			return err
		}
		// Below a prompt, the table would be drawn a second time.
		if shown.Status != spec.StatusWaiting {
			f.progress.Update(shown)
		}
	}
	return poll.Sleep(ctx, pause)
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
	pending, err := s.pending(ctx, h)
	return ui.Snapshot{Report: workflows.WithPending(report, pending), Waits: waitsOf(pending)}, err
}
