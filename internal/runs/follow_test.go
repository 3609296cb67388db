package runs

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/internal/engine"
)

func TestARetryIsShownHoweverLargeItsFailure(t *testing.T) {
	e, err := engine.Open(t.Context(), engine.Options{})
	require.NoError(t, err)
	defer e.Close()

	fail := func(_ context.Context, size int) error {
		return temporal.NewApplicationError("Docker stopped", "docker-stopped", strings.Repeat("x", size))
	}
	retry := func(ctx workflow.Context, size int) error {
		return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
			StartToCloseTimeout: time.Minute, RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Hour, MaximumAttempts: 7},
		}), fail, size).Get(ctx, nil)
	}
	w := worker.New(e.Client, "failing", worker.Options{})
	w.RegisterActivity(fail)
	w.RegisterWorkflow(retry)
	require.NoError(t, w.Start())
	defer w.Stop()

	s := &Session{client: e.Client, engine: e}
	for _, size := range []int{10, 10_000} {
		run, err := e.Client.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{TaskQueue: "failing"}, retry, size)
		require.NoError(t, err)
		assert.EventuallyWithT(t, func(c *assert.CollectT) {
			pending, err := s.pendingActivities(t.Context(), Handle{run.GetID(), run.GetRunID(), run.GetRunID()})
			require.NoError(c, err)
			assert.Equal(c, []Wait{{Text: "will try again (attempt 2 of 7): Docker stopped"}}, waitsOf(pending))
		}, time.Minute, 20*time.Millisecond, "%d bytes", size)
	}
}
