package workflows

import (
	"fmt"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

func init() {
	tasks[spec.StepCreate] = (*run).create
	tasks[spec.StepCheck] = (*run).checkDocker
	tasks[spec.StepApply] = (*run).apply
}

// create makes the new machines alone.
func (r *run) create(ctx workflow.Context, _ plan.Node) (string, error) {
	return applied(r.withinApproval(ctx, func(config spec.Terraform, job facts.TerraformJob) (facts.TerraformResult, error) {
		return r.createMachines(ctx, config, job)
	}))
}

func (r *run) createMachines(ctx workflow.Context, config spec.Terraform, job facts.TerraformJob) (facts.TerraformResult, error) {
	return r.applyChanges(ctx, "Create the new machines", activities.ApplyInput{Terraform: config, Job: job, MachinesOnly: true})
}

func (r *run) applyChanges(ctx workflow.Context, summary string, in activities.ApplyInput) (facts.TerraformResult, error) {
	in.Repeated = r.results.applyInterrupted
	result, err := call[facts.TerraformResult](ctx, summary, act.ApplyChanges, in)
	r.results.applyInterrupted = err != nil && ctx.Err() != nil
	switch {
	case in.MachinesOnly:
	case err == nil && !result.Stopped():
		r.plan.Terraform = r.plan.Terraform.WithStatus(facts.ChangeDestroyed, "", facts.ChangeDestroying)
	case r.results.applyInterrupted || failedWith(err, spec.CodeTerraformPartial):
		r.plan.Terraform = r.plan.Terraform.WithStatus(facts.ChangeDestroying, "")
	}
	return result, err
}

// checkDocker reads the planned nodes at each attempt, since a login may be corrected in the configuration.
func (r *run) checkDocker(ctx workflow.Context, _ plan.Node) (string, error) {
	now, err := call[facts.Terraform](ctx, "Find the planned nodes", act.ReadPlannedNodes, *r.plan.Spec.Terraform)
	if err != nil {
		return "", err
	}
	nodes := r.plan.ToCheck(now)
	r.plan.Planned = nodes
	found := make([][]spec.Problem, len(nodes))
	forEach(ctx, len(nodes), func(ctx workflow.Context, i int) {
		n := nodes[i]
		for _, problem := range activities.Problems(do(ctx, "Check Docker on "+n.Name, act.AwaitHostReady, hostInput(n))) {
			problem.Node = n.Name
			found[i] = append(found[i], problem)
		}
	})
	if problems := slices.Concat(found...); len(problems) > 0 {
		return "", failure(problems)
	}
	return fmt.Sprintf("%d checked", len(nodes)), ctx.Err()
}

// apply repeats the create and check steps for a plan that has grown, since it may have new machines and nodes.
func (r *run) apply(ctx workflow.Context, _ plan.Node) (string, error) {
	return applied(r.withinApproval(ctx, func(config spec.Terraform, job facts.TerraformJob) (facts.TerraformResult, error) {
		if r.plan.Grown {
			if result, err := r.createMachines(ctx, config, job); err != nil || result.Stopped() {
				return result, err
			}
			if _, err := r.checkDocker(ctx, plan.Node{}); err != nil {
				return facts.TerraformResult{}, err
			}
		}
		return r.applyChanges(ctx, "Apply with Terraform", activities.ApplyInput{Terraform: config, Job: job})
	}))
}

func applied(result facts.TerraformResult, err error) (string, error) {
	return fmt.Sprintf("%d applied", result.Applied), err
}
