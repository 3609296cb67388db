package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/workflows"
)

// loadAndPerform is all of a command that runs one workflow on a spec.
func (a *app) loadAndPerform(ctx context.Context, o *runOptions) error {
	j, err := o.load()
	if err != nil {
		return err
	}
	return a.perform(ctx, j)
}

// perform runs a job as far as it goes, and shows how it came out.
func (a *app) perform(ctx context.Context, j job) error {
	report, err := a.launch(ctx, j)
	if err == nil && report.Status == spec.StatusPlanned && len(report.Phases) > 0 && !a.json {
		ui.Plan(a.stdout, report)
	}
	return a.conclude(ctx, j.name, report, err)
}

// launch starts the job's run or resumes it, and follows it until it ends or needs a person.
func (a *app) launch(ctx context.Context, j job) (report spec.Report, err error) {
	if err := a.prepare(ctx, j); err != nil {
		return report, err
	}
	// Looking never resumes: a dry run does not even open the cluster's database.
	database := j.name
	if j.request.DryRun {
		database = ""
	}
	f := a.newFollower(j)
	err = a.withSession(ctx, database, func(ctx context.Context, s *session) (err error) {
		if f.run == (handle{}) {
			if f.run, err = a.begin(ctx, s, j); err != nil {
				return err
			}
		}
		if report, err = f.follow(ctx, s); err == nil {
			report = s.creditEarlier(ctx, j, report)
		}
		return err
	})
	if ctx.Err() != nil && err != nil && !j.request.DryRun {
		a.say("Interrupted. Run the same command again to go on, or end the run with `sundown cancel %s`.", j.name)
	}
	return report, err
}

// prepare settles, before anything is contacted, all that needs the terminal.
func (a *app) prepare(ctx context.Context, j job) error {
	embedded, err := a.embedded()
	switch interactive := ui.IsTerminal(a.stdin); {
	case err != nil:
		return err
	case embedded && j.request.Cluster != "":
		return fault.BadInput("--cluster names a spec on a shared worker, and no Temporal is configured", "name the spec's file with -f, or set TEMPORAL_ADDRESS")
	case !interactive && !j.request.Yes && !j.request.DryRun:
		return fault.BadInput("there is no terminal on which to ask for approval", "add --yes to approve the plan without being asked, or --dry-run only to see it")
	case embedded && interactive:
		return a.unlockKeys(ctx, j.spec)
	}
	return nil
}

// begin returns the job's run: a new one, or the unfinished one under its new orders.
func (a *app) begin(ctx context.Context, s *session, j job) (handle, error) {
	if err := s.needWorker(ctx); err != nil {
		return handle{}, err
	}
	for {
		h, err := s.start(ctx, j)
		if _, taken := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); !taken {
			return h, err
		}
		h, err = a.resume(ctx, s, j)
		if !errors.Is(err, errNoRun) {
			return h, err
		}
	}
}

func (s *session) start(ctx context.Context, j job) (handle, error) {
	options := client.StartWorkflowOptions{
		ID: workflows.ID(j.name), TaskQueue: workflows.TaskQueue,
		// Otherwise the SDK hands back the open run, whatever its input was.
		WorkflowExecutionErrorWhenAlreadyStarted: true,
	}
	if j.request.DryRun {
		options.ID += "/dry-run-" + rand.Text()[:8]
	}
	if j.file != "" && s.engine != nil {
		options.Memo = map[string]any{memoSpecFile: j.file}
	}
	// An interruption must not leave it unknown whether the run was started.
	run, err := s.client.ExecuteWorkflow(context.WithoutCancel(ctx), options, j.workflow, j.request)
	if err != nil {
		return handle{}, err
	}
	return handle{run.GetID(), run.GetRunID(), run.GetRunID()}, nil
}

// resume gives the open run this command's orders. It returns errNoRun if that
// run has ended instead, and so made room for a new one.
func (a *app) resume(ctx context.Context, s *session, j job) (handle, error) {
	run, err := s.find(ctx, j.name)
	switch {
	case err != nil:
		return handle{}, err
	case !run.open:
		return handle{}, errNoRun
	case run.workflow != j.workflow:
		return handle{}, spec.Problem{Code: spec.CodeRunInProgress,
			Message: fmt.Sprintf("%s has an unfinished %s run", j.name, run.workflow),
			Fix:     fmt.Sprintf("finish it with the command that started it, or end it with `sundown cancel %s`", j.name)}
	}
	s.earlier = run
	a.attach(s, run.handle)
	status, err := update(ctx, s, run.handle, workflows.UpdateRetry, j.request)
	if err != nil {
		// It may have ended just now, under orders that were not this command's.
		if now, findErr := s.find(ctx, j.name); findErr == nil && (!now.open || now.first != run.first) {
			err = errNoRun
		}
		return handle{}, err
	}
	if status.Open() {
		a.say("Resuming the unfinished run of %s.", j.name)
		return run.handle, nil
	}
	closed, err := s.result(ctx, run.handle)
	if err != nil {
		return handle{}, err
	}
	if closed.Status != spec.StatusDone {
		ui.Outcome(a.stderr, closed)
	}
	return handle{}, errNoRun
}
