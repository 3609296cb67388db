package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/workflows"
)

// History returns every run of the named cluster that is on record, the latest first. Each has a Run. It resumes nothing.
func (c *Client) History(ctx context.Context, name string) ([]Snapshot, error) {
	return c.historyUntil(ctx, name, func([]Snapshot) bool { return false })
}

// historyUntil goes back only until it has enough.
func (c *Client) historyUntil(ctx context.Context, name string, enough func([]Snapshot) bool) (history []Snapshot, err error) {
	err = c.WithLatest(ctx, name, func(ctx context.Context, s *Session, latest Run) error {
		// The list lags, and so may lack the latest.
		listed, err := s.runIDs(ctx, latest.workflowID)
		if err != nil {
			return err
		}
		history = nil
		for _, id := range lists.Distinct(slices.Insert(listed, 0, latest.recentRunID)...) {
			run, err := s.describe(ctx, name, id)
			// One that has just expired is still listed. The last part of one that continued as new has the whole report.
			if errors.Is(err, ErrNoRun) || run.status == enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW {
				continue
			} else if err != nil {
				return err
			}
			snapshot, err := s.recordOf(ctx, name, run)
			if err != nil {
				return err
			}
			if history = append(history, snapshot); enough(history) {
				break
			}
		}
		return nil
	})
	slices.SortStableFunc(history, LatestFirst)
	return history, err
}

// LatestFirst orders the runs of a history by their start.
func LatestFirst(a, b Snapshot) int { return b.Run.StartedAt.Compare(a.Run.StartedAt) }

func (s *Session) runIDs(ctx context.Context, workflowID string) ([]string, error) {
	executions, err := s.executions(ctx, fmt.Sprintf("WorkflowId = %q", workflowID))
	return lists.Map(executions, (*common.WorkflowExecution).GetRunId), err
}

// recordOf adds to a run's report what only Temporal knows. A report of v0.1.0 has no record of its own.
func (s *Session) recordOf(ctx context.Context, name string, run Run) (snapshot Snapshot, err error) {
	switch run.status {
	case enums.WORKFLOW_EXECUTION_STATUS_RUNNING, enums.WORKFLOW_EXECUTION_STATUS_COMPLETED:
		snapshot, err = s.Inspect(ctx, run)
	case enums.WORKFLOW_EXECUTION_STATUS_FAILED: // its input was bad
		_, failure := s.Result(ctx, run.Handle)
		snapshot.Report = workflows.Refusal(name, activities.Problems(failure)[0])
	default:
		snapshot.Report, err = s.cutShort(ctx, run)
	}
	snapshot.Name, snapshot.Workflow = name, run.Workflow
	snapshot.Run = cmp.Or(snapshot.Run, &spec.RunRecord{ID: run.firstRunID, StartedAt: run.startedAt})
	snapshot.Run.EndedAt, snapshot.Run.Command = run.endedAt, run.Command
	return snapshot, err
}

// cutShort returns the last report of a run that Temporal terminated or timed out.
func (s *Session) cutShort(ctx context.Context, run Run) (report spec.Report, err error) {
	if err := s.RequireWorker(ctx); err != nil {
		return report, err
	}
	answer, err := s.client.QueryWorkflow(ctx, run.workflowID, run.recentRunID, workflows.QueryStatus)
	if err == nil {
		err = answer.Get(&report)
	}
	report.Status, report.NotesTotal = spec.StatusCancelled, report.NotesTotal+1
	report.Notes = append(report.Notes, "the run was terminated in Temporal, so a step that shows as running may have done more than is on record")
	return report, err
}
