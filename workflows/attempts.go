package workflows

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// A recorder writes the attempts at one step on one node into the journal. It travels
// in the task's context, since Temporal's own retries happen inside each call.
type recorder struct {
	run *run
	journalKey
	// command is that of a hook as the task began. A resume may replace it before the task has ended.
	command spec.Command
}

type recorderKey struct{}

// begin records that a step begins on a node, and returns the context in which to take it.
func (r *run) begin(ctx workflow.Context, step spec.Step, node string) workflow.Context {
	if r.journal.approvedPlan == nil {
		r.journal.approvedPlan = new(r.plan)
	}
	r.journal.begin(ctx, step, node)
	h, _ := r.plan.Hook(step)
	return workflow.WithValue(ctx, recorderKey{}, &recorder{r, journalKey{step, node}, h.Run})
}

// recorderOf is nil outside a step.
func recorderOf(ctx workflow.Context) *recorder {
	rec, _ := ctx.Value(recorderKey{}).(*recorder)
	return rec
}

// failed records the error with which an attempt ended, unless it was only cancelled.
func (rec *recorder) failed(ctx workflow.Context, err error) {
	if err != nil && !temporal.IsCanceledError(err) {
		addFailures(rec.entry(ctx), activities.Failed(err, workflow.Now(ctx)), rec.command, len(rec.run.plan.Nodes))
	}
}

func (rec *recorder) entry(ctx workflow.Context) *spec.StepReport {
	return rec.run.journal.entry(ctx, rec.step, rec.node)
}

// execute runs an activity, records the attempts before its last, and returns how far it had come if it failed.
func (rec *recorder) execute(ctx workflow.Context, activity, input any) (workflow.Future, activities.Progress) {
	future, last := rec.await(ctx, activity, input)
	var result json.RawMessage
	if err := future.Get(ctx, &result); err == nil {
		last = activities.Pending{Progress: activities.Progress{Failures: activities.FailuresBefore(result)}}
	} else if progress, ok := activities.ProgressOf(err); ok {
		last = activities.Pending{Progress: progress}
	}
	addRetries(rec.entry(ctx), last, rec.command, len(rec.run.plan.Nodes))
	return future, last.Progress
}

// await starts an activity, and passes a cancellation on only after it has read the activity's progress.
func (rec *recorder) await(ctx workflow.Context, activity, input any) (_ workflow.Future, last activities.Pending) {
	if !rec.run.format.upgrade(ctx) {
		return workflow.ExecuteActivity(ctx, activity, input), last
	}
	rec.run.journal.calls++
	options := workflow.GetActivityOptions(ctx)
	options.ActivityID = fmt.Sprintf("%d/%s/%s", rec.run.journal.calls, rec.step, rec.node)
	held, cancel := workflow.NewDisconnectedContext(workflow.WithActivityOptions(ctx, options))
	future := workflow.ExecuteActivity(held, activity, input)
	workflow.NewSelector(ctx).AddFuture(future, func(workflow.Future) {}).AddReceive(ctx.Done(), func(workflow.ReceiveChannel, bool) {}).Select(ctx)
	if !future.IsReady() {
		// Stopping matters more than the count.
		last, _ = callLocal[activities.Pending](held, "Read the progress of the step", act.ReadPending, activities.PendingInput{ID: options.ActivityID})
		cancel()
	}
	return future, last
}

// addRetries counts the attempts that Temporal made by itself. The first was counted as the step began.
func addRetries(e *spec.StepReport, p activities.Pending, command spec.Command, nodes int) {
	if p.Failures.Total == 0 {
		return
	}
	if e.Attempts += p.Failures.Total; p.Idle {
		e.Attempts--
	}
	addFailures(e, p.Failures, command, nodes)
}

// addFailures keeps fewer of each step the more nodes there are.
func addFailures(e *spec.StepReport, more facts.Failures, command spec.Command, nodes int) {
	const failuresInReport, fewest = 1000, 2
	more.Sample = lists.Map(more.Sample, func(f spec.Failure) spec.Failure {
		f.Command = command
		return f
	})
	most := min(max(failuresInReport/max(nodes, 1), fewest), facts.MaxFailures)
	all := facts.Failures{Total: e.FailuresTotal, Sample: e.Failures}.Plus(more, most)
	e.Failures, e.FailuresTotal = all.Sample, all.Total
}

// WithPending adds to an open run's report what its unfinished activities have told only the server.
// They must have been described after the report was made, or one that ended in between would count twice.
func WithPending(report spec.Report, pending []*workflowpb.PendingActivityInfo) spec.Report {
	for _, info := range pending {
		_, id, _ := strings.Cut(info.GetActivityId(), "/")
		step, node, _ := strings.Cut(id, "/")
		p := activities.PendingOf(info)
		if i := slices.IndexFunc(report.Steps, func(s spec.StepReport) bool { return string(s.Step) == step && s.Node == node }); i >= 0 {
			hook := lists.Find(report.Hooks, func(h spec.Hook) bool { return h.Name == step })
			addRetries(&report.Steps[i], p, hook.Run, len(report.Nodes))
		}
		if i := slices.IndexFunc(report.Nodes, func(n spec.NodeReport) bool { return n.Name == p.Node }); i >= 0 {
			n := &report.Nodes[i]
			removed := facts.Items{Total: n.RemovedTotal, Sample: n.Removed, Kinds: n.RemovedKinds}.Plus(p.Removed, itemsPerNode(len(report.Nodes)))
			n.Removed, n.RemovedTotal, n.RemovedKinds = append([]spec.Item{}, removed.Sample...), removed.Total, removed.Kinds
			if p.Unsure != nil {
				n.Unconfirmed = p.Unsure.Unconfirmed()
			}
		}
	}
	return report
}
