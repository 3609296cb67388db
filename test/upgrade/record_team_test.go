package upgrade_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/sundown/sundown/internal/webhook"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/workflows"
)

const webhookSecret = "T000/B000/s3cretOfTheWebhook"

var runID = workflows.ID(lab.ClusterName)

// team is a shared Temporal with a worker and a webhook. Its histories become fixtures.
type team struct {
	*operator.Team
	t        *testing.T
	recorder *recorder
	client   client.Client
	saved    int
	// busy has the webhook answer the next message with a Retry-After.
	busy atomic.Bool
}

func (r *recorder) newTeam(t *testing.T, l *lab.Lab, env []string, serverFlags ...string) *team {
	m := &team{Team: operator.NewTeam(operator.NewShell(t, l.Dir, env...), filepath.Join(l.Dir, "specs"), serverFlags...), t: t, recorder: r}
	channel := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if m.busy.Swap(false) {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}))
	t.Cleanup(channel.Close)
	m.WorkerWith([]string{webhook.URLVariable + "=" + channel.URL + "/" + webhookSecret}, "--allow-inline")
	var err error
	m.client, err = client.Dial(client.Options{HostPort: m.Address, Logger: quiet})
	require.NoError(t, err)
	t.Cleanup(m.client.Close)
	t.Cleanup(func() { r.forbid(l) })
	return m
}

// start starts a teardown as a program would.
func (m *team) start(id string, request spec.Request) client.WorkflowRun {
	run, err := m.client.ExecuteWorkflow(m.t.Context(), client.StartWorkflowOptions{ID: id, TaskQueue: workflows.TaskQueue}, "Teardown", request)
	require.NoError(m.t, err)
	return run
}

// update steers the cluster's run.
func (m *team) update(name, input string) {
	m.Temporal("workflow", "update", "execute", "-w", runID, "--name", name, "-i", input).Exits(0)
}

// await waits until the cluster's run has the status.
func (m *team) await(status spec.Status) {
	operator.Eventually(m.t, "the status "+string(status), func() bool {
		var report spec.Report
		answer, err := m.client.QueryWorkflow(m.t.Context(), runID, "", workflows.QueryStatus)
		return err == nil && answer.Get(&report) == nil && report.Status == status
	})
}

// saveInFlight saves the cluster's run as it stands, once it has the status.
func (m *team) saveInFlight(status spec.Status) {
	m.await(status)
	m.save(m.history(runID, ""), string(status))
}

// ended waits until the list, which lags, shows at least so many runs, all ended. It returns the oldest first.
func (m *team) ended(least int) (runs []*workflowpb.WorkflowExecutionInfo) {
	operator.Eventually(m.t, fmt.Sprint(least, " ended runs"), func() bool {
		page, err := m.client.ListWorkflow(m.t.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: "TaskQueue = '" + workflows.TaskQueue + "'"})
		require.NoError(m.t, err)
		runs = page.GetExecutions()
		return len(runs) >= least && !slices.ContainsFunc(runs, func(run *workflowpb.WorkflowExecutionInfo) bool { return run.GetCloseTime() == nil })
	})
	slices.SortFunc(runs, func(a, b *workflowpb.WorkflowExecutionInfo) int {
		return a.GetStartTime().AsTime().Compare(b.GetStartTime().AsTime())
	})
	return runs
}

// saveEnded saves every run, once there are so many.
func (m *team) saveEnded(least int) {
	for _, run := range m.ended(least) {
		history := m.history(run.GetExecution().GetWorkflowId(), run.GetExecution().GetRunId())
		report := spec.Report{Status: spec.StatusDone} // a sweep's has no status, and Redeliver has none at all
		switch run.GetStatus() {
		case enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW:
			m.save(history, "continued")
		case enums.WORKFLOW_EXECUTION_STATUS_FAILED:
			m.save(history, "failed")
		default:
			if result := resultOf(history); result != nil {
				require.NoError(m.t, json.Unmarshal(result, &report))
			}
			m.save(history, string(report.Status))
		}
	}
}

func (m *team) history(id, run string) *historypb.History {
	history := &historypb.History{}
	for events := m.client.GetWorkflowHistory(m.t.Context(), id, run, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		require.NoError(m.t, err)
		history.Events = append(history.Events, event)
	}
	return history
}

// save writes the history as `temporal workflow show -o json` would.
func (m *team) save(history *historypb.History, standing string) {
	text, err := temporalproto.CustomJSONMarshalOptions{Indent: " "}.Marshal(history)
	require.NoError(m.t, err)
	m.saved++
	workflow := history.Events[0].GetWorkflowExecutionStartedEventAttributes().GetWorkflowType().GetName()
	m.recorder.write(m.t, fmt.Sprintf("histories/%s-%02d-%s-%s.json.gz", filepath.Base(m.t.Name()), m.saved, workflow, standing), text)
}
