package workflows

import (
	"cmp"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// withinApproval has Terraform plan afresh. If that plan holds more than was
// approved, nothing is applied until a person has approved the difference.
func (r *run) withinApproval(ctx workflow.Context, apply func(spec.Terraform, facts.TerraformJob) (facts.TerraformResult, error)) (facts.TerraformResult, error) {
	if err := r.catchUpBeforeTerraform(ctx); err != nil {
		return facts.TerraformResult{}, err
	}
	for ctx.Err() == nil {
		state := r.plan.Terraform
		result, err := apply(*r.plan.Spec.Terraform, facts.TerraformJob{
			Lineage: state.Lineage, Serial: state.Serial, Workspace: state.Workspace, Approved: state.Changes, NotFound: state.NotFound,
			Configuration: state.Configuration, Secrets: state.Secrets,
		})
		r.plan = r.plan.Keeping(result.Kept)
		r.plan.Terraform.Serial = max(state.Serial, result.Serial)
		switch {
		case err != nil || !result.Stopped():
			return result, err
		case len(result.NotFound) > 0:
			err = r.acceptNotFound(ctx, result)
		default:
			err = rejection(r.approveMoreChanges(ctx, result))
		}
		if err != nil {
			return result, err
		}
	}
	return facts.TerraformResult{}, ctx.Err()
}

// approveMoreChanges adds what was found to the plan if a person approves it. A retry or a skip ends the wait too, and adds nothing.
func (r *run) approveMoreChanges(ctx workflow.Context, found facts.TerraformResult) (err error) {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	granted := r.plan
	if r.plan, err = r.plan.WithChanges(found.Unapproved); err != nil {
		return err
	}
	r.plan.Terraform.Configuration = cmp.Or(found.Reconfigured, granted.Terraform.Configuration)
	if approved, err := r.awaitApproval(ctx, r.plan.Unapproved(granted)); !approved {
		r.plan = r.plan.Within(granted)
		return err
	}
	return r.amendAfterWait(ctx)
}

// acceptNotFound judges what a provider has stopped finding since preflight, after another look at the hosts.
// If it returns no error, the plan has accounted for each, and Terraform may drop it from the state.
func (r *run) acceptNotFound(ctx workflow.Context, result facts.TerraformResult) error {
	nodes := r.plan.WithMachineAmong(result.NotFound)
	up := map[string]bool{}
	forEach(ctx, len(nodes), func(ctx workflow.Context, i int) {
		if n := nodes[i]; n.Scanned() {
			now := inspect[facts.Host](ctx, "Check whether "+n.Name+" is still up", act.InspectHost, hostInput(n))
			up[n.Name] = now.Facts.ID.HostKey == n.Scan.Facts.ID.HostKey // another machine may have its address by now
		}
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if problems := r.plan.AcceptAbsence(plan.Absence{
		Changes: result.NotFound, Seeing: result.Seeing, MissingOK: r.request.MissingOK,
		Nodes: nodes, Answers: func(n plan.Node) bool { return up[n.Name] },
	}); len(problems) > 0 {
		return failure(problems)
	}
	absent := lists.Map(result.NotFound, func(c facts.Change) facts.Change {
		if c.Status = c.Status.Absent(); c.Status == facts.ChangeNotFound && r.plan.Goal.Runbook().AppliesConfiguration {
			r.plan.Terraform.NotFound = append(slices.Clip(r.plan.Terraform.NotFound), c.Address)
		}
		return c
	})
	r.plan.Terraform = r.plan.Terraform.WithStatusesOf(absent)
	return nil
}

func inspectTerraformInput(s spec.Spec) activities.InspectTerraformInput {
	return activities.InspectTerraformInput{Terraform: *s.Terraform, Names: terraformNames(s.Hooks, plan.Listed(s))}
}

// terraformNames returns the addresses that hooks and nodes give, any of which may be a typo.
func terraformNames(hooks []spec.Hook, nodes []plan.Node) []facts.ResourceName {
	var names []facts.ResourceName
	for _, h := range hooks {
		if h.Resource != "" {
			names = append(names, facts.ResourceName{Address: h.Resource, Hook: h.Name})
		}
	}
	for _, n := range nodes {
		for _, resource := range n.Listed.Resources {
			names = append(names, facts.ResourceName{Address: resource, Node: n.Name})
		}
	}
	return names
}
