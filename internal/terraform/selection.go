package terraform

import (
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/lists"
)

// selection divides a state into what goes, what is spared, and the rest. If Terraform would take
// any of the rest along, that is refused.
type selection struct {
	scope scope
	state *state
	// owner has the objects that go because they belong to an indexed target.
	owner map[key]string
	// inClusterOnly puts off whatever does not live inside the cluster.
	inClusterOnly bool
}

// selection takes an indexed target's own resources from the approval: after a partial apply the
// owner may be gone, and the evidence with it.
func (j Job) selection(sc scope, st *state) selection {
	sel := selection{scope: sc, state: st, owner: map[key]string{}, inClusterOnly: j.InClusterOnly}
	current := owners(sc, st)
	for _, c := range j.Approved {
		k := key{c.Address, c.Deposed}
		if o := st.byKey[k]; o == nil || sc.keeps(o.addr) {
			continue
		}
		sel.owner[k] = current[k]
		if owner, err := address.Parse(c.Owner); err == nil && sc.names(owner) {
			sel.owner[k] = c.Owner
		}
	}
	return sel
}

func (s selection) asked(o *object) bool { return s.owner[o.key] != "" || s.scope.names(o.addr) }

func (s selection) takes(o *object) bool { return s.asked(o) && (o.inCluster() || !s.inClusterOnly) }

func (s selection) doomed() []*object { return lists.Filter(s.state.objects, s.takes) }

// spared returns the objects that Terraform would take along, and that are to stay.
func (s selection) spared() []*object {
	wholesale := lists.Filter(s.state.objects, func(o *object) bool { return s.scope.names(o.addr) && !s.scope.singlesOut(o.addr) })
	unexplained := dependents(s.state.objects, wholesale)
	along := dependents(s.state.objects, s.doomed())
	return lists.Filter(s.state.objects, func(o *object) bool {
		return along[o] && !s.takes(o) && (s.asked(o) || s.scope.keeps(o.addr) || !unexplained[o])
	})
}

// usersByBlock lists, for each block, the objects that depend on it.
func usersByBlock(objects []*object) map[string][]*object {
	users := map[string][]*object{}
	for _, o := range objects {
		for _, block := range o.dependencies {
			users[block] = append(users[block], o)
		}
	}
	return users
}

// dependents returns the objects that depend on any of the roots, however indirectly.
func dependents(objects, roots []*object) map[*object]bool {
	users, found := usersByBlock(objects), map[*object]bool{}
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		users[next.block] = slices.DeleteFunc(users[next.block], func(o *object) bool {
			if !found[o] && o.dependsOn(next) {
				found[o], queue = true, append(queue, o)
			}
			return found[o]
		})
	}
	return found
}

// targets aims at just what the state holds. The spec's own targets would have Terraform read data
// sources and plan resources that need the cluster, which may be gone.
func (s selection) targets() []string {
	partial := map[string]bool{}
	for _, o := range s.state.objects {
		partial[o.resource()] = partial[o.resource()] || !s.takes(o)
	}
	var targets []string
	for _, o := range s.doomed() {
		if partial[o.resource()] {
			targets = append(targets, o.address)
		} else {
			targets = append(targets, o.resource()) // each target slows Terraform down
		}
	}
	return lists.Distinct(targets...)
}

// broadTargets is targets, or none when everything goes: only then does Terraform clear the outputs too.
func (s selection) broadTargets() []string {
	if s.scope.all && len(s.doomed()) == len(s.state.objects) {
		return nil
	}
	return s.targets()
}
