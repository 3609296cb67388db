package workflows

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// sources are the ways in which the world's spec can come by its three nodes.
var sources = map[string]func(*world, plan.Goal){
	"Rancher": func(*world, plan.Goal) {},
	"Kubernetes": func(w *world, _ plan.Goal) {
		w.spec.Rancher, w.spec.Kubernetes, w.replacedBy = nil, &spec.Kubernetes{Kubeconfig: "/kubeconfig"}, "kube-1"
	},
	"nodes": func(w *world, _ plan.Goal) {
		w.spec.Nodes = lists.Map(w.members, func(m facts.Member) spec.Node { return spec.Node{Address: m.Addresses[0]} })
	},
	"nodes behind one address": func(w *world, _ plan.Goal) {
		for i, m := range w.members {
			w.spec.Nodes = append(w.spec.Nodes, spec.Node{Address: "198.51.100.1", Name: m.Name, SSH: spec.SSH{Port: 2200 * i}})
		}
	},
	"nodesFrom": func(w *world, _ plan.Goal) { w.nodesFrom(w.members...) },
	"nodesFrom that lacks a node": func(w *world, goal plan.Goal) {
		w.members[1].Owned = goal == plan.Teardown // a teardown may leave out no other
		w.nodesFrom(w.members[0], w.members[2])
	},
}

func (w *world) nodesFrom(members ...facts.Member) {
	w.spec.NodesFrom = "/cluster.yml"
	w.answers["ReadSource"] = func(context.Context, asked) (any, error) {
		return finding(facts.Source{Nodes: lists.Map(members, func(m facts.Member) spec.Node { return spec.Node{Address: m.Addresses[0]} })}), nil
	}
}

// changes returns each different thing that was asked for after preflight.
func (w *world) changes() []string {
	return slices.Sorted(slices.Values(lists.Distinct(lists.Map(w.asked(""), func(call asked) string {
		if !slices.Contains(strings.Fields(w.acts()), call.name) {
			return ""
		}
		return call.name + " " + strings.ReplaceAll(string(call.input), w.spec.Terraform.Dir, "")
	})...)))
}

func TestARunThatIsBlockedAtAnyStepEndsAsAnUndisturbedOne(t *testing.T) {
	for goal, runbook := range map[plan.Goal]entry{plan.Teardown: Teardown, plan.RemoveNode: RemoveNode, plan.Apply: Apply} {
		for name, source := range sources {
			t.Run(string(goal)+" from "+name, func(t *testing.T) {
				request := yes
				if goal == plan.RemoveNode {
					request.Nodes = []string{"n1"}
				}
				start := func() *world {
					w := newWorld(t, 3)
					w.spec.Hooks = []spec.Hook{{Name: "leave", Before: spec.BeforePurge, Run: "never run"}}
					if source(w, goal); goal != plan.Teardown {
						w.state.Changes = w.state.Changes[1:2]
					}
					return w
				}
				undisturbed := start()
				want := undisturbed.run(runbook, request)
				require.Equal(t, spec.StatusDone, want.Status, want.Problems)
				require.Contains(t, undisturbed.acts(), "PurgeHost")

				for activity := range strings.FieldsSeq(undisturbed.acts()) {
					w := start()
					w.answers[activity] = func(_ context.Context, call asked) (any, error) {
						if call.nth == 1 {
							return nil, rejection(spec.Problem{Code: spec.CodeHookFailed, Message: "in the way"})
						}
						return w.healthy(call), nil
					}
					w.at(time.Hour, spec.StatusBlocked, func(spec.Report) { w.send(UpdateRetry, w.command(request), "") })
					assert.Equal(t, spec.StatusDone, w.run(runbook, request).Status, activity)
					assert.Equal(t, undisturbed.changes(), w.changes(), activity)
				}
			})
		}
	}
}

func TestAnotherOrderNeedsAnotherApproval(t *testing.T) {
	for from, to := range map[spec.Order]spec.Order{spec.OrderDrainFirst: spec.OrderDeleteFirst, spec.OrderDeleteFirst: spec.OrderDrainFirst} {
		w := newWorld(t, 1)
		w.spec.Order, w.spec.Kubernetes = from, &spec.Kubernetes{Kubeconfig: "/kubeconfig"}
		var read string
		w.at(time.Second, spec.StatusWaiting, func(report spec.Report) {
			w.spec.Order, read = to, report.Plan
			w.approve(report)
		})
		w.at(time.Hour, spec.StatusWaiting, func(report spec.Report) {
			assert.Regexp(t, "the order of the steps", report.Problems)
			assert.NotEqual(t, read, report.Plan)
			w.cancel(report)
		})
		w.run(Teardown, spec.Request{})
		assert.Empty(t, w.acts())
	}
}

func TestOnlyAnUnpinnedScheduleGoesOnWithoutItsCluster(t *testing.T) {
	for expect, want := range map[string]spec.Status{"": spec.StatusDone, "uid-1": spec.StatusRefused} {
		w := newWorld(t, 0)
		w.spec.Terraform = nil
		w.answers["InspectRancher"] = func(context.Context, asked) (any, error) {
			return finding(facts.Rancher{Missing: facts.Missing{Kind: facts.MissingCluster, Message: "no staging"}}), nil
		}
		due := temporal.NewSearchAttributeKeyTime("TemporalScheduledStartTime").ValueSet(w.env.Now())
		require.NoError(t, w.env.SetTypedSearchAttributesOnStart(temporal.NewSearchAttributes(due)))
		report := w.run(Teardown, spec.Request{Yes: true, Expect: expect})
		assert.Equal(t, want, report.Status)
		assert.Equal(t, expect == "", slices.Contains(report.NotChecked, "no staging"))
	}
}
