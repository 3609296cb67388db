package cli

import (
	"context"
	"slices"
	"sync"
	"time"

	workflowpb "go.temporal.io/api/workflow/v1"

	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/internal/secret"
	"github.com/sundown/sundown/internal/webhook"
	"github.com/sundown/sundown/workflows"
)

// ownWebhook is that of the embedded worker, of which one command may start several. Like a lasting
// worker, it keeps Temporal's credentials from its children; with no address they are of no use here.
var ownWebhook = sync.OnceValues(func() (*webhook.Hook, error) {
	if err := secret.WithholdCredentials(); err != nil {
		return nil, err
	}
	return webhook.FromEnvironment()
})

// letNotify gives the notifications of a run that stays open their first attempt,
// since the embedded server stops with this command.
func (s *session) letNotify(ctx context.Context, h handle) {
	if !s.holder() || s.activities.Webhook == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, workflows.LastWord)
	defer cancel()
	untried := func(a *workflowpb.PendingActivityInfo) bool {
		return a.GetActivityType().GetName() == "Notify" && a.GetAttempt() == 1
	}
	for {
		described, err := s.client.DescribeWorkflowExecution(ctx, h.id, "")
		if err != nil || !slices.ContainsFunc(described.GetPendingActivities(), untried) || poll.Sleep(ctx, 25*time.Millisecond) != nil {
			return
		}
	}
}
