package state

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
	all := v.state.Instances
	own := slices.Clone(v.own)
	for _, m := range machines {
		own = append(own, v.state.ByKey[Key{Address: m}])
	}
	t := Targets{Own: shortestAddresses(all, own)}
	targets, _ := address.ParseAll(t.Own...) // they come from parsed addresses
	sel := Select(Scope{Scope: address.Scope{Targets: targets}}, v.state)

	reached := Dependents(all, sel.ToDestroy())
	for _, o := range sel.KeptDependents() {
		delete(reached, o)
	}
	along := lists.Filter(all, func(o *Instance) bool { return reached[o] && !sel.Destroys(o) })
	risky := lists.Filter(along, func(o *Instance) bool {
		return o.IsCluster() || !o.holdsNoData(address.Address{}) && !o.InCluster() && !o.InRancher()
	})
	kept := Dependents(along, lists.Filter(risky, func(o *Instance) bool { return o.IsMachine() || o.IsCluster() }))
	maps.Copy(kept, v.ofOtherCluster)
	for _, o := range risky {
		kept[o] = true
	}
	// Naming a target would override what a kept resource needs of it.
	for _, o := range along {
		kept[o] = kept[o] || !o.InCluster() && !o.InRancher() && slices.ContainsFunc(risky, func(d *Instance) bool { return d.dependsOn(o) })
	}
	t.Along = shortestAddresses(all, lists.Filter(along, func(o *Instance) bool { return !kept[o] }))
	t.Keep = shortestAddresses(all, lists.Filter(along, func(o *Instance) bool { return kept[o] }))
	t.Others = len(all) - len(sel.ToDestroy()) - len(along)
	return t
}

// MachineResources returns the resources that hold machines, for a person to choose from.
func (v Survey) MachineResources() []string {
	return lists.Distinct(lists.Map(lists.Filter(v.state.Instances, (*Instance).IsMachine), (*Instance).Resource)...)
}

// shortestAddresses names each chosen object by the widest module or resource around it that holds no other.
func shortestAddresses(all, chosen []*Instance) []string {
	isChosen, mixed := map[string]bool{}, map[string]bool{}
	for _, o := range chosen {
		isChosen[o.Address] = true
	}
	for _, o := range lists.Filter(all, func(o *Instance) bool { return !isChosen[o.Address] }) {
		for _, name := range o.enclosingAddresses() {
			mixed[name] = true
		}
	}
	var names []string
	for _, o := range chosen {
		around := o.enclosingAddresses()
		names = append(names, around[slices.IndexFunc(around, func(name string) bool { return !mixed[name] })])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// enclosingAddresses are the addresses that cover the object, from the widest to its own.
func (o *Instance) enclosingAddresses() []string {
	var names []string
	for i, step := range o.Addr.Modules {
		outer := o.Addr.Modules[:i:i]
		names = append(names,
			address.Address{Modules: append(outer, address.Step{Name: step.Name})}.String(),
			address.Address{Modules: append(outer, step)}.String())
	}
	return append(names, o.Resource(), o.Address)
}
