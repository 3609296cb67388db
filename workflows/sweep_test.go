package workflows

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/report"
	"github.com/sundown/sundown/spec"
)

// scheduledSweep makes passes as a schedule does: each is handed the outcome of the last.
type scheduledSweep struct {
	t       *testing.T
	report  *spec.SweepReport
	failure error
}

// pass returns the messages of one more pass, as "name event". With no cluster, it fails for the cause.
func (s *scheduledSweep) pass(cause string, clusters ...spec.SweptCluster) (heard []string) {
	w := newWorld(s.t, 0)
	w.answers["SelectExpired"] = func(context.Context, asked) (any, error) {
		if len(clusters) == 0 {
			return nil, rejection(spec.Problem{Code: spec.CodeBadInput, Message: cause})
		}
		return activities.Selection{Report: spec.SweepReport{Clusters: clusters}, Notifies: true}, nil
	}
	if s.report != nil {
		w.env.SetLastCompletionResult(s.report)
	}
	if s.failure != nil {
		w.env.SetLastError(s.failure)
	}

	w.env.ExecuteWorkflow(Sweep, spec.SweepRequest{Execute: true})
	if s.failure = errors.Unwrap(w.env.GetWorkflowError()); s.failure == nil {
		s.report = new(spec.SweepReport)
		require.NoError(s.t, w.env.GetWorkflowResult(s.report))
	}
	for _, call := range w.asked("Notify") {
		var m report.Message
		require.NoError(s.t, json.Unmarshal(call.input, &m))
		heard = append(heard, m.Name+" "+m.Event)
	}
	return heard
}

func TestASweepThatFailsSaysSoOnceForEachCause(t *testing.T) {
	s := &scheduledSweep{t: t}
	assert.Equal(t, []string{" error"}, s.pass("the folder is gone"))
	assert.Empty(t, s.pass("the folder is gone"))
	assert.Equal(t, []string{" error"}, s.pass("the folder may not be read"))
	assert.ErrorContains(t, s.failure, "may not be read")
}

func TestWhatASweepCannotJudgeIsToldOnce(t *testing.T) {
	s, broken := &scheduledSweep{t: t}, spec.SweptCluster{Name: "a", Verdict: spec.VerdictError}
	assert.Equal(t, []string{"a error"}, s.pass("", broken))
	assert.Equal(t, []string{"b error"}, s.pass("", broken, spec.SweptCluster{Name: "b", Verdict: spec.VerdictError}))
	assert.Equal(t, []string{"a expiring"}, s.pass("", spec.SweptCluster{Name: "a", Verdict: spec.VerdictExpiring}))
	assert.Equal(t, []string{"a error"}, s.pass("", broken), "it broke again")
}

func TestATeardownWhoseSignalIsLostStillCountsTowardsTheMost(t *testing.T) {
	w := newWorld(t, 0)
	w.answers["SelectExpired"] = func(context.Context, asked) (any, error) {
		expired := []spec.SweptCluster{{Name: "a", Verdict: spec.VerdictExpired}, {Name: "b", Verdict: spec.VerdictExpired}}
		return activities.Selection{Report: spec.SweepReport{Clusters: expired}}, nil
	}
	w.env.RegisterWorkflowWithOptions(func(workflow.Context, spec.Request) (spec.Report, error) {
		return spec.Report{Status: spec.StatusDone, Tallies: []spec.Tally{{Step: spec.StepPreflight}, {Step: spec.StepPurge}}}, nil
	}, workflow.RegisterOptions{Name: "Teardown"})
	w.env.ExecuteWorkflow(Sweep, spec.SweepRequest{Execute: true, Max: 1})
	var rep spec.SweepReport
	require.NoError(t, w.env.GetWorkflowResult(&rep))
	assert.Equal(t, spec.VerdictStarted, rep.Clusters[0].Verdict)
	assert.Equal(t, spec.VerdictDeferred, rep.Clusters[1].Verdict)
}
