package terraform

import (
	"maps"
	"slices"

	"github.com/sundown/sundown/internal/address"
)

// Targets are addresses for a spec, each as short as it can be without covering more.
type Targets struct {
	// Own cover the cluster and its machines.
	Own []string
	// Along is what Terraform would take along with them.
	Along []string
	// Keep is what it would take along too, although it is or needs another machine or cluster.
	Keep []string
	// Others counts the resources that are not concerned.
	Others int
}

// Targets chooses the targets that destroy the cluster and the machines at these addresses.
func (v Survey) Targets(machines []string) Targets {
	all := v.state.objects
	own := slices.Clone(v.own)
	for _, m := range machines {
		own = append(own, v.state.byKey[key{address: m}])
	}
	t := Targets{Own: cover(all, own)}
	targets, _ := parseAll("targets", t.Own) // they come from parsed addresses
	sc := scope{targets: targets}
	sel := selection{scope: sc, state: v.state, owner: owners(sc, v.state)}

	reached := dependents(all, sel.doomed())
	for _, o := range sel.spared() {
		delete(reached, o)
	}
	along := filter(all, func(o *object) bool { return reached[o] && !sel.takes(o) })
	foreign := filter(along, func(o *object) bool { return o.isMachine() || o.isCluster() })
	kept := dependents(along, foreign)
	maps.Copy(kept, v.rivalled)
	for _, o := range foreign {
		kept[o] = true
	}
	t.Along = cover(all, filter(along, func(o *object) bool { return !kept[o] }))
	t.Keep = cover(all, filter(along, func(o *object) bool { return kept[o] }))
	t.Others = len(all) - len(sel.doomed()) - len(along)
	return t
}

// rivalled returns what depends on another cluster. One that this cluster was built on, such as
// Rancher's own, does not count. What lies in a module instance with this cluster alone is this one's.
func (s *state) rivalled(own []*object) map[*object]bool {
	if len(own) == 0 {
		return nil
	}
	rivals := filter(s.objects, func(c *object) bool {
		// Dependencies name blocks, so they cannot tell the instances of one apart.
		sibling := slices.ContainsFunc(own, func(o *object) bool { return o.block == c.block })
		beneath := slices.ContainsFunc(own, func(o *object) bool { return o.dependsOn(c) })
		return c.isCluster() && !slices.Contains(own, c) && (sibling || !beneath)
	})
	found, home := dependents(s.objects, rivals), address.Address{Modules: own[0].addr.Modules}
	if !slices.ContainsFunc(rivals, func(c *object) bool { return home.Covers(c.addr) }) {
		maps.DeleteFunc(found, func(o *object, _ bool) bool { return home.Covers(o.addr) })
	}
	return found
}

// cover names each chosen object by the widest module or resource around it that holds no other.
func cover(all, chosen []*object) []string {
	isChosen, mixed := map[string]bool{}, map[string]bool{}
	for _, o := range chosen {
		isChosen[o.address] = true
	}
	for _, o := range filter(all, func(o *object) bool { return !isChosen[o.address] }) {
		for _, name := range o.enclosures() {
			mixed[name] = true
		}
	}
	var names []string
	for _, o := range chosen {
		around := o.enclosures()
		names = append(names, around[slices.IndexFunc(around, func(name string) bool { return !mixed[name] })])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// enclosures are the addresses that cover the object, from the widest to its own.
func (o *object) enclosures() []string {
	var names []string
	for i, step := range o.addr.Modules {
		outer := o.addr.Modules[:i:i]
		names = append(names,
			address.Address{Modules: append(outer, address.Step{Name: step.Name})}.String(),
			address.Address{Modules: append(outer, step)}.String())
	}
	return append(names, o.resource(), o.address)
}
