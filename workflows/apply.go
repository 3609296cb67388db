package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/terraform"
	"github.com/sundown/sundown/spec"
)

// Apply is terraform apply behind preflight, with the nodes that the plan takes away retired first.
func Apply(ctx workflow.Context, request spec.Request) (spec.Report, error) {
	return execute(ctx, request, runbook{plan.Apply, surveyApply, applyOrder})
}

// applyOrder has no destroy of its own to do, but keeps that step's place for its hooks.
func applyOrder(s spec.Spec) []spec.Step {
	return append(retirementOrder(s), spec.StepCreate, spec.StepCheck, spec.StepApply)
}

// surveyApply asks the cluster only if a node can be affected: it may not exist yet.
func surveyApply(ctx workflow.Context, f *plan.Facts) {
	f.Terraform = inspect[plan.Terraform](ctx, "Make a plan", act.InspectApply, *f.Spec.Terraform)
	if len(f.Terraform.Problems) > 0 {
		return
	}
	readSource(ctx, f)
	if f.Terraform.Facts.RemovesMachines() {
		inspectCluster(ctx, f)
	}
	f.Choose()
	together(ctx,
		func(ctx workflow.Context) { inspectLeaving(ctx, f) },
		func(ctx workflow.Context) { inspectHosts(ctx, f.Draft(), f.Planned) },
	)
}

// create makes the new machines alone, and learns their addresses.
func (r *run) create(ctx workflow.Context) (string, error) {
	detail, err := r.applyApproved(ctx, "Create the new machines", true)
	if err != nil {
		return "", err
	}
	now, err := call[plan.Terraform](ctx, "Find the new machines' addresses", act.ReadPlannedNodes, *r.plan.Spec.Terraform)
	if err == nil {
		r.plan.Planned = plan.PlannedNodes(r.plan.Spec, now)
	}
	return detail, err
}

func (r *run) checkDocker(ctx workflow.Context, n plan.Node) (string, error) {
	return "", do(ctx, "Check Docker on "+n.Name, act.CheckHost, hostInput(r.plan, n))
}

func (r *run) apply(ctx workflow.Context) (string, error) {
	return r.applyApproved(ctx, "Apply with Terraform", false)
}

func (r *run) applyApproved(ctx workflow.Context, summary string, machinesOnly bool) (string, error) {
	result, err := r.withinApproval(ctx, func(config spec.Terraform, job terraform.Job) (terraform.Result, error) {
		return call[terraform.Result](ctx, summary, act.ApplyChanges, activities.ApplyInput{Terraform: config, Job: job, MachinesOnly: machinesOnly})
	})
	return fmt.Sprintf("%d applied", result.Applied), err
}
