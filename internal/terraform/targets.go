package terraform

import (
	"fmt"
	"maps"
	"slices"

	"github.com/agext/levenshtein"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// targetsMachines reports whether the scope covers a machine, be it in the state or only declared.
func (s scope) targetsMachines(st *state, c *config) bool {
	return slices.ContainsFunc(st.objects, func(o *object) bool { return o.isMachine() && s.names(o.addr) }) ||
		slices.ContainsFunc(c.machines, func(block address.Address) bool {
			covers := func(target address.Address) bool { return target.Block().Covers(block) }
			return !s.keeps(block) && (s.all || slices.ContainsFunc(s.targets, covers))
		})
}

// checkTargets refuses a target that names nothing. One that is declared was destroyed earlier.
func (s scope) checkTargets(st *state, c *config) error {
	for _, target := range s.targets {
		if !st.holds(target) && !c.declares(target) {
			return typo("targets", target, "nothing in the state or the configuration", st, c)
		}
	}
	return nil
}

func typo(list string, a address.Address, where string, st *state, c *config) error {
	text, fix := a.String(), "correct terraform."+list
	candidates := slices.Concat(addresses(st.objects), slices.Sorted(maps.Keys(c.declared)))
	candidates = slices.DeleteFunc(candidates, func(candidate string) bool { return candidate == text })
	block := a.Block().String()
	if instances := addresses(lists.Filter(st.objects, func(o *object) bool { return o.block == block })); len(instances) > 0 {
		candidates = instances // only a key is wrong or missing
	}
	if len(candidates) > 0 {
		nearest := slices.MinFunc(candidates, func(x, y string) int {
			return levenshtein.Distance(text, x, nil) - levenshtein.Distance(text, y, nil)
		})
		fix += fmt.Sprintf("; the nearest address is %s", nearest)
	}
	return problem(spec.CodeTerraformTargets, fix, "%s in terraform.%s matches %s", text, list, where)
}
