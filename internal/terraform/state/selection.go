package state

import (
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
)

// Selection divides a state into what goes, what is spared, and the rest. If Terraform would take
// any of the rest along, that is refused.
type Selection struct {
	Scope Scope
	State *State
	// Owners has the objects that go because they belong to an indexed target.
	Owners map[Key]string
	// needed has the objects that `all` or a module covers, and that something which stays depends on.
	needed map[Key]bool
	// inClusterOnly puts off whatever does not live inside the cluster.
	inClusterOnly bool
}

func Select(sc Scope, st *State) Selection {
	sel := Selection{Scope: sc, State: st, Owners: owners(sc, st)}
	sel.needed = sel.findNeeded(nil)
	return sel
}

func (s Selection) selects(o *Instance) bool {
	return s.Owners[o.Key] != "" || s.Scope.Includes(o.Addr) && !s.keepsAsDependency(o)
}

func (s Selection) Destroys(o *Instance) bool {
	return s.selects(o) && (o.InCluster() || !s.inClusterOnly)
}

func (s Selection) ToDestroy() []*Instance { return lists.Filter(s.State.Instances, s.Destroys) }

// KeptDependents returns the objects that Terraform would take along, and that are to stay.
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

// Forgotten returns what the targets cover, and a removed block spares.
func (s Selection) Forgotten() []*Instance {
	return lists.Filter(s.State.Instances, func(o *Instance) bool {
		return s.Scope.Covers(o.Addr) && s.Scope.Outline.Forgets(o.Addr)
	})
}

// Targets aims at just what the state holds. The spec's own targets would have Terraform read data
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

// TargetsUnlessAll is targets, or none when everything goes: only then does Terraform clear the outputs too.
func (s Selection) TargetsUnlessAll() []string {
	if s.Scope.All && len(s.ToDestroy()) == len(s.State.Instances) {
		return nil
	}
	return s.Targets()
}

// SelectApproved judges the approved changes afresh, since an approval may be older than today's rules.
// Where a partial apply has taken the evidence of what belongs to a node, the approval stands in for it.
func SelectApproved(j facts.TerraformJob, sc Scope, st *State) Selection {
	sel := Selection{Scope: sc, State: st, Owners: map[Key]string{}, inClusterOnly: j.InClusterOnly}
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
		sel.Owners[k] = current[k]
		owner, err := address.Parse(c.Owner)
		if err == nil && (started[c.Owner] || st.ByKey[Key{Address: c.Owner}] == nil) && sc.Includes(owner) && sc.mayGoWith(o, owner) {
			sel.Owners[k] = c.Owner
		}
	}
	sel.needed = sel.findNeeded(&j)
	return sel
}

// destroyedMachines returns the approved changes that have taken a machine, or a cluster, out of the state.
func destroyedMachines(j facts.TerraformJob, st *State) []facts.Change {
	return lists.Filter(j.Approved, func(c facts.Change) bool {
		_, cluster := clusterTypes[TypeOf(c.Address)]
		return (cluster || IsMachineType(TypeOf(c.Address))) && st.ByKey[KeyOf(c)] == nil
	})
}

// NoLongerSelected returns the approved changes that the selection leaves out after all.
func NoLongerSelected(j facts.TerraformJob, sel Selection) []string {
	approved := ApprovedByKey(j)
	return Addresses(lists.Filter(sel.State.Instances, func(o *Instance) bool { return approved[o.Key].Action != "" && !sel.selects(o) }))
}

func ApprovedByKey(j facts.TerraformJob) map[Key]facts.Change {
	approved := map[Key]facts.Change{}
	for _, c := range j.Approved {
		approved[KeyOf(c)] = c
	}
	return approved
}
