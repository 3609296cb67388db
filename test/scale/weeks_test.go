package scale

import (
	"encoding/json"
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/simulated"
	"github.com/sundown/sundown/workflows"
)

// A blocked run's history grows only with orders. These are three weeks of a job that sends one every
// quarter of an hour, and more than the 2,000 updates that Temporal allows one history.
func TestABlockedRunOutlastsWeeksOfOrders(t *testing.T) {
	const orders = 21 * 24 * 4
	cluster := simulated.New(t, 3, simulated.MaxPods)
	cluster.Hosts[0].Stuck.Store(true)
	team := operator.NewTeam(operator.NewShell(t, cluster.Dir), filepath.Join(cluster.Dir, "specs"))
	team.Worker("--allow-inline")
	team.Run("destroy", "--yes").Exits(4)

	c, err := client.Dial(client.Options{HostPort: team.Address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	require.NoError(t, err)
	defer c.Close()
	for i := range orders {
		// Most are turned down only after they are recorded, and so set no work off.
		request, turnedDown := spec.Request{}, i%50 != 0
		if turnedDown {
			request.Spec = json.RawMessage(`{"name": "another", "nodes": [{"address": "192.0.2.1"}]}`)
		}
		sent, err := c.UpdateWorkflow(t.Context(), client.UpdateWorkflowOptions{
			WorkflowID: workflows.ID(simulated.Name), UpdateName: workflows.UpdateRetry, Args: []any{request},
			WaitForStage: client.WorkflowUpdateStageCompleted,
		})
		require.NoError(t, err, "order %d", i)
		// Any one order may time out on a busy machine. It is recorded all the same.
		if err := sent.Get(t.Context(), nil); turnedDown {
			require.Error(t, err)
		}
	}
	assert.Len(t, cluster.Hosts[0].Containers(), simulated.MaxPods+2)

	cluster.Hosts[0].Stuck.Store(false)
	team.Run("destroy", "--yes").Exits(0)
	simulated.RequireGone(t, cluster.Hosts)
	used := usageOf(t, c)
	used.requireWithinLimits(t)
	assert.Greater(t, used.updates, 2000)
}
