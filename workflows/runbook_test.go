package workflows

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

var yes = spec.Request{Yes: true}

func TestEachStepEndsOnAllNodesBeforeTheNextBegins(t *testing.T) {
	t.Run("teardown", func(t *testing.T) {
		w := newWorld(t, 3)
		assert.Equal(t, spec.StatusDone, w.run(Teardown, yes).Status)
		assert.Equal(t, "CordonNodes DrainNode DeleteCluster AwaitClusterGone PurgeHost VerifyHost DestroyResources", w.acts())
	})
	t.Run("delete first", func(t *testing.T) {
		w := newWorld(t, 3)
		w.spec.Order, w.spec.Kubernetes = spec.OrderDeleteFirst, &spec.Kubernetes{Kubeconfig: "/kubeconfig"}
		w.run(Teardown, yes)
		assert.Equal(t, "DeleteCluster AwaitClusterGone CordonNodes DrainNode PurgeHost VerifyHost DestroyResources", w.acts())
	})
	const leaving = "CordonNodes DrainNode AwaitVolumesDetached DeleteNode PurgeHost VerifyHost ForgetNode "
	t.Run("remove a node", func(t *testing.T) {
		w := newWorld(t, 3)
		w.state.Changes = w.state.Changes[1:2]
		w.run(RemoveNode, spec.Request{Yes: true, Nodes: []string{"n1"}})
		assert.Equal(t, leaving+"DestroyResources", w.acts())
		assert.Equal(t, []string{"n1"}, w.nodes("PurgeHost"))
	})
	t.Run("apply", func(t *testing.T) {
		w := newWorld(t, 3)
		w.state.Changes = w.state.Changes[2:]
		w.run(Apply, yes)
		assert.Equal(t, leaving+"ApplyChanges", w.acts())
		assert.Equal(t, []string{"n2"}, w.nodes("PurgeHost"))
	})
	t.Run("preflight, even with yes", func(t *testing.T) {
		w := newWorld(t, 3)
		assert.Equal(t, spec.StatusPlanned, w.run(Preflight, yes).Status)
		assert.Empty(t, w.acts())
	})
}

func TestEtcdMembersLeaveOneAtATimeAndThoseThatAreDownFirst(t *testing.T) {
	w := newWorld(t, 5)
	for i := range w.members {
		w.members[i].Etcd, w.members[i].Ready = true, i != 1
	}
	w.state.Changes = w.state.Changes[:2]
	w.during("LeaveEtcd", "n1", func() {})
	w.at(10*time.Second, spec.StatusRunning, func(spec.Report) {
		assert.Equal(t, []string{"n1"}, w.nodes("LeaveEtcd"))
		w.send(UpdateSkip, spec.Request{Dead: []string{"n1"}}, "")
	})
	w.run(RemoveNode, spec.Request{Yes: true, Nodes: []string{"n0", "n1"}})
	assert.Equal(t, []string{"n1", "n1", "n0"}, w.nodes("LeaveEtcd"))
}

func TestOnlySoManyNodesAreWorkedOnAtOnce(t *testing.T) {
	w := newWorld(t, maxInFlight+5)
	w.answers["DrainNode"] = func(context.Context, asked) (any, error) { return nil, activity.ErrResultPending }
	w.at(10*time.Second, spec.StatusRunning, func(spec.Report) { w.env.CancelWorkflow() })
	w.run(Teardown, yes)
	assert.Len(t, w.asked("DrainNode"), maxInFlight)
}

func TestARefusalIsNotRetriedAndChangesNothing(t *testing.T) {
	w := newWorld(t, 2)
	w.answers["InspectHost"] = func(context.Context, asked) (any, error) {
		return facts.Finding[facts.Host]{Problems: []spec.Problem{{Code: spec.CodeSSHTimeout}}}, nil
	}
	report := w.run(Teardown, yes)
	assert.Equal(t, spec.StatusRefused, report.Status)
	assert.Len(t, report.Problems, 2)
	assert.Len(t, w.asked("InspectHost"), 2)
	assert.Empty(t, w.acts())
}

func TestTroubleBlocksAfterAFewAttemptsAndARetryRerunsOnlyWhatFailed(t *testing.T) {
	w := newWorld(t, 3)
	w.answers["PurgeHost"] = func(_ context.Context, call asked) (any, error) {
		switch {
		case call.node == "n0" && call.nth <= 7:
			return nil, temporal.NewApplicationError("passing", "")
		case call.node == "n1" && call.nth == 1:
			return nil, temporal.NewNonRetryableApplicationError("lasting", "", nil)
		}
		return facts.Items{}, nil
	}
	w.at(time.Hour, spec.StatusBlocked, func(report spec.Report) {
		assert.Len(t, report.Problems, 2)
		assert.Len(t, w.asked("PurgeHost"), 7+1+1)
		assert.Empty(t, w.asked("VerifyHost"))
		w.send(UpdateRetry, spec.Request{}, "")
	})
	assert.Equal(t, spec.StatusDone, w.run(Teardown, yes).Status)
	assert.ElementsMatch(t, []string{"n0", "n1"}, w.nodes("PurgeHost")[9:])
}

func TestASkipStopsTheStepInFlight(t *testing.T) {
	w := newWorld(t, 1)
	w.during("DrainNode", "n0", func() { w.send(UpdateSkip, spec.Request{Skip: []string{"drain:n0"}}, "") })
	report := w.run(Teardown, yes)
	assert.Equal(t, spec.StatusDone, report.Status)
	assert.Len(t, w.asked("DrainNode"), 1)
}

func TestACancelledRunUncordonsAndSaysWhatItLeaves(t *testing.T) {
	for name, note := range map[string]string{"CordonNodes": "was not deleted", "DeleteCluster": "may have been deleted"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 1)
			w.during(name, "", w.env.CancelWorkflow)
			report := w.run(Teardown, yes)
			assert.Equal(t, spec.StatusCancelled, report.Status)
			assert.Regexp(t, name+" UncordonNodes$", w.acts())
			assert.Regexp(t, "c-1 "+note, report.Notes)
		})
	}
}

func TestWhatARetryLeavesOutIsNeitherHookedNorDestroyedNorReported(t *testing.T) {
	w := newWorld(t, 2)
	w.spec.Hooks = []spec.Hook{{Name: "detach", Resource: vm(1), Run: "never run"}}
	w.during("AwaitClusterGone", "", func() {
		w.spec.Terraform.Keep = []string{vm(1)}
		w.send(UpdateRetry, w.command(yes), "")
	})
	report := w.run(Teardown, yes)
	assert.Empty(t, w.asked("RunHook"))
	assert.Equal(t, []string{vm(0)}, w.lastJob())
	assert.Equal(t, []string{vm(0)}, report.Terraform.Destroy)
}

func TestARetryMayRemoveTheSectionOfTheStepInFlight(t *testing.T) {
	for _, name := range []string{"CordonNodes", "DeleteCluster", "DestroyResources"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 1)
			w.spec.Nodes = []spec.Node{{Address: "192.0.2.1"}}
			w.during(name, "", func() {
				w.spec.Rancher, w.spec.Terraform = nil, nil
				w.send(UpdateRetry, w.command(yes), "")
			})
			assert.Equal(t, spec.StatusDone, w.run(Teardown, yes).Status)
			assert.Len(t, w.asked(name), 1)
		})
	}
}
