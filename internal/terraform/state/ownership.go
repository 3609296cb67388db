package state

import (
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/lists"
)

// ownership works out which resources belong to one instance. Terraform records dependencies only between blocks, so the
// evidence is which instance refers to which other's id or address.
type ownership struct {
	scope     Scope
	instances []*Instance
	byBlock   map[string][]*Instance
	// dependents are the instances that depend on each block, and identifiers are each instance's ids and addresses.
	dependents  map[string][]*Instance
	identifiers map[*Instance][]string
	// inState has the identifiers of every instance.
	inState map[string]bool
	// referentsOf and referrersOf cache the results of referents and referrers.
	referentsOf, referrersOf map[*Instance][]*Instance
}

// owners maps each instance that is destroyed along with an indexed target to that target's address.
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
	w.instances = lists.Filter(st.Instances, func(o *Instance) bool { return o.Deposed == "" })
	w.dependents = dependentsByBlock(w.instances)
	for _, o := range w.instances {
		w.byBlock[o.Block] = append(w.byBlock[o.Block], o)
		w.identifiers[o] = lists.Distinct(slices.Concat(o.ids(), o.otherIDs(), o.ownHosts())...)
		for _, id := range w.identifiers[o] {
			w.inState[id] = true
		}
	}
	return w
}

// group returns root and the resources that belong to it. At most one of them is a machine, the others hold no data, and
// none is reached through a resource that stays.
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
	if len(users) != 1 || slices.ContainsFunc(w.instances, func(o *Instance) bool { return o.IsMachine() && target.Covers(o.Addr) }) {
		return nil
	}
	if machine := users[0]; w.scope.mayGoWith(machine, port.Addr) && w.oneToOne(machine, port) && w.isExclusiveDependency(port, machine) {
		return machine
	}
	return nil
}

// withDependents adds whatever holds no data, refers to a member one to one, and serves no other node.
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

// withDependency adds something that the machine uses, such as its port, if all that refers to it can be destroyed too.
func (w *ownership) withDependency(group []*Instance, machine, used *Instance) []*Instance {
	if slices.Contains(group, used) || used.IsMachine() || !w.scope.mayGoWith(used, group[0].Addr) ||
		!w.oneToOne(machine, used) || !w.isExclusiveDependency(used, machine) {
		return group
	}
	grown := w.withDependents(append(slices.Clone(group), used))
	for _, referrer := range w.referrers(used) {
		// A port has its machine's address, so whatever lists the machine seems to refer to the port too.
		listsMachine := !referrer.IsMachine() && slices.Contains(w.referents(referrer), machine)
		if !slices.Contains(grown, referrer) && !listsMachine {
			return group
		}
	}
	return grown
}

// mayGoWith reports whether o's type and name allow destroying it along with root, although no target names it.
func (s Scope) mayGoWith(o *Instance, root address.Address) bool {
	return !s.mustStay(o.Addr) && (o.holdsNoData(root) || o.IsMachine() && !o.namedForData(root))
}

// oneToOne reports whether no other instance of either block takes part in the reference.
func (w *ownership) oneToOne(referrer, referent *Instance) bool {
	siblingOf := func(o *Instance) func(*Instance) bool {
		return func(other *Instance) bool { return other != o && other.Block == o.Block }
	}
	return !slices.ContainsFunc(w.referents(referrer), siblingOf(referent)) && !slices.ContainsFunc(w.referrers(referent), siblingOf(referrer))
}

// isExclusiveDependent reports whether the dependent o was made for the group's node and for no other. The last node of a
// cluster is the only one left to use what the nodes shared, so the evidence must not change as the others are removed.
func (w *ownership) isExclusiveDependent(o *Instance, group []*Instance) bool {
	node := group[max(slices.IndexFunc(group, (*Instance).IsMachine), 0)]
	otherMachine := func(referent *Instance) bool { return referent.IsMachine() && referent != node }
	gone := func(block string) bool {
		// What the node depends on, such as the server that it joined, is recorded for all its dependents too.
		inherited := slices.Contains(node.Dependencies, block) && len(w.scope.Outline.referencesTo(o.Block, block)) == 0
		return w.machinesGone(block) && !inherited
	}
	nodeKeys, within := w.scope.Outline.instanceKeys(node.Addr)
	_, keyed := w.scope.Outline.instanceKeys(o.Addr)
	perNode := len(nodeKeys) == 0 || within.Covers(o.Addr) || w.sharesKeys(o, node) && !w.scope.Outline.uniform(keyed.Block())
	return perNode && !slices.ContainsFunc(w.referents(o), otherMachine) && !slices.ContainsFunc(o.Dependencies, gone) && !w.refersToRemovedNode(o, group)
}

// isExclusiveDependency reports whether something that the machine uses was made for it and for no other. A machine with no
// instance key owns only what gives it an address.
func (w *ownership) isExclusiveDependency(used, machine *Instance) bool {
	l := w.scope.Outline
	for block := range l.References {
		if len(l.referencesTo(block, used.Block)) > 0 && w.machinesGone(block) {
			return false
		}
	}
	keys, within := l.instanceKeys(machine.Addr)
	if len(keys) == 0 {
		return used.isNetworkAttachment()
	}
	return within.Covers(used.Addr) || w.sharesKeys(used, machine) && !l.sharesOneInstance(machine.Block, used.Block)
}

// machinesGone reports whether a block may have had machines, of which the state has none left.
func (w *ownership) machinesGone(block string) bool {
	return len(w.byBlock[block]) == 0 && !w.scope.Outline.Optional[block] && IsMachineType(TypeOf(block))
}

// sharesKeys reports whether o has the node's instance keys, or a key that names the node.
func (w *ownership) sharesKeys(o, node *Instance) bool {
	keys, _ := w.scope.Outline.instanceKeys(o.Addr)
	nodeKeys, _ := w.scope.Outline.instanceKeys(node.Addr)
	if len(keys) == 0 || slices.Equal(keys, nodeKeys) {
		return len(keys) > 0
	}
	key := keys[len(keys)-1]
	names := slices.Concat(w.identifiers[node], node.Attributes.all(strings.Fields(machineTypes[node.Type].name)...))
	return !number.MatchString(key) && slices.ContainsFunc(names, func(name string) bool { return key == name || strings.HasPrefix(key, name+".") })
}
