package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	activitypb "go.temporal.io/api/activity/v1"
	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	failurepb "go.temporal.io/api/failure/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/server/api/adminservice/v1"
	persistencepb "go.temporal.io/server/api/persistence/v1"
	tokenpb "go.temporal.io/server/api/token/v1"
	"go.temporal.io/server/common"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/fieldmaskpb"
)

// Interrupted is the type of the ApplicationError with which Recover ends an attempt.
const Interrupted = "interrupted"

const interruptedMessage = "the process that was running this ended"

// Recover releases whatever tasks the previous holder had started for a workflow,
// which the server would otherwise notice only as timeouts fire. Call it in the
// holder before any worker starts. An unknown or closed workflow needs nothing.
//
// A started activity is retried at once with its heartbeat details. Its attempt
// number rises, and so does its MaximumAttempts, so that kills never use them
// up. There are two exceptions: an activity allowed a single attempt must not
// run twice, and fails as Interrupted; one that was asked to cancel is cancelled, with its heartbeat details.
func (e *Engine) Recover(ctx context.Context, workflowID string) error {
	if !e.Holder() {
		return errors.New("only the process that runs the server can recover a workflow")
	}
	r := recovery{
		engine:    e,
		admin:     adminservice.NewAdminServiceClient(e.conn),
		execution: &commonpb.WorkflowExecution{WorkflowId: workflowID},
	}
	if err := r.run(ctx); err != nil {
		return fmt.Errorf("recover workflow %q: %w", workflowID, err)
	}
	return nil
}

// RecoverQueue is Recover for every open workflow of a task queue. It leaves the
// server's own workflows alone, since their worker is running already.
func (e *Engine) RecoverQueue(ctx context.Context, taskQueue string) error {
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: fmt.Sprintf("TaskQueue = %q AND ExecutionStatus = 'Running'", taskQueue)}
	var failures error
	for {
		page, err := e.Client.ListWorkflow(ctx, request)
		for _, run := range page.GetExecutions() {
			failures = errors.Join(failures, e.Recover(ctx, run.GetExecution().GetWorkflowId()))
		}
		if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 {
			return errors.Join(failures, err)
		}
	}
}

type recovery struct {
	engine    *Engine
	admin     adminservice.AdminServiceClient
	execution *commonpb.WorkflowExecution
}

func (r recovery) run(ctx context.Context) error {
	// The public description leaves out the event id that a workflow task's token needs.
	reply, err := r.admin.DescribeMutableState(ctx, &adminservice.DescribeMutableStateRequest{Namespace: Namespace, Execution: r.execution})
	if err != nil {
		return unlessGone(err)
	}
	state := reply.GetDatabaseMutableState()
	if state.GetExecutionState().GetStatus() != enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return nil
	}
	r.execution.RunId = state.GetExecutionState().GetRunId()
	if err := unlessGone(r.releaseWorkflowTask(ctx, state.GetExecutionInfo())); err != nil {
		return err
	}
	for _, activity := range state.GetActivityInfos() {
		if err := unlessGone(r.releaseActivity(ctx, activity)); err != nil {
			return err
		}
	}
	return nil
}

// unlessGone drops the error for a workflow or task that is not there: after a
// long stop, the server's own timeouts race with recovery, to the same effect.
func unlessGone(err error) error {
	var notFound *serviceerror.NotFound
	if errors.As(err, &notFound) || status.Code(err) == codes.NotFound {
		return nil
	}
	return err
}

func (r recovery) releaseWorkflowTask(ctx context.Context, info *persistencepb.WorkflowExecutionInfo) error {
	if info.GetWorkflowTaskStartedEventId() != common.EmptyEventID {
		return r.failWorkflowTask(ctx, info) // which also drops the sticky queue
	}
	_, err := r.engine.Client.WorkflowService().ResetStickyTaskQueue(ctx,
		&workflowservice.ResetStickyTaskQueueRequest{Namespace: Namespace, Execution: r.execution})
	if err != nil || info.GetWorkflowTaskScheduledEventId() == common.EmptyEventID {
		return err
	}
	// The task may already lie in the dead worker's sticky queue: send it again.
	_, err = r.admin.RefreshWorkflowTasks(ctx,
		&adminservice.RefreshWorkflowTasksRequest{NamespaceId: info.GetNamespaceId(), Execution: r.execution})
	return err
}

// failWorkflowTask answers for the dead worker, with a copy of its task token.
func (r recovery) failWorkflowTask(ctx context.Context, info *persistencepb.WorkflowExecutionInfo) error {
	token, err := (&tokenpb.Task{
		NamespaceId:      info.GetNamespaceId(),
		WorkflowId:       r.execution.GetWorkflowId(),
		RunId:            r.execution.GetRunId(),
		ScheduledEventId: info.GetWorkflowTaskScheduledEventId(),
		Attempt:          info.GetWorkflowTaskAttempt(),
	}).Marshal()
	if err != nil {
		return err
	}
	_, err = r.engine.Client.WorkflowService().RespondWorkflowTaskFailed(ctx, &workflowservice.RespondWorkflowTaskFailedRequest{
		Namespace: Namespace,
		TaskToken: token,
		// This cause does not count against the task. After two that do, the server refuses queries.
		Cause:   enumspb.WORKFLOW_TASK_FAILED_CAUSE_FAILOVER_CLOSE_COMMAND,
		Failure: &failurepb.Failure{Message: interruptedMessage},
	})
	return err
}

func (r recovery) releaseActivity(ctx context.Context, activity *persistencepb.ActivityInfo) error {
	if activity.GetStartedEventId() == common.EmptyEventID {
		return nil
	}
	if activity.GetCancelRequested() {
		_, err := r.engine.Client.WorkflowService().RespondActivityTaskCanceledById(ctx, &workflowservice.RespondActivityTaskCanceledByIdRequest{
			Namespace: Namespace, WorkflowId: r.execution.GetWorkflowId(), RunId: r.execution.GetRunId(), ActivityId: activity.GetActivityId(),
			Details: activity.GetLastHeartbeatDetails(),
		})
		return err
	}
	if activity.GetRetryMaximumAttempts() > 1 {
		if err := r.grantAttempt(ctx, activity); err != nil {
			return err
		}
	}
	return r.engine.Client.CompleteActivityByID(ctx, Namespace, r.execution.GetWorkflowId(), r.execution.GetRunId(), activity.GetActivityId(), nil,
		temporal.NewApplicationErrorWithOptions(interruptedMessage, Interrupted, temporal.ApplicationErrorOptions{NextRetryDelay: time.Millisecond}))
}

func (r recovery) grantAttempt(ctx context.Context, activity *persistencepb.ActivityInfo) error {
	_, err := r.engine.Client.WorkflowService().UpdateActivityOptions(ctx, &workflowservice.UpdateActivityOptionsRequest{
		Namespace:       Namespace,
		Execution:       r.execution,
		Activity:        &workflowservice.UpdateActivityOptionsRequest_Id{Id: activity.GetActivityId()},
		ActivityOptions: &activitypb.ActivityOptions{RetryPolicy: &commonpb.RetryPolicy{MaximumAttempts: activity.GetRetryMaximumAttempts() + 1}},
		UpdateMask:      &fieldmaskpb.FieldMask{Paths: []string{"retry_policy.maximum_attempts"}},
	})
	return err
}
