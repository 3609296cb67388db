package terraform

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/lists"
)

// holders returns the objects that depend on held, and have its id or address.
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

func (w *ownership) holds(holder, held *object) bool {
	return holder.dependsOn(held) && holder.mentions(w.marks[held])
}

// ids are the texts by which another resource refers to o.
func (o *object) ids() []string { return o.attrs.all("id", "arn", "self_link") }

func (o *object) mentions(marks []string) (found bool) {
	walk(map[string]any(o.attrs), nil, func(keys []string, text string) {
		found = found || slices.ContainsFunc(marks, func(mark string) bool { return mentions(keys[len(keys)-1], text, mark) })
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
