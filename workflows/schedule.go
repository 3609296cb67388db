package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/spec"
)

// CatchUp is how late a scheduled run may still begin.
const CatchUp = 15 * time.Minute

// scheduledFor returns the time for which a schedule started this workflow, if one did.
func scheduledFor(ctx workflow.Context) (time.Time, bool) {
	return workflow.GetTypedSearchAttributes(ctx).GetTime(temporal.NewSearchAttributeKeyTime("TemporalScheduledStartTime"))
}

// missed objects to a scheduled run that comes too late. A schedule's own window
// covers only the server's absence: a run that it starts waits for a worker for ever.
func missed(ctx workflow.Context, fix string) []spec.Problem {
	due, scheduled := scheduledFor(ctx)
	if !scheduled || workflow.Now(ctx).Sub(due) <= CatchUp {
		return nil
	}
	return []spec.Problem{{Code: spec.CodeMissed, Fix: fix,
		Message: fmt.Sprintf("this run was due at %s, and no worker took it within %.0f minutes", due.UTC().Format(time.RFC3339), CatchUp.Minutes())}}
}
