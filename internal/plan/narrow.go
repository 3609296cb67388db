package plan

import (
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Within returns the plan with those of approved's Terraform changes that its own spec has not withdrawn.
func (p Plan) Within(approved Plan) Plan {
	was, is := p.asksFor(approved.Spec.Terraform), p.asksFor(p.Spec.Terraform)
	p.Terraform = approved.Terraform
	p.Terraform.Changes = lists.Filter(p.Terraform.Changes, func(c facts.Change) bool { return is(c) || !was(c) || c.Status == facts.ChangeDestroyed })
	p.Unmatched = p.unmatched()
	return p
}

// Keeping returns the plan with these addresses kept, and no longer among its Terraform changes.
func (p Plan) Keeping(addresses []string) Plan {
	if len(addresses) == 0 {
		return p
	}
	kept := memberOf(addresses)
	p.Terraform.Changes = lists.Filter(p.Terraform.Changes, func(c facts.Change) bool { return !kept(c.Address) })
	p.Terraform.Kept = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Terraform.Kept, addresses))))
	p.Unmatched = p.unmatched()
	return p
}

// asksFor returns a test of whether a terraform section targets a change, directly or through its owner.
func (p Plan) asksFor(t *spec.Terraform) func(facts.Change) bool {
	if t == nil || p.Goal.Runbook().AppliesConfiguration {
		return func(facts.Change) bool { return t != nil }
	}
	scope := address.Scope{All: t.All, Targets: parsed(t.Targets...), Keep: parsed(t.Keep...)}
	if p.Goal.Runbook().NamesNodes {
		scope = address.MachineScope(parsed(Machines(p.Nodes)...), scope.Keep)
	}
	return func(c facts.Change) bool {
		for _, a := range parsed(c.Address, c.Owner) {
			if kept := scope.Keeps(a); kept || scope.Covers(a) {
				return !kept
			}
		}
		return false
	}
}

// parsed leaves out what is not an address, since that covers nothing.
func parsed(texts ...string) []address.Address {
	addresses, _ := address.ParseAll(texts...)
	return addresses
}
