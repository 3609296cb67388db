package workflows

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/report"
	"github.com/sundown/sundown/spec"
)

// throttle has the webhook ask for each of the waits, and then accept. It returns when each attempt came.
func (w *world) throttle(waits ...time.Duration) *[]time.Duration {
	var attempts []time.Duration
	start := w.env.Now()
	w.env.RegisterWorkflow(Redeliver)
	w.answers["Notify"] = func(_ context.Context, call asked) (any, error) {
		attempts = append(attempts, w.env.Now().Sub(start))
		if call.nth > len(waits) {
			return nil, nil
		}
		return nil, temporal.NewApplicationErrorWithOptions("429", activities.RetryAfterType, temporal.ApplicationErrorOptions{NextRetryDelay: waits[call.nth-1]})
	}
	return &attempts
}

func TestANotificationIsSentAfterEachWaitForUpToAnHour(t *testing.T) {
	const s, m = time.Second, time.Minute
	for name, c := range map[string]struct {
		waits, attempts []time.Duration
		held            time.Duration
		delivered       bool
	}{
		"within the run's own wait": {[]time.Duration{s}, []time.Duration{0, s}, s, true},
		"after the run's end":       {[]time.Duration{10 * m}, []time.Duration{0, 10 * m}, 0, true},
		"at the limit":              {[]time.Duration{30 * m, 30 * m}, []time.Duration{0, 30 * m, 60 * m}, 0, true},
		"beyond it in all":          {[]time.Duration{30 * m, 31 * m}, []time.Duration{0, 30 * m}, 0, false},
		"beyond it at once":         {[]time.Duration{61 * m}, []time.Duration{0}, 0, false},
		"ever more rarely":          {[]time.Duration{m, s, s, s}, []time.Duration{0, m, m + s, m + 3*s, m + 6*s}, 0, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 0)
			attempts := w.throttle(c.waits...)
			w.env.ExecuteWorkflow(func(ctx workflow.Context) error {
				var out outbox
				began, n := workflow.Now(ctx), out.post(ctx, report.Message{})
				out.flush(ctx, NotifyFlushTimeout)
				assert.Equal(t, c.held, workflow.Now(ctx).Sub(began).Round(s))
				err := workflow.Sleep(ctx, 2*time.Hour)
				assert.Equal(t, c.delivered, n.delivered(ctx))
				return err
			})
			require.NoError(t, w.env.GetWorkflowError())
			require.Len(t, *attempts, len(c.attempts))
			for i, want := range c.attempts {
				assert.Equal(t, want, (*attempts)[i].Round(s))
			}
		})
	}
}

func TestASweepCountsAPostponedWarningOnlyOnceItIsAccepted(t *testing.T) {
	for wait, warned := range map[time.Duration]bool{5 * time.Second: true, time.Minute: false} {
		w := newWorld(t, 0)
		w.throttle(wait)
		w.answers["SelectExpired"] = func(context.Context, asked) (any, error) {
			return activities.Selection{Report: spec.SweepReport{Clusters: []spec.SweptCluster{{Name: "a", Verdict: spec.VerdictExpiring}}}, Notifies: true}, nil
		}
		w.env.ExecuteWorkflow(Sweep, spec.SweepRequest{Execute: true})
		var rep spec.SweepReport
		require.NoError(t, w.env.GetWorkflowResult(&rep))
		assert.Equal(t, warned, rep.Clusters[0].Warned, wait)
	}
}

func TestANotificationWhoseTimePassedWithoutAWorkerIsDropped(t *testing.T) {
	w := newWorld(t, 0)
	attempts := w.throttle()
	w.env.ExecuteWorkflow(func(ctx workflow.Context) error {
		now := workflow.Now(ctx)
		return workflow.ExecuteChildWorkflow(ctx, Redeliver, Postponed{Due: now.Add(-3 * time.Minute), Deadline: now.Add(time.Minute)}).Get(ctx, nil)
	})
	assert.ErrorContains(t, w.env.GetWorkflowError(), "no worker was running")
	assert.Empty(t, *attempts)
}

func TestACallerCannotPostToTheWebhook(t *testing.T) {
	w := newWorld(t, 0)
	attempts := w.throttle()
	w.env.ExecuteWorkflow(Redeliver, Postponed{Due: w.env.Now(), Deadline: w.env.Now().Add(time.Hour)})
	assert.ErrorContains(t, w.env.GetWorkflowError(), "only a run or a sweep")
	assert.Empty(t, *attempts)
}
