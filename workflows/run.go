package workflows

import (
	"errors"
	"strings"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// run is the state of one workflow run. What must outlast a long history is also in saved.
type run struct {
	book    runbook
	request spec.Request
	// plan holds only the spec and the skips until preflight has decided.
	plan plan.Plan
	// granted is an approved plan whose proof must be renewed before the first change.
	granted  *plan.Plan
	approved bool

	status   spec.Status
	problems []spec.Problem
	journal  journal
	// removed and kept are what the purge and the verification found, by node.
	removed, kept map[string]facts.Items
	// unsure is what a purge that was cut off may have removed besides.
	unsure map[string]facts.Unsure

	// ready is set while the run can take an update.
	ready bool
	// delegating is set in a run that does not have its cluster's id, and only waits for one that has.
	delegating bool
	// nudges counts the retries and skips, each of which ends a wait.
	nudges int
	// stints counts the preflights, attempts and orders in this history.
	stints int
	// interrupt stops the work in flight, so that it starts again under new orders.
	interrupt workflow.CancelFunc
	// current is the step that interrupt would stop.
	current spec.Step
	// described is the stage that was last logged.
	described stage
	// applyCutOff is set when new orders stopped an apply, which must not then start over unseen.
	applyCutOff bool
	// superseded is set when the spec has come to mean a newer cluster.
	superseded bool

	outbox outbox
	format format
}

// errEnded stops a run that has nothing more to do, and has set its own status.
var errEnded = errors.New("the run has ended")

// execute runs a runbook. However that ends, the workflow completes with a
// report; only bad input fails it.
func execute(ctx workflow.Context, request spec.Request, from Checkpoint, book runbook) (spec.Report, error) {
	r := &run{
		book: book, request: request, status: spec.StatusRunning, interrupt: func() {}, journal: newJournal(nil, nil),
		removed: map[string]facts.Items{}, kept: map[string]facts.Items{}, unsure: map[string]facts.Unsure{},
	}
	if err := r.setup(ctx, from); err != nil {
		r.announceBadInput(ctx, err)
		return spec.Report{}, err
	}
	if r.delegating = !r.request.DryRun && workflow.GetInfo(ctx).WorkflowExecution.ID != ID(r.plan.Spec.Name); r.delegating {
		return r.delegate(ctx)
	}
	for {
		if err := r.carryOut(ctx); !errors.Is(err, errOutgrown) {
			return r.conclude(ctx, err)
		}
		if next := r.handOver(ctx); next != nil {
			return spec.Report{}, next
		}
	}
}

// conclude gives the run its last status, given why its runbook stopped.
func (r *run) conclude(ctx workflow.Context, err error) (spec.Report, error) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	r.format.upgrade(ctx)
	switch {
	case err == nil:
		r.enter(ctx, spec.StatusDone, nil)
	case !errors.Is(err, errEnded):
		r.abandon(ctx)
	}
	err = awaitOrders(ctx)
	return r.report(), err
}

// setup listens before it reads the spec: a command that was killed just then comes back with an update.
func (r *run) setup(ctx workflow.Context, from Checkpoint) error {
	err := errors.Join(
		workflow.SetQueryHandler(ctx, QueryStatus, func() (spec.Report, error) { return r.report(), nil }),
		workflow.SetQueryHandler(ctx, QueryPlan, func() (spec.Report, error) { return r.planReport(), nil }),
		workflow.SetQueryHandler(ctx, activities.QueryRemoval, r.removal),
	)
	if err == nil && len(from) > 0 {
		err = r.takeOver(ctx, from)
	}
	if err == nil {
		err = r.listen(ctx)
	}
	if err == nil && len(from) == 0 {
		err = r.readRequest(ctx)
	}
	r.ready = err == nil
	return err
}

func (r *run) readRequest(ctx workflow.Context) (err error) {
	r.plan.Goal = r.book.goal
	// A schedule that takes whichever cluster has the name must expect there to be none.
	if _, scheduled := scheduledFor(ctx); scheduled && r.request.Expect == "" {
		r.request.MissingOK = true
	}
	if r.plan.Spec, err = r.resolve(ctx, r.request); err != nil {
		return err
	}
	if err := plan.CheckRequest(r.book.goal, r.plan.Spec, r.request); err != nil {
		return rejection(err)
	}
	r.plan.Skips, err = plan.ParseSkips(r.book.goal, r.plan.Spec, r.request.Skip, r.request.Dead)
	return rejection(err)
}

// resolve reads the request's spec. A cancellation waits for it: without a name there is no report.
func (r *run) resolve(ctx workflow.Context, request spec.Request) (spec.Spec, error) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	resolved, err := look[activities.Resolved](ctx, "Read the spec", act.ResolveSpec, spec.Request{Spec: request.Spec, Cluster: request.Cluster, File: request.File, Template: request.Template})
	if err != nil {
		return spec.Spec{}, rejection(activities.Problems(err)[0])
	}
	r.outbox.muted = !resolved.Notifies
	return resolved.Spec, nil
}

// rejection is a problem as the caller of a workflow or an update receives it.
func rejection(err error) error {
	problem, ok := errors.AsType[spec.Problem](err)
	if !ok {
		return err
	}
	message := strings.TrimSuffix(problem.Message+"; "+problem.Fix, "; ")
	return temporal.NewNonRetryableApplicationError(message, string(problem.Code), nil, []spec.Problem{problem})
}

// enter changes the run's status.
func (r *run) enter(ctx workflow.Context, status spec.Status, problems []spec.Problem) {
	news := status != r.status && status != spec.StatusRunning
	r.status, r.problems = status, problems
	r.describe(ctx)
	if news {
		r.announce(ctx, r.report())
	}
}

// end enters a final status, and returns the error that stops the runbook.
func (r *run) end(ctx workflow.Context, status spec.Status, problems ...spec.Problem) error {
	r.enter(ctx, status, problems)
	return errEnded
}
