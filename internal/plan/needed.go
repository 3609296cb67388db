package plan

import (
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// checkNeeded covers what Terraform's state cannot tell: which machines are nodes. Of all that a kept
// resource depends on, the nodes' machines go, and no other.
func (p Plan) checkNeeded() []spec.Problem {
	if !p.Includes(spec.StepDestroy) || p.Excuse(spec.StepDestroy, Node{}) != "" {
		return nil
	}
	var problems []spec.Problem
	// A spec with no nodes has nothing to tell them by, so its machines stand for them.
	if others := lists.Filter(p.Unmatched, among(p.Terraform.Needed)); len(others) > 0 && len(p.Nodes) > 0 {
		problems = append(problems, spec.Problem{Code: spec.CodeTerraformOverreach,
			Message: "something that stays depends on these machines, which are no node's: " + few(others),
			Fix:     "add each to terraform.keep to spare it, or name it in terraform.targets, in place of `all`, to destroy it"})
	}
	staying, known := outside(p.Terraform.Needed, p.Destroys()), p.Terraform.MachineAddresses()
	var held []string
	for _, n := range p.Nodes {
		own := func(a string) bool { return address.Covered(n.Listed.Resources, a) }
		if len(n.Listed.Resources) > 0 && !slices.ContainsFunc(known, own) {
			held = append(held, lists.Filter(staying, own)...)
		}
	}
	if len(held) > 0 {
		problems = append(problems, spec.Problem{Code: spec.CodeTerraformTargets,
			Message: "something that stays depends on these resources of nodes, which Sundown does not know as machines: " + few(held),
			Fix:     "name each machine itself, under its node's resources and in terraform.targets; or add it to terraform.keep to spare it"})
	}
	return problems
}
