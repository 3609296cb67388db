package terraform

import (
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
)

// needs finds what `all` or a module covers, and something that stays depends on. Job is nil before the approval.
func (s selection) needs(job *facts.TerraformJob) map[key]bool {
	needed, swept := map[key]bool{}, map[string][]*object{}
	for _, o := range lists.Filter(s.state.objects, func(o *object) bool { return s.scope.sweeps(o.addr) }) {
		swept[o.block] = append(swept[o.block], o)
	}
	if len(swept) == 0 {
		return needed
	}
	clusters := lists.Filter(s.state.objects, func(o *object) bool { return o.isCluster() && s.asked(o) })
	between := s.intermediaries(job)
	for queue := lists.Filter(s.state.objects, func(o *object) bool { return !s.asked(o) }); len(queue) > 0; queue = queue[1:] {
		user := queue[0]
		kept := s.scope.keeps(user.addr) || needed[user.key]
		for _, block := range user.dependencies {
			for _, o := range swept[block] {
				switch {
				case needed[o.key], !user.dependsOn(o), o.endsWith(clusters):
				case !kept && !s.scope.singlesOut(o.addr):
					// The user is not spared, but refused as overreach until the spec says what becomes of it.
				case (!kept || user.harmless(user.addr)) && between.explains(user, o) && !user.mentions(o.ids()):
					// A state records indirect dependencies too. A DNS record needs a machine's address, not its disk.
				default:
					if needed[o.key] = true; !o.isMachine() {
						queue = append(queue, o)
					}
				}
			}
		}
	}
	return needed
}

// endsWith reports whether o is one of the clusters, or cannot outlive one.
func (o *object) endsWith(clusters []*object) bool {
	return o.isCluster() || o.kind == syncType || (o.inCluster() || o.inRancher()) && slices.ContainsFunc(clusters, o.dependsOn)
}

// intermediaries are the machines and clusters that go, by way of which one resource can depend on another.
type intermediaries struct {
	// dependencies are those of the ones in the state, by block.
	dependencies map[string][]string
	// departed are the blocks of those that this run has destroyed. They may have depended on anything approved.
	departed map[string]bool
	approved map[key]bool
}

func (s selection) intermediaries(job *facts.TerraformJob) intermediaries {
	m := intermediaries{dependencies: map[string][]string{}, departed: map[string]bool{}, approved: map[key]bool{}}
	for _, o := range lists.Filter(s.state.objects, func(o *object) bool { return (o.isMachine() || o.isCluster()) && s.asked(o) }) {
		m.dependencies[o.block] = o.dependencies
	}
	if job == nil {
		return m
	}
	for k := range approvedByKey(*job) {
		m.approved[k] = true
	}
	for _, c := range departedMachines(*job, s.state) {
		if a, err := address.Parse(c.Address); err == nil {
			m.departed[a.Block().String()] = true
		}
	}
	return m
}

func (m intermediaries) explains(user, used *object) bool {
	return slices.ContainsFunc(user.dependencies, func(block string) bool {
		return slices.Contains(m.dependencies[block], used.block) || m.departed[block] && m.approved[used.key]
	})
}

// withholds reports whether o stays because it is needed. A machine goes: the plan checks that it is a node's.
func (s selection) withholds(o *object) bool { return s.needed[o.key] && !o.isMachine() }

func (s selection) withheld() []*object { return lists.Filter(s.state.objects, s.withholds) }

func (s selection) neededAddresses() []string {
	return addresses(lists.Filter(s.state.objects, func(o *object) bool { return s.needed[o.key] }))
}
