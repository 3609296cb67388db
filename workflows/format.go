package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"
)

// format tells the part of a history that v0.1.0 wrote, in format 1, from the rest.
// A run replays that part as it was, and has today's behaviour from there on.
type format struct {
	// upgraded is false while the run replays what v0.1.0 wrote.
	upgraded bool
	asked    int
}

// upgrade reports whether the run has come past what v0.1.0 wrote. Each call has a
// change id of its own, since one id would hold a run to the old behaviour for good.
func (f *format) upgrade(ctx workflow.Context) bool {
	if !f.upgraded {
		f.asked++
		f.upgraded = workflow.GetVersion(ctx, fmt.Sprint("format-2-from-", f.asked), workflow.DefaultVersion, 1) == 1
	}
	return f.upgraded
}
