package activities

import (
	"context"

	"github.com/sundown/sundown/internal/webhook"
)

// Notify posts a message to the worker's webhook.
func (a *Activities) Notify(ctx context.Context, message webhook.Message) error {
	_, err := work(ctx, "", func(ctx context.Context, _ *pulse) (none struct{}, _ error) {
		if a.Webhook == nil {
			return none, badInput("this worker has no webhook", "give every worker the same one")
		}
		return none, a.Webhook.Post(ctx, message)
	})
	return err
}
