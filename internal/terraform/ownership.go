package terraform

import (
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/lists"
)

// ownership works out which resources belong to one instance. Terraform cannot say, since it records
// dependencies between blocks, so the evidence is which object holds which other's id or address.
type ownership struct {
	scope   scope
	objects []*object
	byBlock map[string][]*object
	// users are the objects that depend on a block, and marks the ids and addresses by which they could refer to an object.
	users map[string][]*object
	marks map[*object][]string
	// living has every mark of every object.
	living map[string]bool
	// held and holding remember what heldBy and holders found.
	held, holding map[*object][]*object
}

// owners maps each object that an indexed target brings along to the address of its owner.
func owners(sc scope, st *state) map[key]string {
	found := map[key]string{}
	roots := lists.Filter(st.objects, func(o *object) bool { return sc.singlesOut(o.addr) && !o.isCluster() && o.deposed == "" })
	if len(roots) == 0 {
		return found
	}
	w := newOwnership(sc, st)
	for _, root := range roots {
		for _, o := range w.family(root) {
			if !sc.names(o.addr) {
				found[o.key] = root.address
			}
		}
	}
	return found
}

func newOwnership(sc scope, st *state) *ownership {
	w := &ownership{
		scope: sc, byBlock: map[string][]*object{}, marks: map[*object][]string{}, living: map[string]bool{},
		held: map[*object][]*object{}, holding: map[*object][]*object{},
	}
	w.objects = lists.Filter(st.objects, func(o *object) bool { return o.deposed == "" })
	w.users = usersByBlock(w.objects)
	for _, o := range w.objects {
		w.byBlock[o.block] = append(w.byBlock[o.block], o)
		t := machineTypes[o.kind]
		w.marks[o] = lists.Distinct(slices.Concat(
			o.ids(),
			o.hosts(t.addresses+" "+companionTypes[o.kind].addresses, t.reported))...)
		for _, mark := range w.marks[o] {
			w.living[mark] = true
		}
	}
	return w
}

// family returns root and its own resources. At most one of them is a machine, and the others are
// harmless: nothing is reached by way of a resource that stays.
func (w *ownership) family(root *object) []*object {
	family := []*object{root}
	if machine := w.machineOf(root); machine != nil {
		family = append(family, machine)
	}
	family = w.withDependents(family)
	for _, machine := range lists.Filter(family, (*object).isMachine) {
		for _, used := range w.heldBy(machine) {
			family = w.withUsed(family, machine, used)
		}
	}
	return family
}

// machineOf returns the one machine that a targeted port is for, if its target covers none.
func (w *ownership) machineOf(port *object) *object {
	if !port.isPort() && port.kind != "terraform_data" || port.isMachine() || port.namedForData(port.addr) {
		return nil
	}
	target, _ := address.Narrowest(w.scope.targets, port.addr)
	users := lists.Filter(w.holders(port), (*object).isMachine)
	if len(users) != 1 || slices.ContainsFunc(w.objects, func(o *object) bool { return o.isMachine() && target.Covers(o.addr) }) {
		return nil
	}
	if machine := users[0]; w.scope.mayGoWith(machine, port.addr) && w.oneToOne(machine, port) && w.usedAlone(port, machine) {
		return machine
	}
	return nil
}

// withDependents adds whatever harmless holds a member one to one, and is for no other node.
func (w *ownership) withDependents(family []*object) []*object {
	for i := 0; i < len(family); i++ {
		for _, o := range w.holders(family[i]) {
			if !slices.Contains(family, o) && !o.isMachine() && w.scope.mayGoWith(o, family[0].addr) &&
				w.oneToOne(o, family[i]) && w.servesAlone(o, family) {
				family = append(family, o)
			}
		}
	}
	return family
}

// withUsed adds something that the machine uses, such as its port, if all that hangs on it can go too.
func (w *ownership) withUsed(family []*object, machine, used *object) []*object {
	if slices.Contains(family, used) || used.isMachine() || !w.scope.mayGoWith(used, family[0].addr) ||
		!w.oneToOne(machine, used) || !w.usedAlone(used, machine) {
		return family
	}
	grown := w.withDependents(append(slices.Clone(family), used))
	for _, holder := range w.holders(used) {
		// A port has its machine's address, so whatever lists the machine seems to hold the port too.
		listsMachine := !holder.isMachine() && slices.Contains(w.heldBy(holder), machine)
		if !slices.Contains(grown, holder) && !listsMachine {
			return family
		}
	}
	return grown
}

// mayGoWith reports whether o's type and name let it go unnamed with the targeted instance at root.
func (s scope) mayGoWith(o *object, root address.Address) bool {
	return !s.keeps(o.addr) && (o.harmless(root) || o.isMachine() && !o.namedForData(root))
}

// oneToOne reports whether holder holds no sibling of held, and no sibling of holder holds held.
func (w *ownership) oneToOne(holder, held *object) bool {
	siblingOf := func(o *object) func(*object) bool {
		return func(other *object) bool { return other != o && other.block == o.block }
	}
	return !slices.ContainsFunc(w.heldBy(holder), siblingOf(held)) && !slices.ContainsFunc(w.holders(held), siblingOf(holder))
}
