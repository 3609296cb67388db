package workflows

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func TestWithScopeNoneNoRunContactsAHost(t *testing.T) {
	for name, runbook := range map[string]entry{"destroy": Teardown, "remove-node": RemoveNode, "apply": Apply} {
		w, request := newWorld(t, 3), yes
		w.spec.Purge.Scope = spec.ScopeNone
		w.spec.Nodes = []spec.Node{{Address: "192.0.2.1"}, {Address: "192.0.2.2"}}
		w.members[0].ControlPlane = true
		if name != "destroy" {
			w.state.Changes, w.state.NewMachines = w.state.Changes[1:2], []string{vm(3)}
		}
		if name == "remove-node" {
			request.Nodes = []string{"n1"}
		}
		report := w.run(runbook, request)
		require.Equal(t, spec.StatusDone, report.Status, report.Problems)
		for _, call := range w.asked("") {
			assert.NotContains(t, call.name, "Host", name)
		}
		assert.Equal(t, spec.ItemHost, report.Nodes[0].Lost[0].Kind, name)
	}
}

func TestANodeThatJoinsDuringTheDrainIsReported(t *testing.T) {
	w := newWorld(t, 1)
	w.answers["InspectOutside"] = func(context.Context, asked) (any, error) { return finding(facts.Outside{Autoscaler: true}), nil }
	w.answers["FindNewNodes"] = func(context.Context, asked) (any, error) {
		return activities.NewNodesResult{Nodes: []facts.Member{{Name: "late", ProviderID: "hcloud://7"}}}, nil
	}
	report := w.run(Teardown, yes)
	assert.Contains(t, w.acts(), "DrainNode FindNewNodes DeleteCluster")
	assert.Equal(t, []spec.External{{Name: "late", Detail: "hcloud://7", Reason: "it joined after the plan, and no step removes it"}}, report.Outside.Machines.Kept)
}
