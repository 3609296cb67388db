package activities

import (
	"context"
	"errors"

	"go.temporal.io/sdk/temporal"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/report"
	"github.com/sundown/sundown/internal/webhook"
	"github.com/sundown/sundown/spec"
)

// Notify posts a message to the worker's webhook.
func (a *Activities) Notify(ctx context.Context, message report.Message) error {
	var refusal webhook.Refusal
	err := withHeartbeatNoResult(ctx, "", func(ctx context.Context, _ *heartbeat) error {
		if a.Webhook == nil {
			return fault.BadInput("this worker has no webhook", "give every worker the same one")
		}
		err := a.Webhook.Post(ctx, message)
		refusal, _ = errors.AsType[webhook.Refusal](err)
		return err
	})
	if refusal.RetryAfter == 0 {
		return err
	}
	return temporal.NewApplicationErrorWithOptions(refusal.Error(), string(spec.CodeUnexpected), temporal.ApplicationErrorOptions{NextRetryDelay: refusal.RetryAfter})
}
