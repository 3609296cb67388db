package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// preflightTimeout is how long a sweep waits to hear whether a teardown was refused.
const preflightTimeout = 10 * time.Minute

// Sweep makes one pass over the clusters that have an expiry. The teardowns
// that it starts are runs of their own, and outlive it.
func Sweep(ctx workflow.Context, request spec.SweepRequest) (spec.SweepReport, error) {
	// A failure, unlike a report, leaves the next pass the record of who has been warned.
	if late := checkNotMissed(ctx, "wait for the next pass, or run `sundown sweep --execute`"); late != nil {
		return spec.SweepReport{}, failSweep(ctx, request, late[0])
	}
	selection, err := call[activities.Selection](ctx, "Find the expired clusters", act.SelectExpired,
		activities.SelectInput{Warn: spec.Duration(request.Warn.Or(spec.DefaultSweepWarn))})
	report := selection.Report
	if ctx.Err() != nil {
		return report, ctx.Err()
	} else if err != nil {
		return report, failSweep(ctx, request, activities.Problems(err)[0])
	}
	report.Executed = request.Execute
	most := cmp.Or(request.Max, spec.DefaultSweepMax)
	expired := withVerdict(report, spec.VerdictExpired)
	left := expired[min(most, len(expired)):]
	if request.Execute {
		last, troubled := lastPass(ctx), withVerdict(report, spec.VerdictExpiring, spec.VerdictError)
		inParallel(ctx,
			func(ctx workflow.Context) { left = startTeardowns(ctx, most, expired, last) },
			func(ctx workflow.Context) { warn(ctx, outbox{muted: !selection.Notifies}, troubled, last) },
		)
	}
	for _, c := range left {
		c.Verdict, c.Reason = spec.VerdictDeferred, fmt.Sprintf("one pass takes at most %d", most)
	}
	return report, ctx.Err()
}

func withVerdict(report spec.SweepReport, verdicts ...spec.Verdict) []*spec.SweptCluster {
	var clusters []*spec.SweptCluster
	for i, c := range report.Clusters {
		if slices.Contains(verdicts, c.Verdict) {
			clusters = append(clusters, &report.Clusters[i])
		}
	}
	return clusters
}

// startTeardowns begins at most so many teardowns, and returns the clusters that it
// did not come to. One that is refused, or has a run already, passes its place on.
func startTeardowns(ctx workflow.Context, most int, queue []*spec.SweptCluster, last pass) []*spec.SweptCluster {
	settled := map[string]bool{}
	workflow.Go(ctx, func(ctx workflow.Context) {
		signals := workflow.GetSignalChannel(ctx, signalSettled)
		for name := ""; signals.Receive(ctx, &name); {
			settled[name] = true
		}
	})
	forEach(ctx, min(most, len(queue)), func(ctx workflow.Context, _ int) {
		for len(queue) > 0 && ctx.Err() == nil {
			c := queue[0]
			queue = queue[1:]
			if startTeardown(ctx, c, last, func() bool { return settled[c.Name] }); c.Verdict == spec.VerdictStarted {
				return
			}
		}
	})
	return queue
}

// startTeardown starts a cluster's teardown, and records how its preflight went.
func startTeardown(ctx workflow.Context, c *spec.SweptCluster, last pass, settled func() bool) {
	// Neither the sweep's end nor its cancellation may stop a teardown half-way.
	detached, _ := workflow.NewDisconnectedContext(ctx)
	detached = workflow.WithChildOptions(detached, workflow.ChildWorkflowOptions{
		WorkflowID:        ID(c.Name),
		ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON,
		StaticSummary:     escapeMarkdown("Tear down " + c.Name + ", which has expired"),
		Memo:              map[string]any{memoRefused: last.of(*c, spec.VerdictRefused).Reason},
	})
	child := workflow.ExecuteChildWorkflow(detached, string(plan.Teardown),
		spec.Request{Cluster: c.Name, Template: c.Template, Expect: c.UID, Expired: true, Yes: true, By: "a sweep"})
	err := child.GetChildWorkflowExecution().Get(detached, nil)
	if _, taken := errors.AsType[*temporal.ChildWorkflowExecutionAlreadyStartedError](err); taken {
		c.Verdict, c.Reason = spec.VerdictBusy, fmt.Sprintf("it already has a run: see `sundown status %s`", c.Name)
		return
	}
	c.Verdict = spec.VerdictStarted
	if err == nil {
		_, _ = workflow.AwaitWithTimeout(ctx, preflightTimeout, func() bool { return settled() || child.IsReady() })
		if settled() || !child.IsReady() {
			return
		}
	}
	var report spec.Report
	if err := child.Get(detached, &report); err != nil {
		report = Refusal(c.Name, activities.Problems(err)[0])
	}
	// A run that got past preflight has used its place, whether or not its signal came.
	if len(report.Tallies) > 1 {
		return
	}
	c.Verdict, c.Reason = spec.VerdictRefused, "its run ended as "+string(report.Status)+" before it changed anything"
	if len(report.Problems) > 0 {
		p := report.Problems[0]
		c.Reason, c.Fix = reasonOf(p), p.Fix
	}
}
