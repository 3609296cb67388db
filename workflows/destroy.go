package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/terraform"
	"github.com/sundown/sundown/spec"
)

// release destroys what lives inside the cluster, while Terraform can still reach it.
func (r *run) release(ctx workflow.Context) (string, error) {
	return r.destroyApproved(ctx, "Destroy what Terraform put into the cluster", true)
}

// destroy comes last: a machine goes only when every host is verified or excused.
func (r *run) destroy(ctx workflow.Context) (string, error) {
	return r.destroyApproved(ctx, "Destroy with Terraform", false)
}

func (r *run) destroyApproved(ctx workflow.Context, summary string, inClusterOnly bool) (string, error) {
	result, err := r.withinApproval(ctx, func(config spec.Terraform, job terraform.Job) (terraform.Result, error) {
		job.InClusterOnly = inClusterOnly
		if r.book.goal == plan.RemoveNode {
			job.Machines = plan.Machines(r.plan.Nodes)
		}
		return call[terraform.Result](ctx, summary, act.DestroyResources, activities.DestroyInput{Terraform: config, Job: job})
	})
	return fmt.Sprintf("%d destroyed", result.Destroyed), err
}

// withinApproval has Terraform plan afresh. If that plan holds more than was
// approved, nothing is applied until a person has approved the difference.
func (r *run) withinApproval(ctx workflow.Context, apply func(spec.Terraform, terraform.Job) (terraform.Result, error)) (terraform.Result, error) {
	for ctx.Err() == nil {
		state := r.plan.Terraform
		result, err := apply(*r.plan.Spec.Terraform, terraform.Job{Lineage: state.Lineage, Serial: state.Serial, Workspace: state.Workspace, Approved: state.Changes})
		r.plan = r.plan.Sparing(result.Spared)
		r.plan.Terraform.Serial = max(state.Serial, result.Serial)
		if err != nil || len(result.Unapproved) == 0 {
			return result, err
		}
		if err := r.extend(ctx, result.Unapproved); err != nil {
			return result, rejection(err)
		}
	}
	return terraform.Result{}, ctx.Err()
}

// extend adds the changes to the plan if a person approves them. New orders end the wait too, and add nothing.
func (r *run) extend(ctx workflow.Context, changes []plan.Change) (err error) {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	granted := r.plan
	if r.plan, err = r.plan.Adding(changes); err != nil {
		return err
	}
	if approved, err := r.awaitApproval(ctx, r.plan.Beyond(granted)); !approved {
		r.plan = r.plan.Within(granted)
		return err
	}
	return r.amendAfterWait(ctx)
}
