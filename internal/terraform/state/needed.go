package state

import (
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
)

// findNeeded finds what `all` or a module covers, and something that stays depends on. Job is nil before the approval.
func (s Selection) findNeeded(job *facts.TerraformJob) map[Key]bool {
	needed, broad := map[Key]bool{}, map[string][]*Instance{}
	for _, o := range lists.Filter(s.State.Instances, func(o *Instance) bool { return s.Scope.includesBroadly(o.Addr) }) {
		broad[o.Block] = append(broad[o.Block], o)
	}
	if len(broad) == 0 {
		return needed
	}
	clusters := lists.Filter(s.State.Instances, func(o *Instance) bool { return o.IsCluster() && s.selects(o) })
	between := s.indirection(job)
	for queue := lists.Filter(s.State.Instances, func(o *Instance) bool { return !s.selects(o) }); len(queue) > 0; queue = queue[1:] {
		user := queue[0]
		kept := s.Scope.mustStay(user.Addr) || needed[user.Key]
		for _, block := range user.Dependencies {
			for _, o := range broad[block] {
				switch {
				case needed[o.Key], !user.dependsOn(o), o.goesWithCluster(clusters):
				case !kept && !s.Scope.targetsInstance(o.Addr):
					// The user is not spared, but refused as overreach until the spec says what becomes of it.
				case (!kept || user.holdsNoData(user.Addr)) && between.explains(user, o) && !user.mentions(o.ids()):
					// A state records indirect dependencies too. A DNS record needs a machine's address, not its disk.
				default:
					if needed[o.Key] = true; !o.IsMachine() {
						queue = append(queue, o)
					}
				}
			}
		}
	}
	return needed
}

// goesWithCluster reports whether o is one of the clusters, or cannot outlive one.
func (o *Instance) goesWithCluster(clusters []*Instance) bool {
	return o.IsCluster() || o.Type == syncType || (o.InCluster() || o.InRancher()) && slices.ContainsFunc(clusters, o.dependsOn)
}

// indirection are the machines and clusters that go, by way of which one resource can depend on another.
type indirection struct {
	// dependencies are those of the ones in the state, by block.
	dependencies map[string][]string
	// destroyed are the blocks of those that this run has destroyed. They may have depended on anything approved.
	destroyed map[string]bool
	approved  map[Key]bool
}

func (s Selection) indirection(job *facts.TerraformJob) indirection {
	m := indirection{dependencies: map[string][]string{}, destroyed: map[string]bool{}, approved: map[Key]bool{}}
	for _, o := range lists.Filter(s.State.Instances, func(o *Instance) bool { return (o.IsMachine() || o.IsCluster()) && s.selects(o) }) {
		m.dependencies[o.Block] = o.Dependencies
	}
	if job == nil {
		return m
	}
	for k := range ApprovedByKey(*job) {
		m.approved[k] = true
	}
	for _, c := range destroyedMachines(*job, s.State) {
		if a, err := address.Parse(c.Address); err == nil {
			m.destroyed[a.Block().String()] = true
		}
	}
	return m
}

func (m indirection) explains(user, used *Instance) bool {
	return slices.ContainsFunc(user.Dependencies, func(block string) bool {
		return slices.Contains(m.dependencies[block], used.Block) || m.destroyed[block] && m.approved[used.Key]
	})
}

// keepsAsDependency reports whether o stays because it is needed. A machine goes: the plan checks that it is a node's.
func (s Selection) keepsAsDependency(o *Instance) bool { return s.needed[o.Key] && !o.IsMachine() }

func (s Selection) KeptDependencies() []*Instance {
	return lists.Filter(s.State.Instances, s.keepsAsDependency)
}

func (s Selection) NeededAddresses() []string {
	return Addresses(lists.Filter(s.State.Instances, func(o *Instance) bool { return s.needed[o.Key] }))
}
