package workflows

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

func TestARunThatContinuesAtEveryStepDoesAndReportsTheSame(t *testing.T) {
	for name, runbook := range map[string]entry{"Teardown": Teardown, "RemoveNode": RemoveNode} {
		t.Run(name, func(t *testing.T) {
			outcome := func(continues bool) (*world, spec.Report) {
				w := newWorld(t, 3)
				w.spec.Hooks = []spec.Hook{{Name: "note", Before: spec.BeforePurge, Run: "true"}}
				w.answers["PurgeHost"] = func(context.Context, asked) (any, error) { return facts.Items{Total: 17}, nil }
				request := spec.Request{Yes: true, Skip: []string{"drain:n1"}}
				if name == "RemoveNode" {
					request.Nodes, w.state.Changes = []string{"n0", "n1"}, w.state.Changes[:2]
				}
				w.outgrown = continues
				report := w.run(runbook, request)
				for i := range report.Steps {
					report.Steps[i].StartedAt, report.Steps[i].EndedAt = time.Time{}, time.Time{}
				}
				report.Tallies = nil
				report.Run.StartedAt, report.Run.Requests[0].Time, report.Run.Approvals[0].Time = time.Time{}, time.Time{}, time.Time{}
				return w, report
			}
			whole, want := outcome(false)
			pieces, got := outcome(true)
			require.Equal(t, spec.StatusDone, want.Status, want.Problems)
			assert.Equal(t, want, got)
			assert.Equal(t, whole.acts(), pieces.acts())
			assert.Len(t, pieces.calls, len(whole.calls))
			assert.Equal(t, len(got.Phases)+1, pieces.histories)
		})
	}
}

func TestABlockedRunStaysBlockedAsItContinues(t *testing.T) {
	w := newWorld(t, 2)
	w.outgrown = true
	w.answers["PurgeHost"] = func(_ context.Context, call asked) (any, error) {
		if call.node == "n1" && call.nth == 1 {
			w.next = func() {
				w.at(time.Hour, spec.StatusBlocked, func(report spec.Report) {
					assert.Equal(t, "n1", report.Problems[0].Node)
					assert.Len(t, w.asked("PurgeHost"), 2, "continuing is no retry")
					w.send(UpdateRetry, spec.Request{}, "")
				})
			}
			return nil, temporal.NewNonRetryableApplicationError("stuck", "", nil)
		}
		return nil, nil
	}
	assert.Equal(t, spec.StatusDone, w.run(Teardown, spec.Request{Yes: true}).Status)
	assert.ElementsMatch(t, []string{"n0", "n1", "n1"}, w.nodes("PurgeHost"))
}

func TestContinuingApprovesNothing(t *testing.T) {
	other := spec.Request{Spec: json.RawMessage(`{"name": "other", "nodes": [{"address": "192.0.2.9"}]}`)}
	waitAgain := func(w *world) {
		w.at(time.Hour, spec.StatusWaiting, func(spec.Report) {
			w.next = func() { w.at(time.Hour, spec.StatusWaiting, func(spec.Report) { w.env.CancelWorkflow() }) }
			w.send(UpdateRetry, other, "not of other")
		})
	}
	t.Run("the first plan", func(t *testing.T) {
		w := newWorld(t, 1)
		w.outgrown = true
		waitAgain(w)
		assert.Equal(t, spec.StatusCancelled, w.run(Teardown, spec.Request{}).Status)
		assert.Equal(t, 2, w.histories)
		assert.Empty(t, w.acts())
	})
	t.Run("a plan that grew", func(t *testing.T) {
		w := newWorld(t, 1)
		w.answers["DestroyResources"] = func(_ context.Context, call asked) (any, error) {
			if call.nth == 1 {
				w.env.RegisterDelayedCallback(func() { w.env.SetContinueAsNewSuggested(true) }, 0)
			}
			return facts.TerraformResult{Unapproved: []facts.Change{deletion("aws_eip.new")}}, nil
		}
		waitAgain(w)
		assert.Equal(t, spec.StatusCancelled, w.run(Teardown, spec.Request{Yes: true}).Status)
		assert.Equal(t, 2, w.histories)
		assert.Equal(t, []string{vm(0)}, w.lastJob())
	})
}

func TestACancellationDuringTheHandOverIsNotLost(t *testing.T) {
	w := newWorld(t, 1)
	w.env.ExecuteWorkflow(func(ctx workflow.Context) error {
		ctx, cancel := workflow.WithCancel(ctx)
		cancel()
		return new(run).continueAsNew(ctx)
	})
	assert.NoError(t, w.env.GetWorkflowError())
}

func TestACallerCannotPassOffACheckpoint(t *testing.T) {
	forged := saved{RunID: "guess", Approved: true, Plan: plan.Plan{Spec: spec.Spec{Name: "staging"}, Steps: []spec.Step{spec.StepPurge}, Nodes: []plan.Node{{Name: "n0"}}}}
	// A cron schedule or a retry policy gives a caller's input to a run that has a predecessor.
	for _, predecessor := range []string{"", "earlier"} {
		w := newWorld(t, 1)
		w.env.SetContinuedExecutionRunID(predecessor)
		w.env.ExecuteWorkflow(Teardown, spec.Request{}, pack(forged))
		assert.Equal(t, spec.CodeBadInput, activities.Problems(w.env.GetWorkflowError())[0].Code)
		assert.Empty(t, w.calls)
	}
}

