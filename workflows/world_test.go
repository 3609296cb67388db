package workflows

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// world runs a workflow on a clock that skips ahead, against a cluster that is only facts.
type world struct {
	t       *testing.T
	env     *testsuite.TestWorkflowEnvironment
	spec    spec.Spec
	members []facts.Member
	state   facts.Terraform
	// answers replace those of a healthy cluster, by the activity's name.
	answers map[string]answer
	updates int
	// replacedBy is the UID of a newer cluster that has taken the name.
	replacedBy string
	// outgrown has the server suggest that the run continue as new, at every turn.
	outgrown  bool
	histories int
	// next prepares the next history.
	next func()

	mu    sync.Mutex
	calls []asked
}

type answer func(context.Context, asked) (any, error)

// asked is one attempt of an activity.
type asked struct {
	name  string
	input json.RawMessage
	// node is the node that the input names, if it names one.
	node string
	// nth counts the attempts for this name and node, from 1.
	nth int
}

func vm(i int) string { return fmt.Sprintf("aws_instance.vm[%d]", i) }

func deletion(address string) facts.Change {
	return facts.Change{Address: address, Action: facts.ActionDelete, Identity: address}
}

// newWorld has the nodes n0, n1 and so on, in Rancher and each on its machine.
func newWorld(t *testing.T, nodes int) *world {
	w := &world{t: t, answers: map[string]answer{}, spec: spec.Spec{
		Name:      "staging",
		Rancher:   &spec.Rancher{URL: "https://rancher.example.com"},
		Terraform: &spec.Terraform{Dir: t.TempDir(), Targets: []string{"aws_instance.vm"}},
	}}
	w.state.Lineage = "lineage"
	for i := range nodes {
		name, addresses := fmt.Sprint("n", i), []string{fmt.Sprint("192.0.2.", i+1)}
		w.members = append(w.members, facts.Member{Name: name, UID: name, Addresses: addresses, Ready: true})
		w.state.Machines = append(w.state.Machines, facts.Machine{Address: vm(i), Addresses: addresses})
		w.state.Changes = append(w.state.Changes, deletion(vm(i)))
	}
	w.newHistory()
	return w
}

func (w *world) newHistory() {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	w.env = suite.NewTestWorkflowEnvironment()
	w.histories++
	// The limits are for a busy machine, and no test waits for them.
	w.env.SetTestTimeout(time.Minute).SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute})
	w.env.SetWorkflowRunTimeout(24 * time.Hour)
	w.env.SetStartWorkflowOptions(client.StartWorkflowOptions{ID: ID(w.spec.Name)})
	w.env.RegisterActivity((&activities.Activities{AllowInline: true}).ResolveSpec)
	w.env.RegisterActivity(new(activities.Activities).VerifySignature)
	w.env.RegisterActivityWithOptions(func(activities.Route) (activities.Identity, error) {
		return activities.Identity{UID: cmp.Or(w.replacedBy, "uid-1")}, nil
	}, activity.RegisterOptions{Name: "IdentifyCluster"})
	w.env.RegisterDynamicActivity(w.activity, activity.DynamicRegisterOptions{})
}

func (w *world) activity(ctx context.Context, args converter.EncodedValues) (any, error) {
	call := asked{name: activity.GetInfo(ctx).ActivityType.Name, nth: 1}
	assert.NoError(w.t, args.Get(&call.input))
	// An input has its node as a name, as a member, or not at all.
	var named struct{ Node string }
	var member struct{ Node facts.Member }
	_, _ = json.Unmarshal(call.input, &named), json.Unmarshal(call.input, &member)
	call.node = named.Node + member.Node.Name

	w.mu.Lock()
	for _, earlier := range w.calls {
		if earlier.name == call.name && earlier.node == call.node {
			call.nth++
		}
	}
	w.calls = append(w.calls, call)
	w.mu.Unlock()
	if answer, ok := w.answers[call.name]; ok {
		return answer(ctx, call)
	}
	return w.healthy(call), nil
}

func (w *world) healthy(call asked) any {
	cas := facts.CAs{"ours"}
	switch call.name {
	case "InspectRancher":
		return finding(facts.Rancher{Cluster: facts.ClusterID{ID: "c-1", UID: "uid-1"}, CAs: cas})
	case "InspectKubernetes":
		return finding(facts.Kubernetes{UID: "kube-1", CAs: cas, Members: w.members})
	case "InspectHost":
		return finding(facts.Host{ID: facts.HostID{HostKey: call.node}, Hostname: call.node, CAs: cas, Remove: facts.Items{Total: 17}})
	case "InspectDestroy", "ListMachines", "InspectMachines", "InspectApply":
		return finding(w.state)
	}
	return nil
}

