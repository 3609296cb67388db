package main

import (
	"context"
	"fmt"
	"time"

	"github.com/sundown/sundown/spec"
)

// interruption is the error of a command that was told to stop while it followed a run.
type interruption struct {
	// report is how the run stood once the steps in flight had stopped.
	report spec.Report
}

func (*interruption) Error() string { return "interrupted" }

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
		a.say("The run's report could not be read: %v", err)
		return fmt.Errorf("read the report: %w", err)
	}
	return &interruption{now.Report}
}
