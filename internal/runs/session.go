package runs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/engine"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/workflows"
)

// Session is a connection to the Temporal that has a cluster's runs.
type Session struct {
	owner  *Client
	client client.Client
	// engine is nil on a shared Temporal.
	engine *engine.Engine

	// Workflows and activities have a worker each, so that a command can query
	// or update a run without starting its pending steps.
	activities     *activities.Activities
	workflowWorker worker.Worker
	activityWorker worker.Worker
	undelivered    undelivered

	// followed is the run whose report is returned if the command is interrupted.
	followed Handle
	// earlier is the cluster's run as the command found it, before anything could end it.
	earlier Run
}

// AsProblem finds the problem in an error of this process, of a workflow or of an update.
func AsProblem(err error) (spec.Problem, bool) {
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok && failure.HasDetails() {
		return activities.Problems(err)[0], true
	}
	return errors.AsType[spec.Problem](err)
}

// call calls use, and reports whether it failed because the process that held the server exited.
func (s *Session) call(ctx context.Context, use func(context.Context, *Session) error) (holderExited bool, err error) {
	switch {
	case s.IsShared():
		return false, use(ctx, s)
	case s.engine.Holder():
		return false, s.engine.UnlessDiskFills(ctx, func(ctx context.Context) error { return use(ctx, s) })
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		<-s.engine.Gone()
		cancel()
	}()
	err = use(ctx, s)
	if _, answered := AsProblem(err); answered || err == nil {
		return false, err
	}
	// A call can fail a moment before the holder's exit is seen.
	select {
	case <-s.engine.Gone():
		return true, err
	case <-time.After(time.Second):
		return false, err
	}
}

// holdsServer reports whether this process runs the embedded server, so that runs advance only while it lives.
func (s *Session) holdsServer() bool { return s.engine != nil && s.engine.Holder() }

// startActivities lets pending steps run, where that is up to this process.
func (s *Session) startActivities() (err error) {
	if s.holdsServer() && s.activityWorker == nil {
		s.activityWorker, err = s.startWorker(worker.Options{DisableWorkflowWorker: true})
	}
	return err
}

func (s *Session) startWorker(options worker.Options) (worker.Worker, error) {
	// Activities pace their own heartbeats, which carry progress and cancellation.
	options.MaxHeartbeatThrottleInterval = 500 * time.Millisecond
	w := workflows.NewWorker(s.client, s.activities, options)
	if err := w.Start(); err != nil {
		return nil, err
	}
	return w, nil
}

var errNoWorker = fmt.Errorf("no worker is listening on the task queue %q\nStart sundown-worker against this Temporal and namespace", workflows.TaskQueue)

// RequireWorker fails when a run on a shared Temporal would only sit in the queue.
func (s *Session) RequireWorker(ctx context.Context) error {
	if !s.IsShared() {
		return nil
	}
	queue, err := s.client.DescribeTaskQueue(ctx, workflows.TaskQueue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	if err != nil {
		return err
	}
	// A worker polls at least once a minute, and stays listed for minutes after its death.
	for _, poller := range queue.GetPollers() {
		if time.Since(poller.GetLastAccessTime().AsTime()) < 90*time.Second {
			return nil
		}
	}
	return errNoWorker
}

// errNoServer means that a shared Temporal is down. Its runs are safe, and go on when it is back.
var errNoServer = errors.New("the Temporal server does not answer")

// isOutage reports whether a call failed because a shared Temporal was down, was slow, or dropped the call.
func (s *Session) isOutage(ctx context.Context, err error) bool {
	_, unavailable := errors.AsType[*serviceerror.Unavailable](err)
	_, dropped := errors.AsType[*serviceerror.Canceled](err)
	return s.IsShared() && ctx.Err() == nil && (unavailable || dropped || isTimeout(err))
}

func isTimeout(err error) bool {
	_, exceeded := errors.AsType[*serviceerror.DeadlineExceeded](err)
	return exceeded || errors.Is(err, context.DeadlineExceeded)
}

// InterruptedError is the error of a command that was told to stop while it followed a run.
type InterruptedError struct {
	// Report is the run's report once its running steps had stopped.
	Report spec.Report
}

func (*InterruptedError) Error() string { return "interrupted" }

func (s *Session) attach(h Handle) { s.owner.attached, s.followed = true, h }

// interrupt stops the steps that this process is running, and then asks for the report of the run that it followed.
func (s *Session) interrupt(ctx context.Context) error {
	if s.activityWorker != nil {
		s.owner.OnStop()
		s.activityWorker.Stop()
		s.activityWorker = nil
	}
	if !s.owner.ReportInterruption || s.followed == (Handle{}) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
	defer cancel()
	now, err := s.snapshot(ctx, s.followed)
	if err != nil {
		return err
	}
	return &InterruptedError{now.Report}
}

func (s *Session) close() error {
	for _, w := range []worker.Worker{s.activityWorker, s.workflowWorker} {
		if w != nil {
			w.Stop()
		}
	}
	s.undelivered.tell(s.owner.Say)
	if s.IsShared() {
		s.client.Close()
		return nil
	}
	return s.engine.Close()
}

// IsShared reports whether the server is not the embedded one, so that the worker may be on another machine.
func (s *Session) IsShared() bool { return s.engine == nil }
