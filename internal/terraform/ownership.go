package terraform

import (
	"regexp"
	"slices"
	"strings"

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
		scope: sc, byBlock: map[string][]*object{}, marks: map[*object][]string{},
		held: map[*object][]*object{}, holding: map[*object][]*object{},
	}
	w.objects = lists.Filter(st.objects, func(o *object) bool { return o.deposed == "" })
	w.users = usersByBlock(w.objects)
	for _, o := range w.objects {
		w.byBlock[o.block] = append(w.byBlock[o.block], o)
		t := machineTypes[o.kind]
		w.marks[o] = lists.Distinct(slices.Concat(
			o.attrs.all("id", "arn", "self_link"),
			o.hosts(t.addresses+" "+companionTypes[o.kind].addresses, t.reported))...)
	}
	return w
}

// family returns root and its own resources. At most one of them is a machine.
func (w *ownership) family(root *object) []*object {
	target, _ := address.Narrowest(w.scope.targets, root.addr)
	named := slices.ContainsFunc(w.objects, func(o *object) bool { return o.isMachine() && target.Covers(o.addr) })
	family := []*object{root}
	if users := lists.Filter(w.holders(root), (*object).isMachine); !named && len(users) == 1 && w.oneToOne(users[0], root) && w.free(users[0]) {
		family = append(family, users[0])
	}
	family = w.withDependents(family)
	for _, machine := range lists.Filter(family, (*object).isMachine) {
		for _, used := range w.heldBy(machine) {
			family = w.withUsed(family, machine, used)
		}
	}
	return family
}

// withDependents adds whatever holds a member one to one, and refers to no other node.
func (w *ownership) withDependents(family []*object) []*object {
	for i := 0; i < len(family); i++ {
		for _, o := range w.holders(family[i]) {
			stranger := func(held *object) bool { return held.isMachine() && !slices.Contains(family, held) }
			if !slices.Contains(family, o) && !o.isMachine() && w.free(o) && w.oneToOne(o, family[i]) &&
				!slices.ContainsFunc(w.heldBy(o), stranger) {
				family = append(family, o)
			}
		}
	}
	return family
}

// withUsed adds something that the machine uses, such as its port, if all that hangs on it can go too.
// A machine with no key to share brings only what gives it an address.
func (w *ownership) withUsed(family []*object, machine, used *object) []*object {
	if slices.Contains(family, used) || used.isMachine() || !w.free(used) || !w.oneToOne(machine, used) {
		return family
	}
	grown := w.withDependents(append(slices.Clone(family), used))
	for _, o := range grown[len(family):] {
		_, companion := companionTypes[o.kind]
		if keyless := len(machine.addr.Keys()) == 0; !sameInstance(o.addr, machine.addr) && (!keyless || !companion) {
			return family
		}
	}
	for _, holder := range w.holders(used) {
		// A port has its machine's address, so whatever lists the machine seems to hold the port too.
		listsMachine := !holder.isMachine() && slices.Contains(w.heldBy(holder), machine)
		if !slices.Contains(grown, holder) && !listsMachine {
			return family
		}
	}
	return grown
}

// sameInstance reports whether o has the machine's instance key, or lies in its module instance.
func sameInstance(o, machine address.Address) bool {
	keys := machine.Keys()
	return len(keys) > 0 && slices.Equal(o.Keys(), keys) ||
		machine.Resource.Key == "" && len(keys) > 0 && address.Address{Modules: machine.Modules}.Covers(o)
}

var (
	volume    = regexp.MustCompile(`volume|disk|snapshot|bucket`)
	notVolume = regexp.MustCompile(`attach|cloudinit`)
)

// free reports whether o may go without being named.
func (w *ownership) free(o *object) bool {
	name := o.addr.Resource.Name
	holdsData := !o.isMachine() && volume.MatchString(name) && !notVolume.MatchString(name)
	return !holdsData && !o.isCluster() && !w.scope.keeps(o.addr)
}

// oneToOne reports whether holder holds no sibling of held, and no sibling of holder holds held.
func (w *ownership) oneToOne(holder, held *object) bool {
	siblingOf := func(o *object) func(*object) bool {
		return func(other *object) bool { return other != o && other.block == o.block }
	}
	return !slices.ContainsFunc(w.heldBy(holder), siblingOf(held)) && !slices.ContainsFunc(w.holders(held), siblingOf(holder))
}

func (w *ownership) holders(held *object) []*object {
	holders, known := w.holding[held]
	if !known {
		holders = lists.Filter(w.users[held.block], func(o *object) bool { return w.holds(o, held) })
		w.holding[held] = holders
	}
	return holders
}

func (w *ownership) heldBy(holder *object) []*object {
	held, known := w.held[holder]
	if !known {
		for _, block := range holder.dependencies {
			held = append(held, lists.Filter(w.byBlock[block], func(o *object) bool { return w.holds(holder, o) })...)
		}
		w.held[holder] = held
	}
	return held
}

func (w *ownership) holds(holder, held *object) (found bool) {
	if !holder.dependsOn(held) {
		return false
	}
	walk(map[string]any(holder.attrs), nil, func(keys []string, text string) {
		found = found || slices.ContainsFunc(w.marks[held], func(mark string) bool { return mentions(keys[len(keys)-1], text, mark) })
	})
	return found
}

var (
	referenceKey = regexp.MustCompile(`(?i)(_|^vm)ids?$|^(instance|server|host|address)$`)
	weakMark     = regexp.MustCompile(`^(\d+|[\w-]{1,7})$`)
)

// mentions reports whether text has mark as a word of its own: 192.0.2.1 is not in 192.0.2.10.
// A number or a short word could be there by chance, so it counts only as the whole of a reference.
func mentions(key, text, mark string) bool {
	if !strings.Contains(text, mark) {
		return false
	}
	if weakMark.MatchString(mark) {
		return text == mark && referenceKey.MatchString(key)
	}
	return regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(mark) + `($|[^\w.:-]|[.:]($|\W)|:\d+($|[^\w:]))`).MatchString(text)
}
