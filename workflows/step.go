package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// task takes a step on one node, or on the zero Node for a step that is taken once. It returns a line for the report.
type task func(*run, workflow.Context, plan.Node) (detail string, err error)

// tasks has the code of each row in plan.Steps. Each step_*.go file adds its own.
var tasks = map[spec.Step]task{}

// errSuperseded ends a blocked run whose cluster has been replaced by another of its name.
var errSuperseded = errors.New("a newer cluster has this name")

// runSteps changes nothing before the plan is approved. Then each step ends on all nodes,
// with its effect seen, before the next begins. Called again, it passes over what is done.
func (r *run) runSteps(ctx workflow.Context) error {
	if err := r.planAndApprove(ctx); err != nil {
		return err
	}
	for _, name := range r.plan.Steps {
		if r.format.upgrade(ctx) {
			r.plan = r.plan.RestoreNodes()
		}
		if err := r.runStep(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// runStep takes one step on whatever its scope says.
func (r *run) runStep(ctx workflow.Context, name spec.Step) error {
	step, known := r.plan.Step(name)
	t := tasks[name]
	switch {
	case !known:
		t = func(*run, workflow.Context, plan.Node) (string, error) {
			return "", rejection(spec.Problem{Code: spec.CodeUnexpected, Message: fmt.Sprintf("this worker does not know the step %q", name),
				Fix: "upgrade it to the release that made the plan, then run the same command again"})
		}
	case name.IsHook():
		t = (*run).hook
	}
	switch {
	// A resource's hook that has run may since have left the spec, and only the spec showed that it runs once.
	case step.Scope == plan.Once || r.journal.outcome(name, "") != "":
		return r.repeatUntilDone(ctx, name, func() []plan.Node { return []plan.Node{{}} }, t)
	case step.Scope == plan.EachNode:
		return r.repeatUntilDone(ctx, name, func() []plan.Node { return r.nodesOf(name) }, t)
	}
	for i, n := range inLeavingOrder(r.plan.Nodes) {
		if !n.Member.Etcd {
			continue
		}
		if err := r.repeatUntilDone(ctx, name, func() []plan.Node { return inLeavingOrder(r.plan.Nodes)[i : i+1] }, t); err != nil {
			return err
		}
	}
	return nil
}

// currentRow is the table's row of the step in flight.
func (r *run) currentRow() plan.Step {
	row, _ := r.plan.Step(r.current)
	return row
}

// nodesOf returns the nodes that a step is for. A hook that has run once stays with its node, whatever is skipped later.
func (r *run) nodesOf(step spec.Step) []plan.Node {
	if h, _ := r.plan.Hook(step); h.Once && slices.ContainsFunc(r.plan.Nodes, func(n plan.Node) bool { return r.journal.done(step, n.Name) }) {
		return lists.Filter(r.plan.Nodes, func(n plan.Node) bool { return r.journal.outcome(step, n.Name) != "" })
	}
	return r.plan.NodesOf(step)
}

// repeatUntilDone returns once the task is done or skipped on every node. A failure blocks
// the run until someone retries, skips or cancels; a retry reruns only what
// failed. The nodes are asked for each time, since a retry may amend them.
func (r *run) repeatUntilDone(ctx workflow.Context, step spec.Step, nodes func() []plan.Node, t task) error {
	for {
		if err := r.awaitUnblocked(ctx); err != nil {
			return err
		}
		pending := r.pendingNodes(ctx, step, nodes())
		switch {
		// A cancellation that comes too late to stop the last step does not undo it.
		case len(pending) == 0:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case r.history.tooLong(ctx, history{}):
			return errHistoryTooLong
		}
		cleared, problems := r.mayAttempt(ctx, step)
		if cleared {
			problems = r.attempt(ctx, step, pending, t)
		} else if r.protectedFromTheStart(problems) {
			return r.end(ctx, spec.StatusRefused, problems...)
		}
		if len(problems) > 0 {
			r.setStatus(ctx, spec.StatusBlocked, problems)
		}
	}
}

// mayAttempt reports whether the step may be attempted as the plan now has it. If not, and there
// are no problems, the plan has changed meanwhile and the step must be looked at again.
func (r *run) mayAttempt(ctx workflow.Context, step spec.Step) (cleared bool, problems []spec.Problem) {
	if len(r.plan.EditedHooks()) > 0 && !r.plan.Spec.Protect {
		if err := r.approveEditedHooks(ctx); ctx.Err() == nil {
			problems = activities.Problems(rejection(err))
		}
		return false, problems
	}
	return r.checkUnprotected(ctx, step)
}

// pendingNodes returns the nodes that still need the step, and records why others do not.
func (r *run) pendingNodes(ctx workflow.Context, step spec.Step, nodes []plan.Node) []plan.Node {
	var pending []plan.Node
	for _, n := range nodes {
		if outcome := r.journal.outcome(step, n.Name); outcome == spec.OutcomeDone || outcome == spec.OutcomeSkipped {
			continue
		}
		if reason := r.plan.SkipReason(step, n); reason != "" {
			r.journal.end(ctx, step, n.Name, spec.OutcomeSkipped, reason)
			continue
		}
		pending = append(pending, n)
	}
	if len(pending) == 0 && step == spec.StepRescue {
		return r.rescueAgain()
	}
	return pending
}

// attempt runs the task on each node. It returns no problems when it was
// interrupted, since they arose under a spec or skips that no longer hold.
func (r *run) attempt(ctx workflow.Context, step spec.Step, nodes []plan.Node, t task) []spec.Problem {
	ctx = r.interruptible(ctx, step)
	r.plan.RecordAttempt(step)
	problems := make([][]spec.Problem, len(nodes))
	forEach(ctx, len(nodes), func(ctx workflow.Context, i int) {
		name := nodes[i].Name
		ctx = r.begin(ctx, step, name)
		detail, err := t(r, ctx, nodes[i])
		recorderOf(ctx).failed(ctx, err)
		switch {
		case err == nil:
			r.journal.end(ctx, step, name, spec.OutcomeDone, detail)
		case ctx.Err() != nil:
			r.journal.end(ctx, step, name, spec.OutcomeCancelled, "")
		default:
			r.journal.end(ctx, step, name, spec.OutcomeFailed, "")
			problems[i] = activities.Problems(err)
			for j := range problems[i] {
				problems[i][j].Node = cmp.Or(name, problems[i][j].Node)
			}
		}
		// Describing reads the whole journal, so a large run does it only now and then.
		if len(nodes) <= maxInFlight || i%maxInFlight == 0 {
			r.describe(ctx)
		}
	})
	if ctx.Err() != nil {
		return nil
	}
	return slices.Concat(problems...)
}

// interruptible starts a piece of work that a retry or a skip may cancel.
func (r *run) interruptible(ctx workflow.Context, step spec.Step) workflow.Context {
	ctx, r.interrupt = workflow.WithCancel(ctx)
	r.current = step
	r.history.workSinceContinueAsNew++
	r.setStatus(ctx, spec.StatusRunning, nil)
	return ctx
}

// awaitUnblocked holds a blocked run, with all its state, until someone retries, skips or cancels.
func (r *run) awaitUnblocked(ctx workflow.Context) error {
	unblocked := func() bool { return r.status != spec.StatusBlocked || r.state == superseded }
	// Send the blocked notification before continue-as-new.
	err := workflow.Await(ctx, func() bool { return unblocked() || r.history.tooLong(ctx, history{}) && r.outbox.empty() })
	switch {
	case r.state == superseded:
		return errSuperseded
	case unblocked():
		return nil
	}
	return cmp.Or(err, errHistoryTooLong)
}
