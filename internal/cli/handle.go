package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/workflows"
)

// handle names one run, through all the run ids under which it continues as new. It outlives a session.
type handle struct {
	id string
	// first keeps orders from reaching a later run of the cluster. Its history may have expired, unlike that of recent.
	first, recent string
}

// found is the latest run of a cluster.
type found struct {
	handle
	workflow string
	open     bool
	// specFile is where the command that started the run read its spec.
	specFile string
}

const memoSpecFile = "specFile"

var errNoRun = errors.New("no such run")

func (s *session) find(ctx context.Context, name string) (found, error) {
	described, err := s.client.DescribeWorkflowExecution(ctx, workflows.ID(name), "")
	if _, missing := errors.AsType[*serviceerror.NotFound](err); missing {
		return found{}, errNoRun
	} else if err != nil {
		return found{}, err
	}
	info := described.GetWorkflowExecutionInfo()
	f := found{
		handle:   handle{workflows.ID(name), info.GetFirstRunId(), info.GetExecution().GetRunId()},
		workflow: info.GetType().GetName(),
		open:     info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING,
	}
	err = converter.GetDefaultDataConverter().FromPayload(info.GetMemo().GetFields()[memoSpecFile], &f.specFile)
	return f, err
}

// result waits for the run to end.
func (s *session) result(ctx context.Context, h handle) (spec.Report, error) {
	return await[spec.Report](ctx, s, s.client.GetWorkflow(ctx, h.id, h.recent))
}

// report asks the run how it stands. A question that meets the crash of a worker
// or of the server can fail in many ways, none of which says anything about the run.
func (s *session) report(ctx context.Context, h handle) (spec.Report, error) {
	const attempts = 4
	for attempt := 1; ; attempt++ {
		report, err := s.query(ctx, h, workflows.QueryStatus)
		if err == nil || attempt == attempts || errors.Is(err, errNoWorker) || errors.Is(err, errNoServer) || poll.Sleep(ctx, time.Second/2) != nil {
			return report, err
		}
	}
}

func (s *session) query(ctx context.Context, h handle, name string) (spec.Report, error) {
	// Only a worker can answer a query, so silence means that none is there.
	asking, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	var report spec.Report
	answer, err := s.client.QueryWorkflow(asking, h.id, "", name)
	if err == nil {
		err = answer.Get(&report)
	} else if ctx.Err() == nil && s.engine == nil && unanswered(err) {
		if err = errNoWorker; !s.answers(ctx) {
			err = errNoServer
		}
	}
	return report, err
}

// pending describes the activities that have not ended.
func (s *session) pending(ctx context.Context, h handle) ([]*workflowpb.PendingActivityInfo, error) {
	described, err := s.client.DescribeWorkflowExecution(ctx, h.id, "")
	if err == nil && described.GetWorkflowExecutionInfo().GetFirstRunId() != h.first {
		err = errors.New("the run has ended, and another has begun")
	}
	return described.GetPendingActivities(), err
}

// waitsOf returns what the steps in flight say that they are held up by.
func waitsOf(pending []*workflowpb.PendingActivityInfo) []ui.Wait {
	waits := lists.Filter(lists.Map(pending, waitOf), func(wait ui.Wait) bool { return wait.Text != "" })
	slices.SortFunc(waits, func(a, b ui.Wait) int { return cmp.Compare(a.Node, b.Node) })
	return waits
}

func waitOf(info *workflowpb.PendingActivityInfo) ui.Wait {
	pending := activities.PendingOf(info)
	wait := ui.Wait{Node: pending.Node, Text: pending.Waiting}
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

// update steers a run, and returns the status that this leaves it in.
func update[T spec.Request | spec.Approval](ctx context.Context, s *session, h handle, name string, input T) (spec.Status, error) {
	// An update would wait for a worker without end, and in silence.
	if s.engine == nil {
		if _, err := s.report(ctx, h); errors.Is(err, errNoWorker) || errors.Is(err, errNoServer) {
			return "", err
		}
	}
	var status spec.Status
	sent, err := s.client.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
		WorkflowID: h.id, FirstExecutionRunID: h.first, UpdateName: name, Args: []any{input},
		WaitForStage: client.WorkflowUpdateStageCompleted,
	})
	if err == nil {
		err = sent.Get(ctx, &status)
	}
	return status, err
}

func (s *session) cancel(ctx context.Context, h handle) error {
	return s.client.CancelWorkflowWithOptions(ctx, client.CancelWorkflowOptions{WorkflowID: h.id, FirstExecutionRunID: h.first})
}

// needWorker fails when a run on a shared Temporal would only sit in the queue.
func (s *session) needWorker(ctx context.Context) error {
	if s.engine != nil {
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

var errNoWorker = fmt.Errorf("no worker is listening on the task queue %q\nStart sundown-worker against this Temporal and namespace", workflows.TaskQueue)

// unanswered reports whether a query failed for want of a worker.
func unanswered(err error) bool {
	_, unpolled := errors.AsType[*serviceerror.FailedPrecondition](err)
	return unpolled || late(err)
}
