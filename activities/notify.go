package activities

import (
	"context"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/report"
)

// Notify posts a message to the worker's webhook.
func (a *Activities) Notify(ctx context.Context, message report.Message) error {
	return withHeartbeatNoResult(ctx, "", func(ctx context.Context, _ *heartbeat) error {
		if a.Webhook == nil {
			return fault.BadInput("this worker has no webhook", "give every worker the same one")
		}
		err := a.Webhook.Post(ctx, message)
		if a.OnNotify != nil {
			a.OnNotify(message, err)
		}
		return err
	})
}
