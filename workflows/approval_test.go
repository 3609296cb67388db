package workflows

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

const late = "aws_eip.late"

// approve approves the plan as the command line does, with the spec as it is now.
func (w *world) approve(shown spec.Report) {
	w.send(UpdateApprove, spec.Approval{Plan: shown.Plan, Spec: w.command(spec.Request{}).Spec}, "")
}

func (w *world) cancel(spec.Report) { w.env.CancelWorkflow() }

func TestAnApprovalForAnotherPlanIsRejected(t *testing.T) {
	w := newWorld(t, 1)
	w.at(time.Second, spec.StatusWaiting, func(spec.Report) { w.send(UpdateApprove, spec.Approval{Plan: "another"}, "the plan has changed") })
	w.at(time.Minute, spec.StatusWaiting, func(report spec.Report) {
		assert.Empty(t, w.acts())
		w.approve(report)
	})
	assert.Equal(t, spec.StatusDone, w.run(Teardown, spec.Request{}).Status)
	assert.Len(t, w.asked("InspectHost"), 1)
}

func TestAnApprovalThatWaitedBehindARetryIsRejected(t *testing.T) {
	w := newWorld(t, 1)
	w.at(time.Second, spec.StatusWaiting, func(report spec.Report) {
		w.state.Changes = append(w.state.Changes, deletion(late))
		w.send(UpdateRetry, w.command(spec.Request{}), "")
		w.send(UpdateApprove, spec.Approval{Plan: report.Plan}, "withdrawn")
	})
	w.at(time.Hour, spec.StatusWaiting, w.cancel)
	w.run(Teardown, spec.Request{})
	assert.Empty(t, w.acts())
}

func TestAStaleApprovalRunsPreflightAgainAndWaitsIfThePlanGrew(t *testing.T) {
	w := newWorld(t, 1)
	w.at(time.Hour, spec.StatusWaiting, func(report spec.Report) {
		w.state.Changes = append(w.state.Changes, deletion(late))
		w.approve(report)
	})
	w.at(2*time.Hour, spec.StatusWaiting, func(report spec.Report) {
		assert.Regexp(t, "delete "+late, report.Problems)
		assert.Empty(t, w.acts())
		w.approve(report)
	})
	assert.Equal(t, spec.StatusDone, w.run(Teardown, spec.Request{}).Status)
	assert.Len(t, w.asked("InspectHost"), 3)
}

func TestACommandGivenAgainWithdrawsAnApprovalThatChangedNothingYet(t *testing.T) {
	t.Run("yes", func(t *testing.T) {
		w := newWorld(t, 1)
		w.during("InspectHost", "n0", func() { w.send(UpdateRetry, w.command(spec.Request{}), "") })
		w.at(time.Hour, spec.StatusWaiting, w.cancel)
		w.run(Teardown, yes)
		assert.Empty(t, w.acts())
		assert.Len(t, w.asked("InspectRancher"), 2, "what preflight found before the resume proves nothing")
	})
	t.Run("typed", func(t *testing.T) {
		w := newWorld(t, 1)
		w.at(time.Hour, spec.StatusWaiting, func(report spec.Report) {
			w.state.Changes = append(w.state.Changes, deletion(late))
			w.approve(report)
		})
		w.at(2*time.Hour, spec.StatusWaiting, func(spec.Report) {
			w.state.Changes = w.state.Changes[:1]
			w.send(UpdateRetry, w.command(spec.Request{}), "")
		})
		w.at(3*time.Hour, spec.StatusWaiting, w.cancel)
		w.run(Teardown, spec.Request{})
		assert.Empty(t, w.acts())
	})
}

