package workflows

import (
	"fmt"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

func init() {
	tasks[spec.StepServices] = release("Destroy what Terraform put into the cluster's services", facts.OrderFirst)
	tasks[spec.StepRelease] = release("Destroy what Terraform put into the cluster", "")
	tasks[spec.StepStorage] = release("Destroy what Terraform installed for the storage drivers", facts.OrderStorage)
	tasks[spec.StepDestroy] = (*run).destroy
}

// release destroys a part of what lives inside the cluster and what depends on that, while Terraform can still reach it.
func release(summary string, part facts.Order) task {
	return func(r *run, ctx workflow.Context, _ plan.Node) (string, error) {
		return r.destroyApproved(ctx, summary, true, part)
	}
}

// destroy comes last: a machine goes only when every host is verified or skipped.
func (r *run) destroy(ctx workflow.Context, _ plan.Node) (string, error) {
	return r.destroyApproved(ctx, "Destroy with Terraform", false, "")
}

// releasedEarlier reports whether a step that has ended was to destroy the resource.
func (r *run) releasedEarlier(c facts.Change) bool {
	return c.DueBy(facts.OrderFirst) && r.journal.done(spec.StepServices, "") || c.DueBy("") && r.journal.done(spec.StepRelease, "") ||
		c.DueBy(facts.OrderStorage) && r.journal.done(spec.StepStorage, "")
}

func (r *run) destroyApproved(ctx workflow.Context, summary string, inClusterOnly bool, part facts.Order) (string, error) {
	result, err := r.withinApproval(ctx, func(config spec.Terraform, job facts.TerraformJob) (facts.TerraformResult, error) {
		job.InClusterOnly, job.Part, job.ClusterDeleted = inClusterOnly, part, r.plan.Removing
		if r.plan.Goal.Runbook().NamesNodes {
			job.Machines = plan.Machines(r.plan.Nodes)
		}
		result, last, err := callWithProgress[facts.TerraformResult](ctx, summary, act.DestroyResources, activities.DestroyInput{Terraform: config, Job: job})
		if err != nil {
			result.Statuses = last.Statuses
		}
		r.noteStatuses(job, result.Statuses, err)
		return result, err
	})
	ours := lists.Filter(r.plan.Terraform.Changes, func(c facts.Change) bool { return c.Status == facts.ChangeDestroyed && !r.releasedEarlier(c) })
	// A result from v0.1.0 has only its count.
	return fmt.Sprintf("%d destroyed", max(len(ours), result.Destroyed)), err
}

// noteStatuses keeps what all the attempts of one call did, for the report and for the next call.
func (r *run) noteStatuses(job facts.TerraformJob, statuses facts.Statuses, err error) {
	changes := slices.Clone(job.Approved[:len(statuses)])
	for i, status := range statuses {
		changes[i].Status = status
	}
	r.plan.Terraform = r.plan.Terraform.WithStatusesOf(changes)
	// What is left after the last attempt does not count as destroyed, since a retry may give the provider another account.
	if failedWith(err, spec.CodeTerraformFailed) {
		r.plan.Terraform = r.plan.Terraform.WithStatus(facts.ChangeFound, facts.ChangeQueued, facts.ChangeDestroying)
	}
}
