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
	// needed has the objects that `all` or a module covers, and that something which stays depends on.
	needed map[key]bool
	// inClusterOnly puts off whatever does not live inside the cluster.
	inClusterOnly bool
}

func newSelection(sc scope, st *state) selection {
	sel := selection{scope: sc, state: st, owner: owners(sc, st)}
	sel.needed = sel.needs(nil)
	return sel
}

func (s selection) asked(o *object) bool {
	return s.owner[o.key] != "" || s.scope.names(o.addr) && !s.withholds(o)
}

func (s selection) takes(o *object) bool { return s.asked(o) && (o.inCluster() || !s.inClusterOnly) }

func (s selection) doomed() []*object { return lists.Filter(s.state.objects, s.takes) }

// spared returns the objects that Terraform would take along, and that are to stay.
func (s selection) spared() []*object {
	wholesale := lists.Filter(s.state.objects, func(o *object) bool { return s.scope.names(o.addr) && s.asked(o) && !s.scope.singlesOut(o.addr) })
	unexplained := dependents(s.state.objects, wholesale)
	along := dependents(s.state.objects, s.doomed())
	return lists.Filter(s.state.objects, func(o *object) bool {
		return along[o] && !s.takes(o) && (s.asked(o) || s.withholds(o) || s.scope.keeps(o.addr) || !unexplained[o])
	})
}

// kept returns what stays although Terraform alone, given the spec's targets, would destroy it.
func (s selection) kept() []string {
	return addresses(slices.Concat(s.spared(), s.withheld(), s.forgotten()))
}

// forgotten returns what the targets cover, and a removed block spares.
func (s selection) forgotten() []*object {
	return lists.Filter(s.state.objects, func(o *object) bool {
		_, targeted := address.Narrowest(s.scope.targets, o.addr)
		return (s.scope.all || targeted) && s.scope.outline.forgets(o.addr)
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
