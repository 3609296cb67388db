package terraform

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/agext/levenshtein"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// placeInSpec is the name's place in the spec.
func placeInSpec(n facts.ResourceName) string {
	switch {
	case n.Hook != "":
		return "the resource of the hook " + n.Hook
	case n.Node != "":
		return "the resources of the node " + n.Node
	}
	return "terraform.targets"
}

// absentName is a name that covers nothing in the state: it was destroyed earlier, or it is a slip.
type absentName struct {
	facts.ResourceName
	addr address.Address
}

// absent lists each address once for the hooks, and once for the rest. What does not parse is refused elsewhere.
func (s *state) absent(names []facts.ResourceName) []absentName {
	var absent []absentName
	seen := map[string]bool{}
	for _, n := range names {
		a, err := address.Parse(n.Address)
		if id := fmt.Sprint(a, n.Hook != ""); err == nil && !seen[id] && !s.holds(a) {
			absent, seen[id] = append(absent, absentName{n, a}), true
		}
	}
	return absent
}

// checkNames finds the names that match nothing, and whether the scope covers a machine that exists or once did.
func (m *module) checkNames(ctx context.Context, sc scope, st *state, names []facts.ResourceName, found *facts.Terraform) {
	absent := st.absent(names)
	if st.unwritten() { // that is the cause, unless a name is wrong too
		absent = lists.Filter(absent, func(n absentName) bool { return !m.config.declares(n.addr) })
	}
	asked := lists.Map(absent, func(n absentName) address.Address { return n.addr })
	if len(found.Changes) == 0 {
		asked = append(asked, m.config.machinesIn(sc)...)
	}
	declared, err := m.instances(ctx, st, asked)
	found.Missing = append(found.Missing, m.missing(absent, st, declared, err)...)

	strays := lists.Filter(st.objects, func(o *object) bool { return o.isMachine() && !sc.names(o.addr) && !m.config.declares(o.addr) })
	found.TargetsMachines = slices.ContainsFunc(st.objects, func(o *object) bool { return o.isMachine() && sc.names(o.addr) }) ||
		len(strays) == 0 && slices.ContainsFunc(declared, func(o *object) bool { return m.config.isMachine(o) && sc.names(o.addr) })
	for _, n := range absent {
		// A block that was renamed lacks its instances too, while they live on under the old name.
		old := lists.Filter(strays, func(stray *object) bool {
			return slices.ContainsFunc(declared, func(o *object) bool { return o.kind == stray.kind && m.config.isMachine(o) && n.addr.Covers(o.addr) })
		})
		if len(old) > 0 && n.Hook == "" && len(found.Missing) < maxMissing {
			found.Missing = append(found.Missing, n.missing("; if those are its machines, name them as the state does",
				fmt.Sprintf("matches nothing in %s, which has machines that the configuration no longer declares: %s", m.place(), few(addresses(old)))))
		}
	}
}

// maxMissing keeps the facts small when a whole list of nodes is stale.
const maxMissing = 100

// missing returns the absent names that cover none of the declared instances. With unknown, those may not be all.
func (m *module) missing(absent []absentName, st *state, declared []*object, unknown error) []facts.Missing {
	var missing []facts.Missing
	for _, n := range absent {
		plausible := m.config.declares(n.addr)
		switch {
		case len(missing) == maxMissing, slices.ContainsFunc(declared, func(o *object) bool { return n.addr.Covers(o.addr) }):
		case plausible && n.Hook != "" && len(n.addr.Keys()) == 0: // a hook may wait for a block that has no instance now
		default:
			untold := plausible && unknown != nil
			cause := fmt.Sprintf("matches nothing in %s, nor in its configuration", m.place())
			if untold {
				cause = fmt.Sprintf("matches nothing in %s, and whether its configuration declares it could not be told: %s",
					m.place(), fault.Problems(unknown)[0].Message)
			}
			one := n.missing(suggestion(n.addr, slices.Concat(st.objects, declared), m.config), cause)
			one.LooksLikeTypo = !untold
			missing = append(missing, one)
		}
	}
	return missing
}

func (n absentName) missing(advice, cause string) facts.Missing {
	kind := facts.MissingTarget
	if n.Hook != "" {
		kind = facts.MissingHookResource
	}
	return facts.Missing{Kind: kind, Name: n.Address, LooksLikeTypo: true,
		Message: fmt.Sprintf("%s, in %s, %s", n.addr, placeInSpec(n.ResourceName), cause), Fix: "correct " + placeInSpec(n.ResourceName) + advice}
}

func typo(list string, a address.Address, where string, st *state, c *config) error {
	return problem(spec.CodeTerraformTargets, "correct terraform."+list+suggestion(a, st.objects, c), "%s in terraform.%s matches %s", a, list, where)
}

// suggestion ends a fix with the known address that is most like a, if there is one.
func suggestion(a address.Address, known []*object, c *config) string {
	var rekeyed []string // where only a key is wrong or missing
	all, block := slices.Sorted(maps.Keys(c.declared)), a.Block()
	for _, o := range known {
		all = append(all, o.address)
		if block.Covers(o.addr.Block()) && a.Resource.Name != "" {
			rekeyed = append(rekeyed, o.address)
		} else if block.Covers(o.addr.Block()) {
			rekeyed = append(rekeyed, address.Address{Modules: o.addr.Modules[:len(a.Modules)]}.String())
		}
	}
	if near := cmp.Or(nearest(a.String(), rekeyed), nearest(a.String(), all)); near != "" {
		return "; the nearest address is " + near
	}
	return ""
}

// nearest is "" if there is no other candidate than text itself.
func nearest(text string, candidates []string) (best string) {
	least := 0
	for _, candidate := range candidates {
		if d := levenshtein.Distance(text, candidate, nil); d > 0 && (best == "" || d < least) {
			best, least = candidate, d
		}
	}
	return best
}