func finding[T any](found T) facts.Finding[T] { return facts.Finding[T]{Facts: found} }

// command gives a request the spec as it is now.
func (w *world) command(request spec.Request) spec.Request {
	var err error
	request.Spec, err = json.Marshal(w.spec)
	assert.NoError(w.t, err)
	return request
}

type entry = func(workflow.Context, spec.Request, Checkpoint) (spec.Report, error)

// run follows the run through all its histories, as the server would.
func (w *world) run(runbook entry, request spec.Request) (report spec.Report) {
	w.t.Helper()
	request = w.command(request)
	var from Checkpoint
	for {
		w.env.SetContinueAsNewSuggested(w.outgrown)
		w.env.ExecuteWorkflow(runbook, request, from)
		continued, ok := errors.AsType[*workflow.ContinueAsNewError](w.env.GetWorkflowError())
		if !ok {
			require.NoError(w.t, w.env.GetWorkflowResult(&report))
			return report
		}
		require.Less(w.t, w.histories, 50, "it continues for ever")
		request = spec.Request{}
		require.NoError(w.t, converter.GetDefaultDataConverter().FromPayloads(continued.Input, &request, &from))
		w.newHistory()
		w.env.SetContinuedExecutionRunID("default-test-run-id")
		if next := w.next; next != nil {
			w.next = nil
			next()
		}
	}
}

// at acts that long after the start, by when the run must have the status.
func (w *world) at(after time.Duration, status spec.Status, act func(spec.Report)) {
	acted := false
	w.t.Cleanup(func() { assert.True(w.t, acted, "the run ended before it was %s", status) })
	w.env.RegisterDelayedCallback(func() {
		var report spec.Report
		answer, err := w.env.QueryWorkflow(QueryStatus)
		require.NoError(w.t, err)
		require.NoError(w.t, answer.Get(&report))
		require.Equal(w.t, status, report.Status, report.Problems)
		acted = true
		act(report)
	}, after)
}

// during acts while an activity's first attempt for a node is in flight. That attempt never ends by itself.
func (w *world) during(name, node string, act func()) {
	w.answers[name] = func(_ context.Context, call asked) (any, error) {
		if call.node == node && call.nth == 1 {
			w.env.RegisterDelayedCallback(act, 0)
			return nil, activity.ErrResultPending
		}
		return w.healthy(call), nil
	}
}

// send sends an update that must be rejected with that text or, if there is none, succeed.
func (w *world) send(update string, input any, rejection string) {
	var outcome error
	answered := false
	w.t.Cleanup(func() {
		if assert.True(w.t, answered, update); rejection == "" {
			assert.NoError(w.t, outcome)
		} else {
			assert.ErrorContains(w.t, outcome, rejection)
		}
	})
	w.updates++
	w.env.UpdateWorkflow(update, fmt.Sprint(w.updates), &testsuite.TestUpdateCallback{
		OnReject:   func(err error) { outcome, answered = err, true },
		OnComplete: func(_ any, err error) { outcome, answered = err, true },
	}, input)
}

func (w *world) asked(name string) []asked {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(w.calls), func(call asked) bool { return !strings.HasPrefix(call.name, name) })
}

// nodes lists the nodes of an activity's attempts, in order.
func (w *world) nodes(name string) (nodes []string) {
	for _, call := range w.asked(name) {
		nodes = append(nodes, call.node)
	}
	return nodes
}

// acts names the activities beyond preflight and the checks of protect, once for each unbroken series.
func (w *world) acts() string {
	var names []string
	for _, call := range w.asked("") {
		if !strings.HasPrefix(call.name, "Inspect") && !slices.Contains([]string{"ReadSource", "ListMachines", "ReadRemovals", "CheckUnprotected"}, call.name) {
			names = append(names, call.name)
		}
	}
	return strings.Join(slices.Compact(names), " ")
}

// lastJob lists the addresses that Terraform was last allowed to destroy.
func (w *world) lastJob() (addresses []string) {
	calls := w.asked("DestroyResources")
	require.NotEmpty(w.t, calls)
	var in activities.DestroyInput
	require.NoError(w.t, json.Unmarshal(calls[len(calls)-1].input, &in))
	for _, c := range in.Job.Approved {
		addresses = append(addresses, c.Address)
	}
	return addresses
}
