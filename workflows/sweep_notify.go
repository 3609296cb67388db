package workflows

import (
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/report"
	"github.com/sundown/sundown/spec"
)

// pass is what an earlier sweep made of the clusters. A schedule hands every
// pass the report of the last, so that each notification is sent once.
type pass []spec.SweptCluster

func lastPass(ctx workflow.Context) pass {
	var last spec.SweepReport
	if workflow.HasLastCompletionResult(ctx) {
		_ = workflow.GetLastCompletionResult(ctx, &last) // at worst a message is repeated
	}
	return last.Clusters
}

// of returns the entry of this very cluster and expiry, or zero unless it had that verdict.
func (p pass) of(c spec.SweptCluster, verdict spec.Verdict) spec.SweptCluster {
	for _, was := range p {
		if was.Verdict == verdict && was.Name == c.Name && was.UID == c.UID && time.Time(was.Expires).Equal(time.Time(c.Expires)) {
			return was
		}
	}
	return spec.SweptCluster{}
}

// warn tells of the clusters that will soon expire, or that cannot be judged.
func warn(ctx workflow.Context, out outbox, clusters []*spec.SweptCluster, last pass) {
	sent := make([]*notification, len(clusters))
	for i, c := range clusters {
		if c.Warned = last.of(*c, c.Verdict).Warned; !c.Warned {
			sent[i] = out.post(ctx, report.ForSwept(*c))
		}
	}
	out.flush(ctx, facts.NotifyTimeout)
	// A warning that is still postponed may yet fail, so the next pass repeats it.
	for i, n := range sent {
		if n != nil {
			clusters[i].Warned = n.delivered(ctx)
		}
	}
}

// failSweep returns the error of a pass that could check no cluster, and notifies unless the last one failed in the same way.
func failSweep(ctx workflow.Context, request spec.SweepRequest, problem spec.Problem) error {
	if request.Execute && !slices.Contains(activities.Problems(workflow.GetLastError(ctx)), problem) {
		var out outbox
		out.post(ctx, report.ForFailedSweep(problem))
		out.flush(ctx, facts.NotifyTimeout)
	}
	return rejection(problem)
}

// memoRefused gives a swept run the reason for which the last pass's run was refused.
const memoRefused = "refused"

// repeatsRefusal reports whether a swept run was refused for the same reason as in the last pass.
func repeatsRefusal(ctx workflow.Context, rep spec.Report) bool {
	var before string
	err := converter.GetDefaultDataConverter().FromPayload(workflow.GetInfo(ctx).Memo.GetFields()[memoRefused], &before)
	return err == nil && rep.Status == spec.StatusRefused && len(rep.Problems) > 0 && reasonOf(rep.Problems[0]) == before
}

func reasonOf(p spec.Problem) string { return strings.TrimPrefix(p.Node+": "+p.Message, ": ") }
