package activities

import (
	"context"
	"errors"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/terraform"
	"github.com/sundown/sundown/spec"
)

// InspectTerraform makes a trial destroy plan.
func (a *Activities) InspectTerraform(ctx context.Context, config spec.Terraform) (plan.Finding[plan.Terraform], error) {
	return inspect(ctx, "", func(ctx context.Context) (plan.Terraform, error) {
		return terraform.Inspect(ctx, config)
	})
}

// DestroyInput is a root module and what may be destroyed in it.
type DestroyInput struct {
	Terraform spec.Terraform `json:"terraform"`
	Job       terraform.Job  `json:"job"`
}

// DestroyResources plans, checks and applies in one activity, since a plan file
// on one worker is of no use to the next.
func (a *Activities) DestroyResources(ctx context.Context, in DestroyInput) (terraform.Result, error) {
	return work(ctx, "", func(ctx context.Context, p *pulse) (terraform.Result, error) {
		ctx, cancel := deliberate(ctx)
		defer cancel()
		return terraform.Destroy(ctx, in.Terraform, in.Job, p.waiting)
	})
}

// deliberate returns a context that only a real cancel or the worker's stop ends.
// A lost heartbeat ends ctx too, and is no reason to interrupt an apply.
func deliberate(ctx context.Context) (context.Context, context.CancelFunc) {
	detached, cancel := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() {
		if cause := context.Cause(ctx); !temporal.IsCanceledError(cause) && !errors.Is(cause, errStopping) {
			select {
			case <-activity.GetWorkerStopChannel(ctx):
			case <-detached.Done():
			}
		}
		cancel()
	})
	return detached, cancel
}
