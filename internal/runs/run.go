package runs

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/workflows"
)

// Handle names one run, through all the run IDs under which it continues as new. It outlives a session.
type Handle struct {
	workflowID string
	// firstRunID keeps an update from reaching a later run of the cluster. Its history may have expired, unlike that of recentRunID.
	firstRunID, recentRunID string
}

// Run is one run of a cluster.
type Run struct {
	Handle
	Workflow string
	Open     bool
	// Command and SpecFile are those of the Job that started the run. Either may be empty.
	Command, SpecFile string

	status enums.WorkflowExecutionStatus
	// startedAt is when it started, or last continued as new.
	startedAt, endedAt time.Time
}

// The keys of a run's memo.
const memoCommand, memoSpecFile = "command", "specFile"

// ErrNoRun means that a cluster has no run.
var ErrNoRun = errors.New("no such run")

// find returns the cluster's latest run.
func (s *Session) find(ctx context.Context, name string) (Run, error) {
	return s.describe(ctx, name, "")
}

func (s *Session) describe(ctx context.Context, name, runID string) (Run, error) {
	described, err := s.client.DescribeWorkflowExecution(ctx, workflows.ID(name), runID)
	if _, missing := errors.AsType[*serviceerror.NotFound](err); missing {
		return Run{}, ErrNoRun
	} else if err != nil {
		return Run{}, err
	}
	info := described.GetWorkflowExecutionInfo()
	run := Run{
		Handle:   Handle{workflows.ID(name), info.GetFirstRunId(), info.GetExecution().GetRunId()},
		Workflow: info.GetType().GetName(),
		Open:     info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING,
		status:   info.GetStatus(), startedAt: info.GetStartTime().AsTime(),
	}
	if !run.Open {
		run.endedAt = info.GetCloseTime().AsTime()
	}
	memo, decode := info.GetMemo().GetFields(), converter.GetDefaultDataConverter().FromPayload
	err = errors.Join(decode(memo[memoCommand], &run.Command), decode(memo[memoSpecFile], &run.SpecFile))
	return run, err
}

// Result waits for the run to end.
func (s *Session) Result(ctx context.Context, h Handle) (spec.Report, error) {
	return await[spec.Report](ctx, s, s.client.GetWorkflow(ctx, h.workflowID, h.recentRunID))
}

// await waits for a workflow's result, through any outage of a shared Temporal.
func await[T any](ctx context.Context, s *Session, run client.WorkflowRun) (result T, err error) {
	for err = run.Get(ctx, &result); s.isOutage(ctx, err); err = run.Get(ctx, &result) {
		if err := poll.Sleep(ctx, time.Second); err != nil {
			return result, err
		}
	}
	return result, err
}

// Report queries an open run. It retries, since a query that meets the crash of a worker
// or of the server can fail in many ways, none of which says anything about the run.
func (s *Session) Report(ctx context.Context, h Handle) (spec.Report, error) {
	const attempts = 4
	for attempt := 1; ; attempt++ {
		report, err := s.query(ctx, h, workflows.QueryStatus)
		if err == nil || attempt == attempts || errors.Is(err, errNoWorker) || errors.Is(err, errNoServer) || poll.Sleep(ctx, time.Second/2) != nil {
			return report, err
		}
	}
}

// ApprovedPlan returns the run's report as it was at its approval.
func (s *Session) ApprovedPlan(ctx context.Context, h Handle) (spec.Report, error) {
	return s.query(ctx, h, workflows.QueryPlan)
}

func (s *Session) query(ctx context.Context, h Handle, name string) (report spec.Report, err error) {
	asking, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	answer, err := s.client.QueryWorkflow(asking, h.workflowID, "", name)
	if err == nil {
		err = answer.Get(&report)
		return report, err
	}
	_, unpolled := errors.AsType[*serviceerror.FailedPrecondition](err)
	if ctx.Err() != nil || !s.IsShared() || !unpolled && !isTimeout(err) {
		return report, err
	}
	// Only a worker can answer a query, so silence from a healthy server means that there is none.
	checking, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	if _, err := s.client.CheckHealth(checking, nil); err != nil {
		return report, errNoServer
	}
	return report, errNoWorker
}

// Approve approves the plan of a waiting run.
func (s *Session) Approve(ctx context.Context, h Handle, approval spec.Approval) error {
	_, err := update(ctx, s, h, workflows.UpdateApprove, approval)
	return err
}

// Retry sends the run a request in place of the one that it has.
func (s *Session) Retry(ctx context.Context, h Handle, request spec.Request) (spec.Status, error) {
	return update(ctx, s, h, workflows.UpdateRetry, request)
}

// update sends a run an update, and returns the status that this leaves it in.
func update[T spec.Request | spec.Approval](ctx context.Context, s *Session, h Handle, name string, input T) (spec.Status, error) {
	// Without a worker, an update would wait silently and for ever.
	if s.IsShared() {
		if _, err := s.Report(ctx, h); errors.Is(err, errNoWorker) || errors.Is(err, errNoServer) {
			return "", err
		}
	}
	var status spec.Status
	sent, err := s.client.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
		WorkflowID: h.workflowID, FirstExecutionRunID: h.firstRunID, UpdateName: name, Args: []any{input},
		WaitForStage: client.WorkflowUpdateStageCompleted,
	})
	if err == nil {
		err = sent.Get(ctx, &status)
	}
	return status, err
}

// Cancel asks a run to end, and does not wait for it.
func (s *Session) Cancel(ctx context.Context, h Handle) error {
	s.attach(h)
	return s.client.CancelWorkflowWithOptions(ctx, client.CancelWorkflowOptions{WorkflowID: h.workflowID, FirstExecutionRunID: h.firstRunID})
}
