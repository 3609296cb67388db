package cli

import (
	"context"
	"errors"
	"time"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/workflows"
)

// interruption is the error of a command that was told to stop while it followed a run.
type interruption struct {
	// report is how the run stood once the steps in flight had stopped.
	report spec.Report
}

func (*interruption) Error() string { return "interrupted" }

// attach names the run whose report the command prints if it is interrupted.
func (a *app) attach(s *session, h handle) { a.attached, s.followed = true, h }

// printInterrupted prints the report that --json promises, given the error with which the command stopped.
func (a *app) printInterrupted(name string, err error) error {
	switch stopped, ok := errors.AsType[*interruption](err); {
	case !a.json:
	case ok:
		return printJSON(a, stopped.report)
	case !a.attached:
		return printJSON(a, workflows.Refusal(name, spec.Problem{Code: spec.CodeInterrupted,
			Message: "the command was interrupted before it had started or resumed a run", Fix: "run the same command again"}))
	default:
		a.say("The run's report could not be read. See `sundown status %s --json`.", name)
	}
	return nil
}

// stop ends the steps that this process is taking, and then asks the run that it followed how it stands.
func (a *app) stop(ctx context.Context, s *session) error {
	if s.activityWorker != nil {
		a.say("Stopping. Terraform is given time to save its state; press Ctrl-C again to quit at once.")
		s.activityWorker.Stop()
		s.activityWorker = nil
	}
	if !a.json || s.followed == (handle{}) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
	defer cancel()
	now, err := s.snapshot(ctx, s.followed)
	if err != nil {
		return err
	}
	return &interruption{now.Report}
}
