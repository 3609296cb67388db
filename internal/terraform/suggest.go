package terraform

import (
	"maps"
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/lists"
)

// Targets are addresses for a spec, each as short as it can be without covering more.
type Targets struct {
	// Own cover the cluster and its machines.
	Own []string
	// Along is what Terraform would take along with them, and is harmless or ends with the cluster anyway.
	Along []string
	// Keep is what it would take along too, although it may hold data or be another cluster's.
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
	sel := newSelection(scope{targets: targets}, v.state)

	reached := dependents(all, sel.doomed())
	for _, o := range sel.spared() {
		delete(reached, o)
	}
	along := lists.Filter(all, func(o *object) bool { return reached[o] && !sel.takes(o) })
	doubtful := lists.Filter(along, func(o *object) bool {
		return o.isCluster() || !o.harmless(address.Address{}) && !o.inCluster() && !o.inRancher()
	})
	kept := dependents(along, lists.Filter(doubtful, func(o *object) bool { return o.isMachine() || o.isCluster() }))
	maps.Copy(kept, v.rivalled)
	for _, o := range doubtful {
		kept[o] = true
	}
	// Naming a target would override what a kept resource needs of it.
	for _, o := range along {
		kept[o] = kept[o] || !o.inCluster() && !o.inRancher() && slices.ContainsFunc(doubtful, func(d *object) bool { return d.dependsOn(o) })
	}
	t.Along = cover(all, lists.Filter(along, func(o *object) bool { return !kept[o] }))
	t.Keep = cover(all, lists.Filter(along, func(o *object) bool { return kept[o] }))
	t.Others = len(all) - len(sel.doomed()) - len(along)
	return t
}

// MachineResources returns the resources that hold machines, for a person to choose from.
func (v Survey) MachineResources() []string {
	return lists.Distinct(lists.Map(lists.Filter(v.state.objects, (*object).isMachine), (*object).resource)...)
}

// cover names each chosen object by the widest module or resource around it that holds no other.
func cover(all, chosen []*object) []string {
	isChosen, mixed := map[string]bool{}, map[string]bool{}
	for _, o := range chosen {
		isChosen[o.address] = true
	}
	for _, o := range lists.Filter(all, func(o *object) bool { return !isChosen[o.address] }) {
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
