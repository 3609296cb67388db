package workflows

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

func TestEachRowOfTheTableHasItsCodeItsActivityAndANameThatNoHookCanHave(t *testing.T) {
	for _, step := range plan.Steps {
		assert.NotNil(t, tasks[step.Name], step.Name)
		_, exists := reflect.TypeOf(act).MethodByName(step.Activity)
		assert.True(t, exists, step.Activity)
		assert.False(t, step.Name.IsHook(), step.Name)
	}
	assert.True(t, spec.Step("rescue").IsHook())
	assert.False(t, spec.Step("sundown.later").IsHook(), "the name for a later step")
}

func TestEachStepCallsTheActivityOfItsRow(t *testing.T) {
	for goal, runbook := range map[plan.Goal]entry{plan.Teardown: Teardown, plan.RemoveNode: RemoveNode, plan.Apply: Apply} {
		w, request := newWorld(t, 2), yes
		if goal.Runbook().NodesLeave {
			w.state.Changes = w.state.Changes[1:]
		}
		if goal.Runbook().NamesNodes {
			request.Nodes = []string{"n1"}
		}
		report := w.run(runbook, request)
		require.Equal(t, spec.StatusDone, report.Status)
		rows := lists.Map(report.Phases, func(name spec.Step) string {
			step, _ := goal.Step(name)
			return step.Activity
		})
		assert.Equal(t, rows, strings.Fields(strings.Replace(w.acts(), "AwaitClusterGone", "", 1)), goal)
	}
}

// A worker may meet the plan of a later release.
func TestAnUnknownStepBlocksTheRun(t *testing.T) {
	w := newWorld(t, 1)
	later := saved{RunID: "earlier", Approved: true, Muted: true, Status: spec.StatusRunning,
		Plan: plan.Plan{Goal: plan.Teardown, Format: 2, Spec: w.spec, Steps: []spec.Step{"sundown.later", spec.StepDestroy}}}
	w.at(time.Minute, spec.StatusBlocked, func(report spec.Report) {
		assert.Contains(t, report.Problems[0].Message, `does not know the step "sundown.later"`)
		w.cancel(report)
	})
	w.env.SetContinuedExecutionRunID("earlier")
	w.env.ExecuteWorkflow(Teardown, spec.Request{}, pack(later))
	assert.Empty(t, w.acts())
}
