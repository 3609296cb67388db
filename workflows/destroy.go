package workflows

import (
	"cmp"
	"fmt"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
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
	result, err := r.withinApproval(ctx, func(config spec.Terraform, job facts.TerraformJob) (facts.TerraformResult, error) {
		job.InClusterOnly, job.ClusterDeleted = inClusterOnly, r.plan.Removing
		if r.book.goal == plan.RemoveNode {
			job.Machines = plan.Machines(r.plan.Nodes)
		}
		result, last, err := callWithProgress[facts.TerraformResult](ctx, summary, act.DestroyResources, activities.DestroyInput{Terraform: config, Job: job})
		if err != nil {
			result.Statuses = last.Statuses
		}
		r.noteStatuses(job, result.Statuses, err)
		return result, err
	})
	released := r.journal.outcome(spec.StepRelease, "") == spec.OutcomeDone
	ours := lists.Filter(r.plan.Terraform.Changes, func(c facts.Change) bool { return c.Status == facts.ChangeDestroyed && (!c.InCluster || !released) })
	// A result from v0.1.0 has only its count.
	return fmt.Sprintf("%d destroyed", max(len(ours), result.Destroyed)), err
}

// noteStatuses keeps what all the attempts of one call did, for the report and for the next call.
func (r *run) noteStatuses(job facts.TerraformJob, statuses facts.Statuses, err error) {
	changes := slices.Clone(job.Approved[:len(statuses)])
	for i, status := range statuses {
		changes[i].Status = status
	}
	r.plan.Terraform = r.plan.Terraform.Marking(changes)
	// What outlasted every attempt was not destroyed. Whoever mends that may well give the provider another account.
	if failedWith(err, spec.CodeTerraformFailed) {
		r.plan.Terraform = r.plan.Terraform.Turning(facts.ChangeFound, facts.ChangeDestroying)
	}
}

// withinApproval has Terraform plan afresh. If that plan holds more than was
// approved, nothing is applied until a person has approved the difference.
func (r *run) withinApproval(ctx workflow.Context, apply func(spec.Terraform, facts.TerraformJob) (facts.TerraformResult, error)) (facts.TerraformResult, error) {
	// v0.1.0 took no fingerprints, and this is the last moment at which the state is whole.
	if r.plan.Format == 0 && r.plan.Terraform.Secrets.Salt == "" && r.format.upgrade(ctx) {
		r.plan.Terraform.Secrets = inspect[facts.Terraform](ctx, "Read the state", act.ListMachines, *r.plan.Spec.Terraform).Facts.Secrets
	}
	for ctx.Err() == nil {
		state := r.plan.Terraform
		result, err := apply(*r.plan.Spec.Terraform, facts.TerraformJob{
			Lineage: state.Lineage, Serial: state.Serial, Workspace: state.Workspace, Approved: state.Changes, NotFound: state.NotFound,
			Configuration: state.Configuration, Secrets: state.Secrets,
		})
		r.plan = r.plan.Sparing(result.Spared)
		r.plan.Terraform.Serial = max(state.Serial, result.Serial)
		switch {
		case err != nil || !result.Stopped():
			return result, err
		case len(result.NotFound) > 0:
			err = r.acceptNotFound(ctx, result)
		default:
			err = rejection(r.extend(ctx, result))
		}
		if err != nil {
			return result, err
		}
	}
	return facts.TerraformResult{}, ctx.Err()
}

// extend adds what was found to the plan if a person approves it. New orders end the wait too, and add nothing.
func (r *run) extend(ctx workflow.Context, found facts.TerraformResult) (err error) {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	granted := r.plan
	if r.plan, err = r.plan.Adding(found.Unapproved); err != nil {
		return err
	}
	r.plan.Terraform.Configuration = cmp.Or(found.Reconfigured, granted.Terraform.Configuration)
	if approved, err := r.awaitApproval(ctx, r.plan.Beyond(granted)); !approved {
		r.plan = r.plan.Within(granted)
		return err
	}
	return r.amendAfterWait(ctx)
}