// largest is at the end of the longest run: the most nodes, resources and hooks, with names and ids like a cloud's.
func largest() *run {
	id := func(kind string, i, length int) string {
		return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, kind, i)))[:length]
	}
	r := &run{status: spec.StatusBlocked, state: executing, results: results{removed: map[string]facts.Items{}, kept: map[string]facts.Items{}}}
	r.plan = plan.Plan{Goal: plan.Apply, Spec: spec.Spec{Name: "large", Terraform: &spec.Terraform{}}, Steps: lists.Map(plan.Steps, func(s plan.Step) spec.Step { return s.Name })}
	for i := range 10 {
		r.plan.Steps = append(r.plan.Steps, spec.Step(fmt.Sprint("hook-", i)))
	}
	var steps []spec.StepReport
	for i := range facts.MaxNodes {
		name, machine := "ip-"+id("name", i, 12)+".eu-west-1.compute.example.com", fmt.Sprintf("module.workers.aws_instance.node[%q]", id("key", i, 12))
		items := func(kind string) facts.Items {
			item := func(j int) spec.Item {
				return spec.Item{Kind: spec.ItemContainer, Name: "k8s_server_storefront-" + id(kind, 2*i+j, 15) + "_shop_" + id(kind+"pod", 2*i+j, 36) + "_0"}
			}
			return facts.Items{Total: 220, Sample: []spec.Item{item(0), item(1)}}
		}
		listed := spec.Node{Name: name, Address: name, Resources: []string{machine}}
		r.plan.Spec.Nodes = append(r.plan.Spec.Nodes, listed)
		r.plan.Nodes = append(r.plan.Nodes, plan.Node{
			Name: name, Access: facts.Access{Address: name}, Listed: listed, Machines: listed.Resources,
			Member: facts.Member{Name: name, Addresses: []string{id("ip", i, 8), name}, UID: id("uid", i, 36), ProviderID: id("vm", i, 17), RancherID: id("m", i, 12), RancherUID: id("r", i, 36)},
			Scan: facts.Finding[facts.Host]{Facts: facts.Host{
				ID: facts.HostID{HostKey: id("key", i, 64), MachineID: id("machine", i, 32)}, CAs: facts.CAs{id("ca", 0, 64)}, Remove: items("found"), Keep: items("other"),
				Data: &facts.HostData{
					All: facts.Data{Items: items("other"), Rest: id("all", i, 16)}, Pruned: facts.Data{Items: items("stopped"), Rest: id("pruned", i, 16)},
					Unpruned: items("other"), Bystanders: items("stopped"),
				},
			}},
		})
		r.results.removed[name], r.results.kept[name] = items("found"), items("other")
		r.plan.Terraform.Machines = append(r.plan.Terraform.Machines, facts.Machine{Address: machine, IDs: []string{id("vm", i, 17)}, Addresses: []string{name}})
		for j := range 5 {
			r.plan.Terraform.Changes = append(r.plan.Terraform.Changes, facts.Change{Address: fmt.Sprint(machine, j), Action: facts.ActionDelete, Identity: id("id", 5*i+j, 32)})
		}
	}
	for i := range 10_000 {
		r.plan.Outside.VolumeUIDs = append(r.plan.Outside.VolumeUIDs, id("volume", i, 32))
	}
	r.request.Spec, _ = json.Marshal(r.plan.Spec)
	for k, step := range r.plan.Steps {
		for i, n := range r.plan.Nodes {
			at := time.Unix(1800000000, int64(k*1000+i)*1_234_567_891)
			steps = append(steps, spec.StepReport{Step: step, Node: n.Name, Outcome: spec.OutcomeDone, StartedAt: at, EndedAt: at.Add(987_654_321)})
		}
	}
	steps[len(steps)-1].Outcome = spec.OutcomeFailed
	steps[1998].Detail = "deleted 2 pods after the deadline"
	r.journal = newJournal(steps, nil)
	for _, n := range r.plan.Nodes {
		r.problems = append(r.problems, spec.Problem{Node: n.Name, Code: spec.CodeSSHLogin, Message: strings.Repeat(n.Name, 5), Fix: strings.Repeat("fix ", 50)})
	}
	r.problems[len(r.problems)-1].Code = spec.CodeHookFailed
	return r
}

func TestTheLargestRunsCheckpointAndReportAreOnePayloadEach(t *testing.T) {
	r := largest()
	packed := pack(r.save("id"))
	assert.Less(t, len(packed), maxPacked)

	report := r.report()
	encoded, err := json.Marshal(report)
	require.NoError(t, err)
	t.Logf("checkpoint %d KiB, report %d KiB", len(packed)>>10, len(encoded)>>10)
	assert.Less(t, len(encoded), facts.MaxPayload)
	assert.Len(t, report.Nodes, facts.MaxNodes)
	assert.Equal(t, len(r.journal.entries), report.StepsTotal)
	assert.Equal(t, spec.Tally{Step: "hook-9", Done: 999, Failed: 1}, timeless(report.Tallies[len(report.Tallies)-1]))
	assert.Equal(t, spec.OutcomeFailed, report.Steps[len(report.Steps)-1].Outcome, "the node in trouble is kept")
	assert.True(t, slices.ContainsFunc(report.Steps, func(s spec.StepReport) bool { return s.Detail != "" }), "so is the one drained by force")
	assert.True(t, slices.ContainsFunc(report.Problems, func(p spec.Problem) bool { return p.Code == spec.CodeHookFailed }), "so is the odd problem")
}

func timeless(t spec.Tally) spec.Tally {
	t.StartedAt, t.EndedAt = time.Time{}, time.Time{}
	return t
}
