package state

import (
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
)

// Selection divides a state into what is destroyed, what is kept although Terraform would destroy it, and the rest. A plan
// that would destroy any of the rest is refused.
type Selection struct {
	Scope Scope
	State *State
	// Owners has the instances that are destroyed because they belong to an indexed target.
	Owners map[Key]string
	// needed has the instances that `all` or a module covers, and that something which stays depends on.
	needed map[Key]bool
	// early has the instances that a teardown destroys before the drain. A call may be for only those, or only the rest.
	early               map[Key]bool
	earlyOnly, lateOnly bool
	// inService has those that live in a service which the cluster runs.
	inService map[Key]bool
}

// Select applies a scope to a state.
func Select(sc Scope, st *State) Selection {
	sel := Selection{Scope: sc, State: st, Owners: owners(sc, st)}
	sel.needed = sel.findNeeded(facts.TerraformJob{})
	sel.early, sel.inService = sel.findEarly()
	return sel
}

func (s Selection) selects(o *Instance) bool {
	return s.Owners[o.Key] != "" || s.Scope.Includes(o.Addr) && !s.keepsAsDependency(o)
}

// Destroys reports whether this call is to destroy o.
func (s Selection) Destroys(o *Instance) bool {
	if s.early[o.Key] {
		return s.selects(o) && !s.lateOnly
	}
	return s.selects(o) && !s.earlyOnly
}

// ToDestroy returns what this call is to destroy.
func (s Selection) ToDestroy() []*Instance { return lists.Filter(s.State.Instances, s.Destroys) }

// KeptDependents returns the instances that are to stay although they depend on what is destroyed.
func (s Selection) KeptDependents() []*Instance {
	wholeBlocks := lists.Filter(s.State.Instances, func(o *Instance) bool {
		return s.Scope.Includes(o.Addr) && s.selects(o) && !s.Scope.targetsInstance(o.Addr)
	})
	unexplained := Dependents(s.State.Instances, wholeBlocks)
	along := Dependents(s.State.Instances, s.ToDestroy())
	return lists.Filter(s.State.Instances, func(o *Instance) bool {
		return along[o] && !s.Destroys(o) && (s.selects(o) || s.keepsAsDependency(o) || s.Scope.mustStay(o.Addr) || !unexplained[o])
	})
}

// KeptAddresses returns what stays although Terraform alone, given the spec's targets, would destroy it.
func (s Selection) KeptAddresses() []string {
	return Addresses(slices.Concat(s.KeptDependents(), s.KeptDependencies(), s.Forgotten()))
}

// Forgotten returns what the targets cover but a removed block says not to destroy.
func (s Selection) Forgotten() []*Instance {
	return lists.Filter(s.State.Instances, func(o *Instance) bool {
		return s.Scope.Covers(o.Addr) && s.Scope.Outline.Forgets(o.Addr)
	})
}

// Targets returns -target addresses for just what the state holds. The spec's own targets would make Terraform read data
// sources and plan resources that need the cluster, which may be gone.
func (s Selection) Targets() []string {
	partial := map[string]bool{}
	for _, o := range s.State.Instances {
		partial[o.Resource()] = partial[o.Resource()] || !s.Destroys(o)
	}
	var targets []string
	for _, o := range s.ToDestroy() {
		if partial[o.Resource()] {
			targets = append(targets, o.Address)
		} else {
			targets = append(targets, o.Resource()) // each target slows Terraform down
		}
	}
	return lists.Distinct(targets...)
}

// TargetsUnlessAll is Targets, or none if everything is destroyed: only then does Terraform clear the outputs too.
func (s Selection) TargetsUnlessAll() []string {
	if s.Scope.All && len(s.ToDestroy()) == len(s.State.Instances) {
		return nil
	}
	return s.Targets()
}

// SelectApproved selects again among the approved changes, since an approval may be older than today's rules. Where a
// partial destroy has removed the evidence of what belongs to a node, it trusts the approval.
func SelectApproved(j facts.TerraformJob, sc Scope, st *State) Selection {
	sel := Selection{Scope: sc, State: st, Owners: map[Key]string{}, early: map[Key]bool{}, earlyOnly: j.InClusterOnly}
	for _, o := range st.Instances {
		sel.early[o.Key] = o.InCluster() && j.Part != facts.OrderFirst
	}
	started := map[string]bool{}
	for _, c := range destroyedMachines(j, st) {
		started[c.Owner] = true
	}
	current := owners(sc, st)
	for _, c := range j.Approved {
		k := KeyOf(c)
		o := st.ByKey[k]
		if o == nil {
			continue
		}
		c.InCluster = o.InCluster()
		sel.Owners[k], sel.early[k] = current[k], c.DueBy(j.Part)
		owner, err := address.Parse(c.Owner)
		if err == nil && (started[c.Owner] || st.ByKey[Key{Address: c.Owner}] == nil) && sc.Includes(owner) && sc.mayGoWith(o, owner) {
			sel.Owners[k] = c.Owner
		}
	}
	sel.needed = sel.findNeeded(j)
	return sel
}

// destroyedMachines returns the approved changes of the machines and clusters that have left the state.
func destroyedMachines(j facts.TerraformJob, st *State) []facts.Change {
	return lists.Filter(j.Approved, func(c facts.Change) bool {
		_, cluster := facts.ClusterTypes[TypeOf(c.Address)]
		return (cluster || IsMachineType(TypeOf(c.Address))) && st.ByKey[KeyOf(c)] == nil
	})
}

// NoLongerSelected returns the approved changes that the selection leaves out after all.
func NoLongerSelected(j facts.TerraformJob, sel Selection) []string {
	approved := ApprovedByKey(j)
	return Addresses(lists.Filter(sel.State.Instances, func(o *Instance) bool { return approved[o.Key].Action != "" && !sel.selects(o) }))
}
