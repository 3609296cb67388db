package terraform

import (
	"context"
	"errors"
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// List returns the machines and clusters that the state records. It makes no plan.
func List(ctx context.Context, cfg spec.Terraform) (plan.Terraform, error) {
	return examine(ctx, cfg, func(*module, *state, *plan.Terraform) error { return nil })
}

// InspectMachines is Inspect for these machines and their own resources, in place of cfg's targets.
func InspectMachines(ctx context.Context, cfg spec.Terraform, machines []string) (plan.Terraform, error) {
	sc, err := machineScope(cfg, machines)
	facts, err := inspectScope(ctx, cfg, sc, err)
	if kept := slices.DeleteFunc(slices.Clone(machines), func(m string) bool { return !address.Covered(cfg.Keep, m) }); len(kept) > 0 {
		facts.Notes = append(facts.Notes, "terraform.keep spares "+few(kept)+", which will stay.")
	}
	return facts, err
}

// machineScope lets keep win however broad it is, since it was written without these targets in view.
func machineScope(cfg spec.Terraform, machines []string) (scope, error) {
	targets, targetsErr := parseAll("targets", machines)
	keep, keepErr := parseAll("keep", cfg.Keep)
	targets = slices.DeleteFunc(targets, func(machine address.Address) bool {
		_, kept := address.Narrowest(keep, machine)
		return kept
	})
	return scope{targets: targets, keep: keep, machines: true}, errors.Join(targetsErr, keepErr)
}
