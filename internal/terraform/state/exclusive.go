package state

import (
	"slices"
	"strings"
)

// The last node of a cluster is the only one to hold, or be held by, all that the nodes shared.
// So "this node alone" rests on evidence that does not change as its siblings go.

// isExclusiveDependent reports whether the dependent o was made for the family's node, and for no other.
func (w *ownership) isExclusiveDependent(o *Instance, group []*Instance) bool {
	node := group[max(slices.IndexFunc(group, (*Instance).IsMachine), 0)]
	otherMachine := func(referent *Instance) bool { return referent.IsMachine() && referent != node }
	departed := func(block string) bool {
		// What the node depends on, such as the server that it joined, is recorded for all its dependents too.
		inherited := slices.Contains(node.Dependencies, block) && len(w.scope.Outline.referencesTo(o.Block, block)) == 0
		return w.machinesGone(block) && !inherited
	}
	nodeKeys, within := w.scope.Outline.instanceKeys(node.Addr)
	_, keyed := w.scope.Outline.instanceKeys(o.Addr)
	perNode := len(nodeKeys) == 0 || within.Covers(o.Addr) || w.sharesKeys(o, node) && !w.scope.Outline.uniform(keyed.Block())
	return perNode && !slices.ContainsFunc(w.referents(o), otherMachine) && !slices.ContainsFunc(o.Dependencies, departed) && !w.refersToRemovedNode(o, group)
}

// isExclusiveDependency reports whether something that the machine uses was made for it, and for no other.
// A machine with no key to share brings only what gives it an address.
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

// machinesGone reports whether a block may have held machines, of which the state has none left.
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
	names := slices.Concat(w.identifiers[node], node.Attributes.all(machineTypes[node.Type].name))
	return !number.MatchString(key) && slices.ContainsFunc(names, func(name string) bool { return key == name || strings.HasPrefix(key, name+".") })
}
