package state

import (
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/lists"
)

// ownership works out which resources belong to one instance. Terraform cannot say, since it records
// dependencies between blocks, so the evidence is which object holds which other's id or address.
type ownership struct {
	scope   Scope
	objects []*Instance
	byBlock map[string][]*Instance
	// dependents are the objects that depend on a block, and marks the ids and addresses by which they could refer to an object.
	dependents  map[string][]*Instance
	identifiers map[*Instance][]string
	// inState has every mark of every object.
	inState map[string]bool
	// referentsOf and holding remember what heldBy and holders found.
	referentsOf, referrersOf map[*Instance][]*Instance
}

// owners maps each object that an indexed target brings along to the address of its owner.
func owners(sc Scope, st *State) map[Key]string {
	found := map[Key]string{}
	roots := lists.Filter(st.Instances, func(o *Instance) bool { return sc.targetsInstance(o.Addr) && !o.IsCluster() && o.Deposed == "" })
	if len(roots) == 0 {
		return found
	}
	w := newOwnership(sc, st)
	for _, root := range roots {
		for _, o := range w.group(root) {
			if !sc.Includes(o.Addr) {
				found[o.Key] = root.Address
			}
		}
	}
	return found
}

func newOwnership(sc Scope, st *State) *ownership {
	w := &ownership{
		scope: sc, byBlock: map[string][]*Instance{}, identifiers: map[*Instance][]string{}, inState: map[string]bool{},
		referentsOf: map[*Instance][]*Instance{}, referrersOf: map[*Instance][]*Instance{},
	}
	w.objects = lists.Filter(st.Instances, func(o *Instance) bool { return o.Deposed == "" })
	w.dependents = dependentsByBlock(w.objects)
	for _, o := range w.objects {
		w.byBlock[o.Block] = append(w.byBlock[o.Block], o)
		t := machineTypes[o.Type]
		w.identifiers[o] = lists.Distinct(slices.Concat(
			o.ids(),
			o.hosts(t.addresses+" "+addressTypes[o.Type].addresses, t.reported))...)
		for _, id := range w.identifiers[o] {
			w.inState[id] = true
		}
	}
	return w
}

// group returns root and its own resources. At most one of them is a machine, and the others are
// harmless: nothing is reached by way of a resource that stays.
func (w *ownership) group(root *Instance) []*Instance {
	group := []*Instance{root}
	if machine := w.machineOf(root); machine != nil {
		group = append(group, machine)
	}
	group = w.withDependents(group)
	for _, machine := range lists.Filter(group, (*Instance).IsMachine) {
		for _, used := range w.referents(machine) {
			group = w.withDependency(group, machine, used)
		}
	}
	return group
}

// machineOf returns the one machine that a targeted port is for, if its target covers none.
func (w *ownership) machineOf(port *Instance) *Instance {
	if !port.isNetworkAttachment() && port.Type != "terraform_data" || port.IsMachine() || port.namedForData(port.Addr) {
		return nil
	}
	target, _ := w.scope.Target(port.Addr)
	users := lists.Filter(w.referrers(port), (*Instance).IsMachine)
	if len(users) != 1 || slices.ContainsFunc(w.objects, func(o *Instance) bool { return o.IsMachine() && target.Covers(o.Addr) }) {
		return nil
	}
	if machine := users[0]; w.scope.mayGoWith(machine, port.Addr) && w.oneToOne(machine, port) && w.isExclusiveDependency(port, machine) {
		return machine
	}
	return nil
}

// withDependents adds whatever harmless holds a member one to one, and is for no other node.
func (w *ownership) withDependents(group []*Instance) []*Instance {
	for i := 0; i < len(group); i++ {
		for _, o := range w.referrers(group[i]) {
			if !slices.Contains(group, o) && !o.IsMachine() && w.scope.mayGoWith(o, group[0].Addr) &&
				w.oneToOne(o, group[i]) && w.isExclusiveDependent(o, group) {
				group = append(group, o)
			}
		}
	}
	return group
}

// withDependency adds something that the machine uses, such as its port, if all that hangs on it can go too.
func (w *ownership) withDependency(group []*Instance, machine, used *Instance) []*Instance {
	if slices.Contains(group, used) || used.IsMachine() || !w.scope.mayGoWith(used, group[0].Addr) ||
		!w.oneToOne(machine, used) || !w.isExclusiveDependency(used, machine) {
		return group
	}
	grown := w.withDependents(append(slices.Clone(group), used))
	for _, referrer := range w.referrers(used) {
		// A port has its machine's address, so whatever lists the machine seems to hold the port too.
		listsMachine := !referrer.IsMachine() && slices.Contains(w.referents(referrer), machine)
		if !slices.Contains(grown, referrer) && !listsMachine {
			return group
		}
	}
	return grown
}

// mayGoWith reports whether o's type and name let it go unnamed with the targeted instance at root.
func (s Scope) mayGoWith(o *Instance, root address.Address) bool {
	return !s.mustStay(o.Addr) && (o.holdsNoData(root) || o.IsMachine() && !o.namedForData(root))
}

// oneToOne reports whether holder holds no sibling of held, and no sibling of holder holds held.
func (w *ownership) oneToOne(referrer, referent *Instance) bool {
	siblingOf := func(o *Instance) func(*Instance) bool {
		return func(other *Instance) bool { return other != o && other.Block == o.Block }
	}
	return !slices.ContainsFunc(w.referents(referrer), siblingOf(referent)) && !slices.ContainsFunc(w.referrers(referent), siblingOf(referrer))
}
