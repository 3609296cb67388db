package activities

import (
	"context"
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
)

// QueryRemoval asks a run what it has removed. One that changed nothing answers with the zero value.
const QueryRemoval = "removal"

// maxEarlierRuns is how far back evidence is looked for.
const maxEarlierRuns = 200

// RemovalsInput names a cluster's runs.
type RemovalsInput struct {
	Name       string `json:"name"`
	WorkflowID string `json:"workflowID"`
}

// ReadRemovals returns what the earlier runs of a cluster's name removed, the latest first.
func (a *Activities) ReadRemovals(ctx context.Context, in RemovalsInput) (facts.Finding[[]plan.Removal], error) {
	return inspect(ctx, "", func(ctx context.Context) ([]plan.Removal, error) {
		if a.RemovalsElsewhere != nil {
			return a.RemovalsElsewhere(ctx, in.Name)
		}
		return Removals(ctx, activity.GetClient(ctx), in.WorkflowID, activity.GetInfo(ctx).WorkflowExecution.RunID)
	})
}

// Removals asks each run with that workflow id but one, and returns as many answers as a payload holds.
func Removals(ctx context.Context, c client.Client, workflowID, exceptRunID string) ([]plan.Removal, error) {
	page, err := c.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{
		Query: fmt.Sprintf("WorkflowId = %q", workflowID), PageSize: maxEarlierRuns})
	if err != nil {
		return nil, err
	}
	var removals []plan.Removal
	for _, run := range page.GetExecutions() {
		runID, status := run.GetExecution().GetRunId(), run.GetStatus()
		// The list lags, so a run that it shows as running may have ended.
		if runID == exceptRunID || status != enums.WORKFLOW_EXECUTION_STATUS_COMPLETED && status != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
			continue
		}
		var removal plan.Removal
		answer, err := c.QueryWorkflow(ctx, workflowID, runID, QueryRemoval)
		if err == nil {
			err = answer.Get(&removal)
		}
		if err != nil || !facts.Fits(append(removals, removal)) {
			return removals, err
		}
		if removal.Goal != "" {
			removals = append(removals, removal)
		}
	}
	return removals, nil
}
