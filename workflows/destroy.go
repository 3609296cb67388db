package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/terraform"
	"github.com/sundown/sundown/spec"
)

// release destroys what lives inside the cluster, while Terraform can still reach it.
func (r *run) release(ctx workflow.Context) error {
	return r.onCluster(ctx, spec.StepRelease, func(ctx workflow.Context) (string, error) {
		return r.destroyApproved(ctx, "Destroy what Terraform put into the cluster", true)
	})
}

// destroy comes last: a machine goes only when every host is verified or excused.
func (r *run) destroy(ctx workflow.Context) error {
	return r.onCluster(ctx, spec.StepDestroy, func(ctx workflow.Context) (string, error) {
		return r.destroyApproved(ctx, "Destroy with Terraform", false)
	})
}

// destroyApproved plans afresh. If the targets now hold more than was approved,
// nothing is applied until a person has approved the difference.
func (r *run) destroyApproved(ctx workflow.Context, summary string, inClusterOnly bool) (string, error) {
	for {
		state := r.plan.Terraform
		result, err := call[terraform.Result](ctx, summary, act.DestroyResources, activities.DestroyInput{
			Terraform: *r.plan.Spec.Terraform,
			Job:       terraform.Job{Lineage: state.Lineage, Workspace: state.Workspace, Approved: state.Changes, InClusterOnly: inClusterOnly},
		})
		if err != nil || len(result.Unapproved) == 0 {
			return fmt.Sprintf("%d destroyed", result.Destroyed), err
		}

		granted := r.plan
		r.plan = granted.Adding(result.Unapproved)
		approved, err := r.awaitApproval(ctx, r.plan.Beyond(granted))
		if !approved {
			r.plan.Terraform = state
		}
		if err != nil || ctx.Err() != nil {
			return "", ctx.Err()
		}
	}
}
