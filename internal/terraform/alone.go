package terraform

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/lists"
)

// The last node of a cluster is the only one to hold, or be held by, all that the nodes shared.
// So "this node alone" rests on evidence that does not change as its siblings go.

// servesAlone reports whether the dependent o was made for the family's node, and for no other.
func (w *ownership) servesAlone(o *object, family []*object) bool {
	node := family[max(slices.IndexFunc(family, (*object).isMachine), 0)]
	stranger := func(held *object) bool { return held.isMachine() && held != node }
	departed := func(block string) bool {
		// What the node depends on, such as the server that it joined, is recorded for all its dependents too.
		inherited := slices.Contains(node.dependencies, block) && len(w.scope.outline.between(o.block, block)) == 0
		return w.departed(block) && !inherited
	}
	nodeKeys, within := w.scope.outline.instance(node.addr)
	_, keyed := w.scope.outline.instance(o.addr)
	perNode := len(nodeKeys) == 0 || within.Covers(o.addr) || w.keyedLike(o, node) && !w.scope.outline.uniform(keyed.Block())
	return perNode && !slices.ContainsFunc(w.heldBy(o), stranger) && !slices.ContainsFunc(o.dependencies, departed) && !w.recallsAnother(o, family)
}

// usedAlone reports whether something that the machine uses was made for it, and for no other.
// A machine with no key to share brings only what gives it an address.
func (w *ownership) usedAlone(used, machine *object) bool {
	l := w.scope.outline
	for block := range l.references {
		if len(l.between(block, used.block)) > 0 && w.departed(block) {
			return false
		}
	}
	keys, within := l.instance(machine.addr)
	if len(keys) == 0 {
		return used.isPort()
	}
	return within.Covers(used.addr) || w.keyedLike(used, machine) && !l.picks(machine.block, used.block)
}

// departed reports whether a block may have held machines, of which the state has none left.
func (w *ownership) departed(block string) bool {
	if len(w.byBlock[block]) > 0 || w.scope.outline.optional[block] {
		return false
	}
	_, machine := machineTypes[kindOf(block)]
	return machine
}

// keyedLike reports whether o has the node's instance keys, or a key that names the node.
func (w *ownership) keyedLike(o, node *object) bool {
	keys, _ := w.scope.outline.instance(o.addr)
	nodeKeys, _ := w.scope.outline.instance(node.addr)
	if len(keys) == 0 || slices.Equal(keys, nodeKeys) {
		return len(keys) > 0
	}
	key := keys[len(keys)-1]
	names := slices.Concat(w.marks[node], node.attrs.all(machineTypes[node.kind].name))
	return !number.MatchString(key) && slices.ContainsFunc(names, func(name string) bool { return key == name || strings.HasPrefix(key, name+".") })
}

var (
	number = regexp.MustCompile(`^\d+$`)
	word   = regexp.MustCompile(`[\w.:/-]+`)
)

// recallsAnother reports whether o has, beside a mark of the family, one like it that is nobody's:
// that of a node which has gone since o was last applied.
func (w *ownership) recallsAnother(o *object, family []*object) bool {
	ours := map[string]bool{}
	for _, member := range family {
		for _, mark := range w.marks[member] {
			ours[mark] = true
		}
	}
	// Addresses are alike anywhere. Ids are alike at one path, if they are as long.
	type likeness struct {
		path   string
		length int
	}
	alike := map[likeness][]string{}
	walk(map[string]any(o.attrs), nil, func(keys []string, text string) {
		for _, found := range word.FindAllString(text, -1) {
			like := likeness{strings.Join(keys, "."), len(found)}
			if ip := ipIn(found); ip != "" {
				like, found = likeness{}, ip
			}
			alike[like] = append(alike[like], found)
		}
	})
	for _, words := range alike {
		unknown := lists.Filter(words, func(found string) bool { return !w.living[found] })
		if len(unknown) > 0 && slices.ContainsFunc(words, func(found string) bool { return ours[found] }) {
			return true
		}
	}
	return false
}

// ipIn returns the host's address in 192.0.2.1, 192.0.2.1/32 or https://192.0.2.1:6443/, or else "".
func ipIn(text string) string {
	for part := range strings.SplitSeq(text, "/") {
		ip, err := netip.ParseAddr(part)
		if err != nil {
			socket, _ := netip.ParseAddrPort(part)
			ip = socket.Addr()
		}
		if ip.IsGlobalUnicast() {
			return ip.String()
		}
	}
	return ""
}
