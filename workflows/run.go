package workflows

import (
	"errors"
	"strings"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// run is one workflow run. What must outlast a continue-as-new is also in saved.
type run struct {
	// inspect gathers what preflight needs to know. Each kind of run has its own.
	inspect func(workflow.Context, *plan.Findings)
	request spec.Request
	state   state
	// begunWith is the digest of the plan whose steps the run began to take.
	begunWith string
	// specDir is the folder of the spec as it was last read.
	specDir string

	// plan holds only the goal, the spec and the skips until preflight has decided.
	plan plan.Plan
	// granted is an approved plan whose preflight must be repeated before the first change.
	granted *plan.Plan

	// status and problems are what the report says.
	status   spec.Status
	problems []spec.Problem
	journal  journal
	results  results
	record   record
	// signers is zero unless a plan needs signatures.
	signers signers

	// current is the step in flight. interrupt stops it, so that it starts again after a retry or a skip.
	current   spec.Step
	interrupt workflow.CancelFunc

	updates updates
	history history
	// described is the position that was last logged.
	described position
	outbox    outbox
	format    format
}

// state is how far a run has come. It only moves forward.
type state int

const (
	// planning covers preflight and the wait for approval. Nothing has been changed.
	planning state = iota
	// delegating is a run that does not have its cluster's workflow id, and only waits for a child that has.
	delegating
	// executing takes the steps of an approved plan.
	executing
	// superseded is an approved run whose cluster has been replaced by a newer one of the same name.
	superseded
)

func (r *run) approved() bool { return r.state >= executing }

// results are what steps leave for their next attempt and for the report.
type results struct {
	// removed and kept are what the purge and the verification found, by node.
	removed, kept map[string]facts.Items
	// unsure is what an interrupted purge may have removed besides.
	unsure map[string]facts.Unsure
	// rescued is what was copied off each host.
	rescued map[string]facts.Rescued
	// applyInterrupted is set when an update stopped an apply, which must not then start over unseen.
	applyInterrupted bool
}

// errEnded stops a run that has nothing more to do, and has set its own status.
var errEnded = errors.New("the run has ended")

// execute runs a runbook. However that ends, the workflow completes with a
// report; only bad input fails it.
func execute(ctx workflow.Context, request spec.Request, from Checkpoint, goal plan.Goal, inspect func(workflow.Context, *plan.Findings)) (spec.Report, error) {
	r := &run{
		inspect: inspect, request: request, plan: plan.Plan{Goal: goal}, state: planning, status: spec.StatusRunning, interrupt: func() {},
		journal: newJournal(nil, nil), updates: updates{lock: workflow.NewMutex(ctx)},
		record:  newRecord(ctx),
		results: results{removed: map[string]facts.Items{}, kept: map[string]facts.Items{}, unsure: map[string]facts.Unsure{}, rescued: map[string]facts.Rescued{}},
	}
	if err := r.setup(ctx, from); err != nil {
		r.notifyBadInput(ctx, err)
		return spec.Report{}, err
	}
	if !r.request.DryRun && workflow.GetInfo(ctx).WorkflowExecution.ID != ID(r.plan.Spec.Name) {
		r.state = delegating
		return r.delegate(ctx)
	}
	for {
		if err := r.runSteps(ctx); !errors.Is(err, errHistoryTooLong) {
			return r.finish(ctx, err)
		}
		if next := r.continueAsNew(ctx); next != nil {
			return spec.Report{}, next
		}
	}
}

// finish gives the run its last status, given why its runbook stopped.
func (r *run) finish(ctx workflow.Context, err error) (spec.Report, error) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	r.format.upgrade(ctx)
	switch {
	case err == nil:
		r.setStatus(ctx, spec.StatusDone, nil)
	case !errors.Is(err, errEnded):
		r.endCancelled(ctx)
	}
	err = awaitUpdates(ctx)
	return r.report(), err
}

// setup registers the handlers before it reads the spec, since a command that is killed meanwhile resumes with an update.
func (r *run) setup(ctx workflow.Context, from Checkpoint) error {
	r.updates.lock.TryLock(ctx) // nothing else runs yet
	err := errors.Join(
		workflow.SetQueryHandler(ctx, QueryStatus, func() (spec.Report, error) { return r.report(), nil }),
		workflow.SetQueryHandler(ctx, QueryPlan, func() (spec.Report, error) { return r.planReport(), nil }),
		workflow.SetQueryHandler(ctx, activities.QueryRemoval, r.removal),
	)
	if err == nil && len(from) > 0 {
		err = r.continueFrom(ctx, from)
	}
	if err == nil {
		err = r.handleUpdates(ctx)
	}
	if err == nil && len(from) == 0 {
		err = r.readRequest(ctx)
	}
	if err == nil {
		r.updates.lock.Unlock()
	}
	return err
}

func (r *run) readRequest(ctx workflow.Context) (err error) {
	// A schedule that takes whichever cluster has the name must expect there to be none.
	if _, scheduled := scheduledFor(ctx); scheduled {
		r.request.MissingOK = r.request.MissingOK || r.request.Expect == ""
		r.request.By = strings.TrimSuffix("a schedule of "+r.request.By, " of ")
	}
	r.record.addRequest(ctx, r.request)
	resolved, err := r.readSpec(ctx, r.request)
	if err != nil {
		return err
	}
	r.plan.Spec = resolved.Spec
	r.adopt(resolved)
	if err := plan.CheckRequest(r.plan.Goal, r.plan.Spec, r.request); err != nil {
		return rejection(err)
	}
	r.plan.Skips, err = plan.ParseSkips(r.plan.Goal, r.plan.Spec, r.request.Skip, r.request.Dead)
	return rejection(err)
}

// readSpec reads the request's spec. A cancellation waits for it: without a name there is no report.
func (r *run) readSpec(ctx workflow.Context, request spec.Request) (activities.Resolved, error) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	resolved, err := callLocal[activities.Resolved](ctx, "Read the spec", act.ResolveSpec, spec.Request{Spec: request.Spec, Cluster: request.Cluster, File: request.File, Template: request.Template})
	if err != nil {
		return resolved, rejection(activities.Problems(err)[0])
	}
	r.outbox.muted = !resolved.Notifies
	return resolved, nil
}

// adopt takes over what came with a spec that the run has accepted.
func (r *run) adopt(resolved activities.Resolved) {
	r.specDir = resolved.Dir
	r.record.addVersion(resolved.Version)
	if rule := resolved.Spec.Approval; rule != nil {
		r.signers.tighten(rule.Needed(), resolved.Signers)
	}
}

// setStatus changes the run's status.
func (r *run) setStatus(ctx workflow.Context, status spec.Status, problems []spec.Problem) {
	changed := status != r.status && status != spec.StatusRunning
	r.status, r.problems = status, problems
	r.describe(ctx)
	if changed {
		r.notify(ctx, r.report())
	}
}

// end enters a final status, and returns the error that stops the runbook.
func (r *run) end(ctx workflow.Context, status spec.Status, problems ...spec.Problem) error {
	r.setStatus(ctx, status, problems)
	return errEnded
}
