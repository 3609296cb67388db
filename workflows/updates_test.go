package workflows

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func TestARetryDoesNotLiftTheExpiryCondition(t *testing.T) {
	w := newWorld(t, 1)
	w.answers["ConfirmExpired"] = func(_ context.Context, call asked) (any, error) {
		if call.nth == 1 {
			return nil, nil
		}
		return nil, rejection(spec.Problem{Code: spec.CodeNotExpired, Message: "it was extended"})
	}
	w.during("InspectHost", "n0", func() { w.send(UpdateRetry, w.command(yes), "") })
	report := w.run(Teardown, spec.Request{Yes: true, Expired: true, Expect: "uid-1"})
	assert.Equal(t, spec.StatusRefused, report.Status)
	assert.Equal(t, "ConfirmExpired", w.acts())
}

func TestARetryDoesNotLiftTheExpectedUID(t *testing.T) {
	w := newWorld(t, 1)
	w.during("InspectHost", "n0", func() { w.send(UpdateRetry, w.command(yes), "") })
	report := w.run(Teardown, spec.Request{Yes: true, Expect: "an-earlier-one"})
	assert.Equal(t, spec.StatusRefused, report.Status)
	assert.Empty(t, w.acts())
}

func TestARetryBringsNoConditionThatWouldGoUnchecked(t *testing.T) {
	w := newWorld(t, 1)
	w.at(time.Second, spec.StatusWaiting, func(spec.Report) {
		w.send(UpdateRetry, spec.Request{Cluster: "staging", Template: "_template"}, "does not come from that template")
		w.send(UpdateRetry, w.command(spec.Request{Expired: true}), "does not depend on an expiry")
		w.send(UpdateRetry, spec.Request{Expect: "uid-2"}, "only beside cluster or spec")
	})
	w.at(time.Minute, spec.StatusWaiting, w.cancel)
	w.run(Teardown, spec.Request{})
}

func TestUpdatesThatComeBeforeTheSpecIsReadAreTaken(t *testing.T) {
	w := newWorld(t, 1)
	w.env.RegisterDelayedCallback(func() { w.send(UpdateRetry, w.command(spec.Request{Yes: true, Skip: []string{"drain"}}), "") }, 0)
	assert.Equal(t, spec.StatusDone, w.run(Teardown, spec.Request{}).Status)
	assert.Empty(t, w.asked("DrainNode"))
	assert.Len(t, w.asked("PurgeHost"), 1)
}

func TestUpdatesThatWaitForAWorkerDoNotUndoASkip(t *testing.T) {
	w := newWorld(t, 1)
	w.env.RegisterDelayedCallback(func() {
		w.send(UpdateRetry, w.command(yes), "")
		w.send(UpdateSkip, spec.Request{Skip: []string{"drain"}}, "")
	}, 0)
	assert.Equal(t, spec.StatusDone, w.run(Teardown, spec.Request{}).Status)
	assert.Empty(t, w.asked("DrainNode"))
}

func TestTerraformIsToldTheSerialThatPreflightSaw(t *testing.T) {
	w := newWorld(t, 1)
	w.state.Serial = 7
	w.answers["DestroyResources"] = func(_ context.Context, call asked) (any, error) {
		assert.Contains(t, string(call.input), `"serial":7`)
		return facts.TerraformResult{}, nil
	}
	w.run(Teardown, yes)
	assert.Len(t, w.asked("DestroyResources"), 1)
	assert.Empty(t, w.asked("Notify"), "the worker has no webhook")
}

func TestASweepThatMissedItsTimeTakesNothing(t *testing.T) {
	w := newWorld(t, 0)
	due := temporal.NewSearchAttributeKeyTime("TemporalScheduledStartTime").ValueSet(w.env.Now().Add(-48 * time.Hour))
	require.NoError(t, w.env.SetTypedSearchAttributesOnStart(temporal.NewSearchAttributes(due)))
	w.env.ExecuteWorkflow(Sweep, spec.SweepRequest{Execute: true})
	require.ErrorContains(t, w.env.GetWorkflowError(), "no worker took it")
	assert.Equal(t, "Notify", w.acts())
}

func TestARunInFlightDoesNotAnswerForANewerClusterOfItsName(t *testing.T) {
	w := newWorld(t, 1)
	w.replacedBy = "uid-2"
	w.during("PurgeHost", "n0", func() { w.send(UpdateRetry, w.command(yes), "for an older cluster") })
	w.at(time.Second, spec.StatusRunning, func(spec.Report) {
		w.send(UpdateRetry, w.command(spec.Request{Expect: "uid-1", Dead: []string{"n0"}}), "")
	})
	assert.Equal(t, spec.StatusDone, w.run(Teardown, yes).Status)
}

func TestProtectHoldsAlthoughTheRestOfTheSpecIsRefused(t *testing.T) {
	w := newWorld(t, 1)
	w.during("PurgeHost", "n0", func() {
		w.spec.Protect, w.spec.Terraform.Targets = true, []string{"module.everything"}
		w.send(UpdateRetry, w.command(yes), "other targets")
	})
	w.at(time.Second, spec.StatusBlocked, w.cancel)
	w.run(Teardown, yes)
	assert.Empty(t, w.asked("DestroyResources"))
}

func TestABareRetryDoesNotLiftProtect(t *testing.T) {
	w := newWorld(t, 1)
	w.during("PurgeHost", "n0", func() {
		w.spec.Protect, w.spec.Terraform.Targets = true, []string{"module.everything"}
		w.send(UpdateRetry, w.command(yes), "other targets")
	})
	w.at(time.Second, spec.StatusBlocked, func(spec.Report) { w.send(UpdateRetry, spec.Request{}, "") })
	w.at(time.Minute, spec.StatusBlocked, w.cancel)
	w.run(Teardown, yes)
	assert.Empty(t, w.asked("DestroyResources"))
}

func TestUpdatesThatArriveTogetherDoNotUndoEachOther(t *testing.T) {
	w := newWorld(t, 1)
	w.during("InspectHost", "n0", func() {
		w.send(UpdateRetry, w.command(spec.Request{}), "")
		w.send(UpdateSkip, spec.Request{Skip: []string{"drain"}}, "")
	})
	w.at(time.Hour, spec.StatusWaiting, w.cancel)
	w.run(Teardown, yes)
	assert.Empty(t, w.acts(), "the first withdrew the yes")
}
