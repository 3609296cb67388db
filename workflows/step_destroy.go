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
	tasks[spec.StepServices] = (*run).destroy
	tasks[spec.StepRelease] = (*run).destroy
	tasks[spec.StepStorage] = (*run).destroy
	tasks[spec.StepDestroy] = (*run).destroy
}

// destroy destroys what is approved, or only the part of it that the step's row releases.
func (r *run) destroy(ctx workflow.Context, _ plan.Node) (string, error) {
	row := r.currentRow()
	result, err := r.withinApproval(ctx, func(config spec.Terraform, job facts.TerraformJob) (facts.TerraformResult, error) {
		job.InClusterOnly, job.Part, job.ClusterDeleted = row.Releases, row.Due, r.plan.Removing
		if r.plan.Goal.Runbook().NamesNodes {
			job.Machines = plan.Machines(r.plan.Nodes)
		}
		result, last, err := callWithProgress[facts.TerraformResult](ctx, row.Title, act.DestroyResources, activities.DestroyInput{Terraform: config, Job: job})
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

// releasedEarlier reports whether a step that has ended was to destroy the resource.
func (r *run) releasedEarlier(c facts.Change) bool {
	return slices.ContainsFunc(plan.Steps, func(row plan.Step) bool { return row.Releases && c.DueBy(row.Due) && r.journal.done(row.Name, "") })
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
