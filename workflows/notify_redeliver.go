package workflows

import (
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/report"
	"github.com/sundown/sundown/spec"
)

// maxPostponement is how long after its first Retry-After a notification may still be sent.
const maxPostponement = time.Hour

// Postponed is a notification that the webhook has asked to be sent later.
type Postponed struct {
	Message report.Message `json:"message"`
	Due     time.Time      `json:"due"`
	// Deadline is the latest time to which it may be postponed.
	Deadline time.Time `json:"deadline"`
}

// postponeIfAsked waits for the webhook's answer. After a Retry-After it starts Redeliver, once.
func (n *notification) postponeIfAsked(ctx workflow.Context) {
	wait := activities.RetryAfter(n.sent.Get(ctx, nil))
	if wait == 0 || n.postponed != nil {
		return
	}
	// The id that the SDK chooses is not the cluster's, so the next run need not wait.
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON,
		StaticSummary:     escapeMarkdown("Notify later: " + n.message.Subject()),
	})
	now := workflow.Now(ctx)
	n.due = now.Add(wait)
	n.postponed = workflow.ExecuteChildWorkflow(ctx, Redeliver, Postponed{Message: n.message, Due: n.due, Deadline: now.Add(maxPostponement)})
}

// Redeliver sends a notification after the waits that the webhook asks for. It outlives
// the run or sweep that started it, and fails if the message is not delivered.
func Redeliver(ctx workflow.Context, p Postponed) error {
	if workflow.GetInfo(ctx).ParentWorkflowExecution == nil {
		return rejection(spec.Problem{Code: spec.CodeBadInput, Message: "only a run or a sweep starts Redeliver",
			Fix: fixWorkflowType})
	}
	err := p.deliver(ctx)
	logUndelivered(ctx, p.Message, err)
	return err
}

func (p Postponed) deliver(ctx workflow.Context) error {
	for round := time.Duration(1); !p.Due.After(p.Deadline); round++ {
		if err := workflow.Sleep(ctx, max(p.Due.Sub(workflow.Now(ctx)), 0)); err != nil {
			return err
		}
		if workflow.Now(ctx).Sub(p.Due) > notifyStaleAfter {
			return errors.New("no worker was running when the webhook's wait ended")
		}
		err := send(ctx, p.Message).Get(ctx, nil)
		wait := activities.RetryAfter(err)
		if wait == 0 {
			return err
		}
		// The least wait grows, or a webhook that always asks for a second would fill the history.
		p.Due = workflow.Now(ctx).Add(max(wait, round*time.Second))
	}
	return fmt.Errorf("the webhook asked to wait for more than %.0f minutes in all", maxPostponement.Minutes())
}
