package terraform

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/lists"
)

// instances returns resource instances that the configuration declares: at least one under each
// address that has any. Only Terraform can work out a count or a for_each, so those take a plan.
// If that fails, as it may once the cluster is gone, the rest is returned with the error.
func (m *module) instances(ctx context.Context, st *state, asked []address.Address) ([]*object, error) {
	found := m.config.fixed()
	var targets []string
	for _, a := range asked {
		if m.config.declares(a) && !slices.ContainsFunc(found, func(o *object) bool { return a.Covers(o.addr) }) {
			targets = append(targets, m.config.series(a).String())
		}
	}
	if len(targets) == 0 || st.unwritten() {
		return found, nil
	}
	opts := []tfexec.PlanOption{tfexec.Refresh(false)}
	for _, target := range lists.Distinct(targets...) {
		opts = append(opts, tfexec.Target(target))
	}
	p, err := m.propose(ctx, opts...)
	if err != nil {
		return found, err
	}
	return append(found, p.declared()...), nil
}

// declared leaves out what the plan only deletes or forgets.
func (p *proposal) declared() []*object {
	return p.where(func(e entry) bool { return e.after != nil })
}

// fixed returns the resources with no count or for_each on the way to them.
func (c *config) fixed() []*object {
	var found []*object
	for _, name := range slices.Sorted(maps.Keys(c.declared)) {
		a, err := address.Parse(name)
		if err == nil && a.Resource.Name != "" && c.declared[name] == single && c.declares(a) {
			kind, _, _ := strings.Cut(a.Resource.Name, ".")
			found = append(found, &object{key: key{address: name}, addr: a, block: name, kind: kind})
		}
	}
	return found
}

// series widens a to all the instances that a slip in a key could have meant.
func (c *config) series(a address.Address) address.Address {
	block := a.Block()
	for i := range block.Modules {
		if call := (address.Address{Modules: block.Modules[:i+1]}); c.declared[call.String()] != single {
			return call
		}
	}
	return block
}

// machinesIn returns addresses under which the scope may cover a declared machine.
func (c *config) machinesIn(sc scope) []address.Address {
	return lists.Map(lists.Filter(c.machines, func(block address.Address) bool {
		return sc.all || slices.ContainsFunc(sc.targets, func(target address.Address) bool { return target.Block().Covers(block) })
	}), c.series)
}

// isMachine reports whether o's block declares machines.
func (c *config) isMachine(o *object) bool {
	return slices.ContainsFunc(c.machines, func(block address.Address) bool { return block.Covers(o.addr.Block()) })
}
