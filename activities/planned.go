package activities

import (
	"context"

	"github.com/sundown/sundown/internal/node"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// ReadPlannedNodes plans again once the machines exist, when every node must have its address.
func (a *Activities) ReadPlannedNodes(ctx context.Context, config spec.Terraform) (plan.Terraform, error) {
	return work(ctx, "", func(ctx context.Context, _ *pulse) (plan.Terraform, error) {
		facts, err := planApply(ctx, config)
		if err == nil && len(facts.Unknown) > 0 {
			err = spec.Problem{Code: spec.CodeTerraformPlan,
				Message: "the machines exist, and yet the address of the node " + facts.Unknown[0] + " is not known",
				Fix:     "apply what that address comes from with `terraform apply -target`, then run the same command again"}
		}
		return plan.Terraform{Planned: facts.Planned, Machines: facts.Machines, NewMachines: facts.NewMachines}, err
	})
}

// CheckHost is InspectHost for a machine that may still be starting, so its faults are retried.
func (a *Activities) CheckHost(ctx context.Context, in HostInput) error {
	_, err := work(ctx, in.Node, func(ctx context.Context, _ *pulse) (plan.Host, error) {
		return node.Inspect(ctx, a.SSH, in.Access, spec.ScopeContainers, 0)
	})
	return err
}
