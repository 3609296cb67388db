package runs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/workflows"
)

// The workflows that are not named after a plan's goal.
const (
	WorkflowPreflight = "Preflight"
	WorkflowSweep     = "Sweep"
)

// Job is a run that a command wants.
type Job struct {
	Workflow string
	// Name is the cluster's.
	Name    string
	Request spec.Request
	// Command is the shell text that starts the run, and so also resumes it.
	Command string
	// SpecFile is empty when the spec came from flags, or only the worker has it.
	SpecFile string
}

// StartOrResume returns the job's run: a new one, or the unfinished one, which is retried with the job's request.
func (s *Session) StartOrResume(ctx context.Context, j Job) (Handle, error) {
	if err := s.RequireWorker(ctx); err != nil {
		return Handle{}, err
	}
	for {
		h, err := s.start(ctx, j)
		if _, taken := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); !taken {
			return h, err
		}
		if h, err = s.resume(ctx, j); !errors.Is(err, ErrNoRun) {
			return h, err
		}
	}
}

func (s *Session) start(ctx context.Context, j Job) (Handle, error) {
	options := client.StartWorkflowOptions{
		ID: workflows.ID(j.Name), TaskQueue: workflows.TaskQueue, Memo: map[string]any{memoCommand: j.Command},
		// Otherwise the SDK returns the open run, whatever its input was.
		WorkflowExecutionErrorWhenAlreadyStarted: true,
	}
	if j.Request.DryRun {
		options.ID += "/dry-run-" + rand.Text()[:8]
	}
	if j.SpecFile != "" && !s.IsShared() {
		options.Memo[memoSpecFile] = j.SpecFile
	}
	// An interruption must not leave it unknown whether the run was started.
	run, err := s.client.ExecuteWorkflow(context.WithoutCancel(ctx), options, j.Workflow, j.Request)
	if err != nil {
		return Handle{}, err
	}
	return Handle{run.GetID(), run.GetRunID(), run.GetRunID()}, nil
}

// resume retries the open run. It returns ErrNoRun if that run has ended instead, and so made room for a new one.
func (s *Session) resume(ctx context.Context, j Job) (Handle, error) {
	run, err := s.find(ctx, j.Name)
	switch {
	case err != nil:
		return Handle{}, err
	case !run.Open:
		return Handle{}, ErrNoRun
	case run.Workflow != j.Workflow:
		return Handle{}, spec.Problem{Code: spec.CodeRunInProgress,
			Message: fmt.Sprintf("%s has an unfinished %s run", j.Name, run.Workflow),
			Fix:     fmt.Sprintf("finish it with the command that `sundown status %s` shows, or end it with `sundown cancel %[1]s`", j.Name)}
	}
	s.earlier = run
	s.attach(run.Handle)
	status, err := s.Retry(ctx, run.Handle, j.Request)
	if err != nil {
		// It may have ended just now, before it saw this command's request.
		if now, findErr := s.find(ctx, j.Name); findErr == nil && (!now.Open || now.firstRunID != run.firstRunID) {
			err = ErrNoRun
		}
		return Handle{}, err
	}
	if status.Open() {
		s.owner.Say("Resuming the unfinished run of %s.", j.Name)
		return run.Handle, nil
	}
	ended, err := s.Result(ctx, run.Handle)
	if err != nil {
		return Handle{}, err
	}
	if ended.Status != spec.StatusDone {
		s.owner.OnEarlierFailure(ended)
	}
	return Handle{}, ErrNoRun
}

// ReportOfWork returns report, unless an earlier run did the job's work and ended just as this command began. Then
// it returns that run's report, which its own killed command never printed. The earlier run may have been for
// another spec or an older cluster, so it counts only if the new run found nothing left to do.
func (s *Session) ReportOfWork(ctx context.Context, j Job, report spec.Report) spec.Report {
	nothingLeft := report.Status == spec.StatusDone && len(report.Phases) == 0 && len(report.NotChecked) == 0
	if !nothingLeft || !s.earlier.Open || s.earlier.Workflow != j.Workflow {
		return report
	}
	earlier, err := s.Result(ctx, s.earlier.Handle)
	otherNode := func(name string) bool {
		return !slices.ContainsFunc(earlier.Nodes, func(n spec.NodeReport) bool {
			return n.Name == name || n.Address == name || slices.Contains(n.Machines, name)
		})
	}
	if err != nil || earlier.Status != spec.StatusDone || slices.ContainsFunc(j.Request.Nodes, otherNode) {
		return report
	}
	return earlier
}