func TestASpecEditedAtThePromptIsHonoured(t *testing.T) {
	edited := func(t *testing.T, edit func(*world)) *world {
		w := newWorld(t, 2)
		w.at(time.Second, spec.StatusWaiting, func(report spec.Report) {
			edit(w)
			w.approve(report)
		})
		return w
	}
	t.Run("narrowed", func(t *testing.T) {
		w := edited(t, func(w *world) { w.spec.Terraform.Keep, w.state.Changes = []string{vm(1)}, w.state.Changes[:1] })
		w.run(Teardown, spec.Request{})
		assert.Equal(t, []string{vm(0)}, w.lastJob())
	})
	t.Run("widened", func(t *testing.T) {
		w := edited(t, func(w *world) { w.spec.Hooks = []spec.Hook{{Name: "more", Before: spec.BeforePurge, Run: "never run"}} })
		w.at(time.Hour, spec.StatusWaiting, w.cancel)
		w.run(Teardown, spec.Request{})
		assert.Empty(t, w.acts())
	})
	t.Run("a hook moved to the worker", func(t *testing.T) {
		w := edited(t, func(w *world) { w.spec.Hooks[0].On = spec.OnWorker })
		w.spec.Hooks = []spec.Hook{{Name: "wipe", Before: spec.BeforePurge, Run: "never run"}}
		w.at(time.Hour, spec.StatusWaiting, w.cancel)
		w.run(Teardown, spec.Request{})
		assert.Empty(t, w.acts())
	})
	for name, edit := range map[string]func(*world){
		"protected": func(w *world) { w.spec.Protect = true },
		"renamed":   func(w *world) { w.spec.Name = "production" },
	} {
		t.Run(name, func(t *testing.T) {
			w := edited(t, edit)
			assert.Equal(t, spec.StatusRefused, w.run(Teardown, spec.Request{}).Status)
			assert.Empty(t, w.acts())
		})
	}
}

func TestTerraformWaitsForAPersonWhenItsPlanGrows(t *testing.T) {
	growing := func(t *testing.T, finds int) *world {
		w := newWorld(t, 2)
		w.answers["DestroyResources"] = func(_ context.Context, call asked) (any, error) {
			if call.nth <= finds {
				return facts.TerraformResult{Unapproved: []facts.Change{deletion(late)}}, nil
			}
			return facts.TerraformResult{}, nil
		}
		return w
	}
	t.Run("yes does not cover it", func(t *testing.T) {
		w := growing(t, 2)
		w.at(time.Hour, spec.StatusWaiting, func(report spec.Report) {
			assert.Contains(t, report.Skips, spec.Skip{Step: spec.StepDelete, Reason: "skipped on request"})
			w.spec.Terraform.Keep = []string{vm(1)}
			w.send(UpdateRetry, w.command(yes), "")
		})
		w.at(2*time.Hour, spec.StatusWaiting, func(report spec.Report) {
			assert.Equal(t, []string{vm(0)}, w.lastJob())
			w.approve(report)
		})
		w.run(Teardown, spec.Request{Yes: true, Skip: []string{"delete"}})
		assert.Equal(t, []string{late, vm(0)}, w.lastJob())
	})
	t.Run("protect holds in a refused retry that comes right behind the approval", func(t *testing.T) {
		w := growing(t, 1)
		w.at(time.Hour, spec.StatusWaiting, func(spec.Report) {
			w.send(UpdateApprove, spec.Approval{}, "")
			w.spec.Protect, w.spec.Terraform.Targets = true, []string{"module.everything"}
			w.send(UpdateRetry, w.command(yes), "other targets")
		})
		w.at(2*time.Hour, spec.StatusBlocked, w.cancel)
		w.run(Teardown, yes)
		assert.Len(t, w.asked("DestroyResources"), 1)
	})
	t.Run("protect set meanwhile holds", func(t *testing.T) {
		w := growing(t, 1)
		w.at(time.Hour, spec.StatusWaiting, func(report spec.Report) {
			w.spec.Protect = true
			w.approve(report)
		})
		w.at(2*time.Hour, spec.StatusBlocked, w.cancel)
		w.run(Teardown, yes)
		assert.Len(t, w.asked("DestroyResources"), 1)
	})
}
