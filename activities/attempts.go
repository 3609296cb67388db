package activities

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/interceptor"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// Failed is one attempt that ended with err.
func Failed(err error, at time.Time) facts.Failures {
	problem := Problems(err)[0]
	return oneFailure(problem.Code, problem.Message, at)
}

func oneFailure(code spec.Code, message string, at time.Time) facts.Failures {
	const longest = 600
	// The start of a message names the command, and its end has the error.
	if text := []rune(message); len(text) > longest {
		message = fmt.Sprintf("%s … %s", string(text[:longest/2]), string(text[len(text)-longest/2:]))
	}
	return facts.Failures{Total: 1, Sample: []spec.Failure{{Time: at.UTC(), Code: code, Message: message}}}
}

// withUnreported adds the attempts ahead of this one that ended without reporting, as a killed one does.
func withUnreported(f facts.Failures, attempt int32, noticed time.Time) facts.Failures {
	for f.Total < int(attempt)-1 {
		f = f.Plus(oneFailure(spec.CodeInterrupted, "the process that was running this ended, or stopped answering", noticed), facts.MaxFailures)
	}
	return f
}

// progressOfEarlierAttempts returns the progress with which an attempt begins.
func progressOfEarlierAttempts(ctx context.Context) (p Progress) {
	info := activity.GetInfo(ctx)
	// A first attempt has none.
	_ = activity.GetHeartbeatDetails(ctx, &p)
	p.Waiting, p.Failures = "", withUnreported(p.Failures, info.Attempt, info.StartedTime)
	return p
}

// failuresKey is the key that a result gains if earlier attempts failed. Temporal's history does not have them.
const failuresKey = "failedAttempts"

// FailuresBefore returns the failed attempts that an activity's result tells of.
func FailuresBefore(result json.RawMessage) (failures facts.Failures) {
	var keys map[string]json.RawMessage
	// Most results tell of none.
	_ = json.Unmarshal(result, &keys)
	_ = json.Unmarshal(keys[failuresKey], &failures)
	return failures
}

// FailureReporter is the worker's interceptor that adds the failed attempts to each activity's result.
type FailureReporter struct {
	interceptor.WorkerInterceptorBase
}

// InterceptActivity implements interceptor.WorkerInterceptor.
func (*FailureReporter) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &failureInterceptor{interceptor.ActivityInboundInterceptorBase{Next: next}}
}

type failureInterceptor struct {
	interceptor.ActivityInboundInterceptorBase
}

func (r *failureInterceptor) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	result, err := r.Next.ExecuteActivity(ctx, in)
	if err != nil || activity.GetInfo(ctx).Attempt == 1 {
		return result, err
	}
	keys := map[string]json.RawMessage{}
	encoded, err := json.Marshal(result)
	if err == nil && result != nil {
		err = json.Unmarshal(encoded, &keys)
	}
	if err == nil {
		keys[failuresKey], err = json.Marshal(progressOfEarlierAttempts(ctx).Failures)
	}
	return keys, err
}

// Pending is what the server knows of an activity that has not ended.
type Pending struct {
	Progress
	// Idle is set between two attempts, and before the first.
	Idle bool `json:"idle,omitempty"`
}

// PendingOf reads the server's description of an activity.
func PendingOf(info *workflowpb.PendingActivityInfo) Pending {
	p := Pending{Idle: info.GetState() == enums.PENDING_ACTIVITY_STATE_SCHEDULED}
	// An activity that has sent no heartbeat yet has no progress.
	_ = converter.GetDefaultDataConverter().FromPayloads(info.GetHeartbeatDetails(), &p.Progress)
	p.Failures = withUnreported(p.Failures, info.GetAttempt(), info.GetLastAttemptCompleteTime().AsTime())
	return p
}

// PendingInput names an activity of the calling workflow.
type PendingInput struct {
	ID string `json:"id"`
}

// ReadPending reads an activity's progress, which the server drops if it is cancelled between two attempts.
func (a *Activities) ReadPending(ctx context.Context, in PendingInput) (Pending, error) {
	run := activity.GetInfo(ctx).WorkflowExecution
	described, err := activity.GetClient(ctx).DescribeWorkflowExecution(ctx, run.ID, run.RunID)
	for _, info := range described.GetPendingActivities() {
		if info.GetActivityId() == in.ID {
			return PendingOf(info), nil
		}
	}
	return Pending{}, err
}
