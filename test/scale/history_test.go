package scale

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/proxy"
	"go.temporal.io/sdk/client"
	"google.golang.org/protobuf/proto"

	"github.com/sundown/sundown/internal/engine"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/simulated"
	"github.com/sundown/sundown/workflows"
)

// usage is the most that any one history of a run took of each of Temporal's limits, and the run's totals.
type usage struct {
	events, bytes, payload, pending int
	histories, updates              int
}

// storedUsage reads the database that the shell's commands have left.
func storedUsage(t testing.TB, shell *operator.Shell) usage {
	stored, err := engine.Open(t.Context(), engine.Options{Dir: filepath.Join(shell.Home, "home", "clusters", simulated.Name)})
	require.NoError(t, err)
	defer stored.Close()
	return usageOf(t, stored.Client)
}

// usageOf walks back from the run's last history to its first.
func usageOf(t testing.TB, c client.Client) (u usage) {
	for runID := ""; runID != "" || u.histories == 0; u.histories++ {
		var events []*history.HistoryEvent
		all := c.GetWorkflowHistory(t.Context(), workflows.ID(simulated.Name), runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
		for all.HasNext() {
			event, err := all.Next()
			require.NoError(t, err)
			events = append(events, event)
		}
		u.add(t, &history.History{Events: events})
		runID = events[0].GetWorkflowExecutionStartedEventAttributes().GetContinuedExecutionRunId()
	}
	t.Logf("%+v", u)
	return u
}

func (u *usage) add(t testing.TB, h *history.History) {
	u.events, u.bytes = max(u.events, len(h.Events)), max(u.bytes, proto.Size(h))
	require.NoError(t, proxy.VisitPayloads(t.Context(), h, proxy.VisitPayloadsOptions{
		Visitor: func(_ *proxy.VisitPayloadsContext, payloads []*common.Payload) ([]*common.Payload, error) {
			u.payload = max(u.payload, proto.Size(&common.Payloads{Payloads: payloads}))
			return payloads, nil
		},
	}))
	pending := 0
	for _, event := range h.Events {
		switch event.GetEventType() {
		case enums.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED:
			pending++
			u.pending = max(u.pending, pending)
		case enums.EVENT_TYPE_ACTIVITY_TASK_COMPLETED, enums.EVENT_TYPE_ACTIVITY_TASK_FAILED,
			enums.EVENT_TYPE_ACTIVITY_TASK_CANCELED, enums.EVENT_TYPE_ACTIVITY_TASK_TIMED_OUT:
			pending--
		case enums.EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_ACCEPTED:
			u.updates++
		}
	}
}

// requireWithinLimits holds a run to half of each of Temporal's limits, or to three quarters of a payload.
func (u usage) requireWithinLimits(t testing.TB) {
	require.Less(t, u.events, 51_200/2)
	require.Less(t, u.bytes, 50<<20/2)
	require.Less(t, u.pending, 2000/2)
	require.Less(t, u.payload, 2<<20*3/4+1<<10)
}
