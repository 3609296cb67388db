package state

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/lists"
)

// referrers returns the instances that depend on referent and have its id or address.
func (w *ownership) referrers(referent *Instance) []*Instance {
	referrers, known := w.referrersOf[referent]
	if !known {
		referrers = lists.Filter(w.dependents[referent.Block], func(o *Instance) bool { return w.refersTo(o, referent) })
		w.referrersOf[referent] = referrers
	}
	return referrers
}

func (w *ownership) referents(referrer *Instance) []*Instance {
	referents, known := w.referentsOf[referrer]
	if !known {
		for _, block := range referrer.Dependencies {
			referents = append(referents, lists.Filter(w.byBlock[block], func(o *Instance) bool { return w.refersTo(referrer, o) })...)
		}
		w.referentsOf[referrer] = referents
	}
	return referents
}

func (w *ownership) refersTo(referrer, referent *Instance) bool {
	return referrer.dependsOn(referent) && referrer.mentions(w.identifiers[referent])
}

// ids are the texts by which another resource refers to o.
func (o *Instance) ids() []string { return o.Attributes.all("id", "arn", "self_link") }

func (o *Instance) mentions(ids []string) (found bool) {
	o.Attributes.walk(func(keys []string, text string) {
		found = found || slices.ContainsFunc(ids, func(id string) bool { return mentions(keys[len(keys)-1], text, id) })
	})
	return found
}

var (
	referenceKey = regexp.MustCompile(`(?i)(_|^vm)ids?$|^(instance|server|host|address)$`)
	ambiguousID  = regexp.MustCompile(`^(\d+|[\w-]{1,7})$`)
)

// mentions reports whether text has id as a whole word: 192.0.2.1 is not in 192.0.2.10. A number or a short word could be
// there by chance, so it counts only as the whole value of a key such as server_id.
func mentions(key, text, id string) bool {
	if !strings.Contains(text, id) {
		return false
	}
	if ambiguousID.MatchString(id) {
		return text == id && referenceKey.MatchString(key)
	}
	return regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(id) + `($|[^\w.:-]|[.:]($|\W)|:\d+($|[^\w:]))`).MatchString(text)
}

// refersToRemovedNode reports whether o lists, beside an id of the group, a similar id that nothing in the state has. That
// is a node which was removed since o was last applied.
func (w *ownership) refersToRemovedNode(o *Instance, group []*Instance) bool {
	ours := map[string]bool{}
	for _, member := range group {
		for _, id := range w.identifiers[member] {
			ours[id] = true
		}
	}
	// Any two IP addresses are similar. Two ids are similar if they have the same path and length.
	type likeness struct {
		path   string
		length int
	}
	alike := map[likeness][]string{}
	o.Attributes.walk(func(keys []string, text string) {
		for _, found := range word.FindAllString(text, -1) {
			like := likeness{strings.Join(keys, "."), len(found)}
			if ip := ipIn(found); ip != "" {
				like, found = likeness{}, ip
			}
			alike[like] = append(alike[like], found)
		}
	})
	for _, words := range alike {
		unknown := lists.Filter(words, func(found string) bool { return !w.inState[found] })
		if len(unknown) > 0 && slices.ContainsFunc(words, func(found string) bool { return ours[found] }) {
			return true
		}
	}
	return false
}

var (
	number = regexp.MustCompile(`^\d+$`)
	word   = regexp.MustCompile(`[\w.:/-]+`)
)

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
