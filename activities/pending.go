package activities

import (
	"context"

	"go.temporal.io/api/enums/v1"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
)

// Pending is what the server knows of an activity that has not ended.
type Pending struct {
	Progress
	// Idle is set between two attempts, and before the first.
	Idle bool `json:"idle,omitempty"`
}

// PendingOf reads the server's description of an activity.
func PendingOf(info *workflowpb.PendingActivityInfo) Pending {
	p := Pending{Idle: info.GetState() == enums.PENDING_ACTIVITY_STATE_SCHEDULED}
	// An activity that has not beaten yet has nothing to say.
	_ = converter.GetDefaultDataConverter().FromPayloads(info.GetHeartbeatDetails(), &p.Progress)
	p.Failures = withUnreported(p.Failures, info.GetAttempt(), info.GetLastAttemptCompleteTime().AsTime())
	return p
}

// PendingInput names an activity of the calling workflow.
type PendingInput struct {
	ID string `json:"id"`
}

// ReadPending rescues an activity's progress, which the server drops if it is cancelled between two attempts.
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
