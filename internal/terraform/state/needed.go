package state

import (
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
)

// findNeeded finds what only `all` or a module covers and something that stays depends on. Job is empty before the approval.
func (s Selection) findNeeded(job facts.TerraformJob) map[Key]bool {
	needed, broad := map[Key]bool{}, map[string][]*Instance{}
	for _, o := range lists.Filter(s.State.Instances, func(o *Instance) bool { return s.Scope.includesBroadly(o.Addr) }) {
		broad[o.Block] = append(broad[o.Block], o)
	}
	if len(broad) == 0 {
		return needed
	}
	clusters := lists.Filter(s.State.Instances, func(o *Instance) bool { return o.IsCluster() && s.selects(o) })
	throughMachine := s.throughMachine(job)
	for queue := lists.Filter(s.State.Instances, func(o *Instance) bool { return !s.selects(o) }); len(queue) > 0; queue = queue[1:] {
		user := queue[0]
		kept := s.Scope.mustStay(user.Addr) || needed[user.Key]
		for _, block := range user.Dependencies {
			for _, o := range broad[block] {
				switch {
				case needed[o.Key], !user.dependsOn(o), o.goesWithCluster(clusters):
				case !kept && !s.Scope.targetsInstance(o.Addr):
					// The user is neither targeted nor kept, so the plan is refused until the spec says which.
				case (!kept || user.holdsNoData(user.Addr)) && throughMachine(user, o) && !user.mentions(o.ids()):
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

// goesWithCluster reports whether o is a cluster, or cannot outlive one of the clusters.
func (o *Instance) goesWithCluster(clusters []*Instance) bool {
	return o.IsCluster() || o.Type == syncType || (o.InCluster() || o.InRancher() || o.isClusterPart()) && slices.ContainsFunc(clusters, o.dependsOn)
}

// throughMachine returns a test of whether user may depend on used only by way of a machine or a cluster
// that is destroyed too. One that the job has destroyed already may have depended on anything approved.
func (s Selection) throughMachine(job facts.TerraformJob) func(user, used *Instance) bool {
	dependencies, destroyed, approved := map[string][]string{}, map[string]bool{}, ApprovedByKey(job)
	for _, o := range lists.Filter(s.State.Instances, func(o *Instance) bool { return (o.IsMachine() || o.IsCluster()) && s.selects(o) }) {
		dependencies[o.Block] = o.Dependencies
	}
	for _, c := range destroyedMachines(job, s.State) {
		if a, err := address.Parse(c.Address); err == nil {
			destroyed[a.Block().String()] = true
		}
	}
	return func(user, used *Instance) bool {
		return slices.ContainsFunc(user.Dependencies, func(block string) bool {
			return slices.Contains(dependencies[block], used.Block) || destroyed[block] && approved[used.Key].Address != ""
		})
	}
}

// keepsAsDependency reports whether o stays because it is needed. A machine does not: preflight checks that it is a node's.
func (s Selection) keepsAsDependency(o *Instance) bool { return s.needed[o.Key] && !o.IsMachine() }

// KeptDependencies returns the instances that stay because something that stays depends on them.
func (s Selection) KeptDependencies() []*Instance {
	return lists.Filter(s.State.Instances, s.keepsAsDependency)
}

// NeededAddresses returns the addresses of KeptDependencies, and of the machines that are needed likewise.
func (s Selection) NeededAddresses() []string {
	return Addresses(lists.Filter(s.State.Instances, func(o *Instance) bool { return s.needed[o.Key] }))
}
