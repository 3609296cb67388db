package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	workflowpb "go.temporal.io/api/workflow/v1"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/workflows"
)

// Snapshot is a run at one moment.
type Snapshot struct {
	spec.Report
	Waits []Wait
	// Interrupted is set when the run has steps to take, and no process is working on it.
	Interrupted bool
}

// Wait is what a running step is waiting for.
type Wait struct{ Node, Text string }

// Observer is told how a followed run proceeds.
type Observer interface {
	// Show is given each snapshot that is taken, and the run's result.
	Show(context.Context, Snapshot)
	// Redraw is called between two snapshots, and while none can be taken.
	Redraw(Snapshot)
	// Respond may approve or cancel the run. It reports whether to keep following.
	Respond(context.Context, spec.Report) (bool, error)
}

// errEnded is the cause with which a run's end stops the polling.
var errEnded = errors.New("the run has ended")

// Follow lets a run proceed. It returns the report once the run has ended, or the observer stops following it.
func (s *Session) Follow(ctx context.Context, h Handle, o Observer) (spec.Report, error) {
	s.attach(h)
	if err := s.startActivities(); err != nil {
		return spec.Report{}, err
	}
	polling, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var final spec.Report
	var failure error
	go func() {
		final, failure = s.Result(polling, h)
		stop(errEnded)
	}()

	report, err := s.poll(polling, h, o)
	if err == nil {
		s.flushNotifications(ctx, h)
	} else if errors.Is(context.Cause(polling), errEnded) {
		if report, err = final, failure; err == nil {
			o.Show(ctx, Snapshot{Report: report})
		}
	}
	return report, err
}

func (s *Session) poll(ctx context.Context, h Handle, o Observer) (spec.Report, error) {
	var shown Snapshot
	for changed := time.Now(); ; {
		began := time.Now()
		snapshot, err := s.snapshot(ctx, h)
		took := time.Since(began)
		switch {
		case errors.Is(err, errNoWorker):
			snapshot = Snapshot{Waits: []Wait{{Text: "waiting for a worker: none is listening"}}}
			o.Redraw(snapshot)
		case errors.Is(err, errNoServer) || s.isOutage(ctx, err):
			snapshot = Snapshot{Waits: []Wait{{Text: "waiting for Temporal: it does not answer"}}}
			o.Redraw(snapshot)
		case err != nil:
			// A failed run cannot be queried. Wait for its failure, which says more than this error.
			_ = poll.Sleep(ctx, time.Second)
			return spec.Report{}, err
		default:
			// The run's end must not keep the plan from being shown.
			o.Show(context.WithoutCancel(ctx), snapshot)
			if keepFollowing, err := o.Respond(ctx, snapshot.Report); !keepFollowing || err != nil {
				return snapshot.Report, err
			}
		}
		if !reflect.DeepEqual(snapshot, shown) {
			shown, changed = snapshot, time.Now()
		}
		// So that polling does not slow the run down, it is rarer the longer a query takes, and the longer nothing has changed.
		pause := max(redrawInterval, min(10*took, 2*time.Second), min(time.Since(changed)/8, time.Second))
		for ; pause >= 2*redrawInterval && poll.Sleep(ctx, redrawInterval) == nil; pause -= redrawInterval {
			o.Redraw(shown)
		}
		if err := poll.Sleep(ctx, pause); err != nil {
			return spec.Report{}, err
		}
	}
}

// redrawInterval is also the shortest pause between two snapshots.
const redrawInterval = 100 * time.Millisecond

func (s *Session) snapshot(ctx context.Context, h Handle) (Snapshot, error) {
	report, err := s.Report(ctx, h)
	if err != nil {
		return Snapshot{}, err
	}
	pending, err := s.pendingActivities(ctx, h)
	return Snapshot{Report: workflows.WithPending(report, pending), Waits: waitsOf(pending)}, err
}

func (s *Session) pendingActivities(ctx context.Context, h Handle) ([]*workflowpb.PendingActivityInfo, error) {
	described, err := s.client.DescribeWorkflowExecution(ctx, h.workflowID, "")
	if err == nil && described.GetWorkflowExecutionInfo().GetFirstRunId() != h.firstRunID {
		err = errors.New("the run has ended, and another has begun")
	}
	return described.GetPendingActivities(), err
}

func waitsOf(pending []*workflowpb.PendingActivityInfo) []Wait {
	waits := lists.Filter(lists.Map(pending, waitOf), func(wait Wait) bool { return wait.Text != "" })
	slices.SortFunc(waits, func(a, b Wait) int { return cmp.Compare(a.Node, b.Node) })
	return waits
}

func waitOf(info *workflowpb.PendingActivityInfo) Wait {
	pending := activities.PendingOf(info)
	wait := Wait{Node: pending.Node, Text: pending.Waiting}
	failure := info.GetLastFailure()
	reported := failure.GetApplicationFailureInfo().GetDetails() != nil
	// The server wraps a failure of more than 4 KiB, and drops its details.
	if failure.GetServerFailureInfo() != nil {
		failure, reported = failure.GetCause(), true
	}
	if reported && pending.Idle && failure.GetApplicationFailureInfo().GetType() != string(spec.CodeInterrupted) {
		wait.Text = fmt.Sprintf("will try again (attempt %d of %d): %s", info.GetAttempt(), info.GetMaximumAttempts(), failure.GetMessage())
	}
	return wait
}

// flushNotifications gives the notifications of a run that stays open their first attempt,
// since the embedded server stops with this command.
func (s *Session) flushNotifications(ctx context.Context, h Handle) {
	if !s.holdsServer() || s.activities.Webhook == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, workflows.NotifyFlushTimeout)
	defer cancel()
	untried := func(a *workflowpb.PendingActivityInfo) bool {
		return a.GetActivityType().GetName() == "Notify" && a.GetAttempt() == 1
	}
	for {
		pending, err := s.pendingActivities(ctx, h)
		if err != nil || !slices.ContainsFunc(pending, untried) || poll.Sleep(ctx, 25*time.Millisecond) != nil {
			return
		}
	}
}
