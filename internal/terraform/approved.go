package terraform

import (
	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
)

// approvedSelection judges the approved changes afresh, since an approval may be older than today's rules.
// Where a partial apply has taken the evidence of what belongs to a node, the approval stands in for it.
func approvedSelection(j facts.TerraformJob, sc scope, st *state) selection {
	sel := selection{scope: sc, state: st, owner: map[key]string{}, inClusterOnly: j.InClusterOnly}
	begun := map[string]bool{}
	for _, c := range departedMachines(j, st) {
		begun[c.Owner] = true
	}
	current := owners(sc, st)
	for _, c := range j.Approved {
		k := key{c.Address, c.Deposed}
		o := st.byKey[k]
		if o == nil {
			continue
		}
		sel.owner[k] = current[k]
		owner, err := address.Parse(c.Owner)
		if err == nil && (begun[c.Owner] || st.byKey[key{address: c.Owner}] == nil) && sc.names(owner) && sc.mayGoWith(o, owner) {
			sel.owner[k] = c.Owner
		}
	}
	sel.needed = sel.needs(&j)
	return sel
}

// departedMachines returns the approved changes that have taken a machine, or a cluster, out of the state.
func departedMachines(j facts.TerraformJob, st *state) []facts.Change {
	return lists.Filter(j.Approved, func(c facts.Change) bool {
		_, machine := machineTypes[kindOf(c.Address)]
		_, cluster := clusterTypes[kindOf(c.Address)]
		return (machine || cluster) && st.byKey[key{c.Address, c.Deposed}] == nil
	})
}

// reprieved returns the approved changes that the selection leaves out after all.
func reprieved(j facts.TerraformJob, sel selection) []string {
	approved := approvedByKey(j)
	return addresses(lists.Filter(sel.state.objects, func(o *object) bool { return approved[o.key].Action != "" && !sel.asked(o) }))
}
