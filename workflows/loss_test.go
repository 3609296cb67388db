package workflows

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// bindOn puts the bound volume pv-orders on a node.
func (w *world) bindOn(node string) {
	w.answers["InspectLeaving"] = func(_ context.Context, call asked) (any, error) {
		var in activities.InspectLeavingInput
		var found facts.Leaving
		if assert.NoError(w.t, json.Unmarshal(call.input, &in)) && in.Nodes[0].Node.Name == node {
			found.Volumes = []facts.LocalVolume{{Name: "pv-orders", Claim: "shop/orders", Nodes: []string{node}}}
		}
		return finding(found), nil
	}
}

func TestAVolumeIsFoundOnAMachineWhoseNodeWasDeletedEarlier(t *testing.T) {
	w := newWorld(t, 3)
	w.spec.Nodes = []spec.Node{{Name: "n2", Address: w.members[2].Addresses[0]}}
	w.members, w.state.Changes = w.members[:2], w.state.Changes[2:]
	w.answers["InspectKubernetes"] = func(context.Context, asked) (any, error) {
		return finding(facts.Kubernetes{UID: "kube-1", CAs: facts.CAs{"ours"}, Members: w.members, Endpoint: facts.Endpoint{Server: "192.0.2.1:6443"}}), nil
	}
	w.bindOn("n2")
	report := w.run(RemoveNode, spec.Request{Yes: true, Nodes: []string{"n2"}})
	require.Len(t, report.Problems, 1)
	assert.Equal(t, spec.CodeDataLoss, report.Problems[0].Code)
	assert.Empty(t, w.acts())
}

func TestARemovalOfTheFirstReleaseLooksForVolumesBeforeItsDestroy(t *testing.T) {
	w := newWorld(t, 2)
	w.bindOn("n1")
	request := w.command(spec.Request{Yes: true, Nodes: []string{"n1"}})
	resolved, err := (&activities.Activities{AllowInline: true}).ResolveSpec(t.Context(), request)
	require.NoError(t, err)
	w.state.Changes = w.state.Changes[1:]
	stored := saved{RunID: "earlier", Request: request, Approved: true, Status: spec.StatusRunning, Muted: true, Plan: plan.Plan{
		Goal: plan.RemoveNode, Spec: resolved.Spec, KubernetesUID: "kube-1", Terraform: w.state, Steps: []spec.Step{spec.StepDestroy},
		Nodes: []plan.Node{{Name: "n1", Member: w.members[1], Machines: []string{vm(1)}}},
	}}
	w.env.SetContinuedExecutionRunID(stored.RunID)
	w.at(time.Minute, spec.StatusBlocked, func(report spec.Report) {
		assert.Equal(t, spec.CodeDataLoss, report.Problems[0].Code)
		assert.Empty(t, w.asked("DestroyResources"))
		w.send(UpdateRetry, spec.Request{Lose: []string{"shop/orders"}}, "")
	})
	done := w.run(func(ctx workflow.Context, request spec.Request, _ Checkpoint) (spec.Report, error) {
		return RemoveNode(ctx, request, pack(stored))
	}, spec.Request{})
	assert.Equal(t, []string{vm(1)}, w.lastJob())
	assert.Equal(t, "pv-orders", done.Nodes[0].Lost[0].Name)
}

func TestACancelledRunHasLostNothingThatItDidNotReach(t *testing.T) {
	w := newWorld(t, 1)
	volume := facts.Items{Total: 1, Sample: []spec.Item{{Kind: spec.ItemVolume, Name: "archive"}}}
	w.answers["InspectHost"] = func(context.Context, asked) (any, error) {
		return finding(facts.Host{ID: facts.HostID{HostKey: "n0"}, CAs: facts.CAs{"ours"}, Keep: volume, Data: &facts.HostData{All: facts.Data{Items: volume}}}), nil
	}
	w.during("DrainNode", "n0", func() {})
	w.at(10*time.Second, spec.StatusRunning, func(running spec.Report) {
		assert.Equal(t, 1, running.Nodes[0].LostTotal)
		assert.Empty(t, running.Nodes[0].Kept)
		w.env.CancelWorkflow()
	})
	cancelled := w.run(Teardown, yes).Nodes[0]
	assert.Equal(t, volume.Sample, cancelled.Kept)
	assert.Empty(t, cancelled.Lost)
	assert.Equal(t, "the run was cancelled", cancelled.MachineStays)
}
