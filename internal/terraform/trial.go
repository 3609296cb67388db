package terraform

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// trial is a saved destroy plan, sorted by how it fits a selection.
type trial struct {
	selection
	// planned are the selected objects that the plan acts on, as the refresh found them.
	planned []*object
	actions map[key]facts.Action
	// gone are the selected objects that the refresh did not find.
	gone []*object
	// overreach is the rest of what the plan acts on.
	overreach []*object
	// copy is set when the plan was made on a copy of the state, to spare something.
	copy *stateCopy
}

// try makes and reads the destroy plan for a selection. Targets are as for destroying.
func (m *module) try(ctx context.Context, sel selection, targets []string) (*trial, error) {
	t := &trial{selection: sel, actions: map[key]facts.Action{}}
	doomed, spared := sel.doomed(), sel.spared()
	if len(doomed) > maxChanges {
		return t, problem(spec.CodeTerraformTargets, "destroy them in several runs, with narrower terraform.targets",
			"%d resources would be destroyed, and one run takes at most %d", len(doomed), maxChanges)
	}
	var changes []*tfjson.ResourceChange
	var err error
	switch {
	case len(doomed) == 0:
		return t, m.probe(ctx)
	case len(spared) == 0:
		changes, err = m.saveDestroyPlan(ctx, m.home, targets, true)
	default:
		t.copy = m.newCopy()
		changes, err = t.copy.plan(ctx, sel, spared)
	}
	if err != nil {
		return t, err
	}
	if err := t.classify(changes); err != nil {
		return t, err
	}
	return t, m.checkTrial(t)
}

// classify sorts the plan's changes into planned, gone and overreach.
func (t *trial) classify(changes []*tfjson.ResourceChange) error {
	found := map[key]bool{}
	for _, rc := range changes {
		if rc.Mode == tfjson.DataResourceMode || rc.Change.Actions.NoOp() {
			continue
		}
		before, _ := rc.Change.Before.(map[string]any)
		o, err := newObject(rc.Address, rc.DeposedKey, rc.Type, before)
		if err != nil {
			return err
		}
		found[o.key], found[key{rc.PreviousAddress, rc.DeposedKey}] = true, true
		t.actions[o.key] = actionOf(rc.Change.Actions)
		if t.takes(o) {
			t.planned = append(t.planned, o)
		} else {
			t.overreach = append(t.overreach, o)
		}
	}
	t.gone = lists.Filter(t.doomed(), func(o *object) bool { return !found[o.key] })
	return nil
}

func (m *module) checkTrial(t *trial) error {
	var overreach error
	if along := resourcesIfMany(t.overreach); len(along) > 0 {
		overreach = problem(spec.CodeTerraformOverreach,
			"add each to terraform.targets to destroy it too, or to terraform.keep to spare it",
			"Terraform would also destroy what depends on the targets: %s", few(along))
	}
	for _, o := range t.planned {
		if err := m.checkRecord(t.state.byKey[o.key], o); err != nil {
			return errors.Join(overreach, err)
		}
	}
	return overreach
}

// resourcesIfMany names whole resources when a message has no room for each instance.
func resourcesIfMany(objects []*object) []string {
	if len(objects) <= maxNames {
		return addresses(objects)
	}
	return lists.Distinct(lists.Map(objects, (*object).resource)...)
}

// leaving is everything that will leave the state.
func (t *trial) leaving() []*object { return slices.Concat(t.planned, t.gone) }

// changes are sorted by address. An object that is gone is listed as deleted, since its record is.
func (t *trial) changes(objects []*object) []facts.Change {
	var list []facts.Change
	for _, o := range objects {
		list = append(list, facts.Change{
			Address: o.address, Deposed: o.deposed, Action: cmp.Or(t.actions[o.key], facts.ActionDelete),
			Identity: o.identity(), InCluster: o.inCluster(), Owner: t.owner[o.key], Status: facts.ChangeFound,
		})
	}
	return sortChanges(list)
}

// all returns the changes to everything that will leave the state, with what was not found marked so.
func (t *trial) all() []facts.Change {
	gone := t.changes(t.gone)
	for i := range gone {
		gone[i].Status = facts.ChangeNotFound
	}
	return sortChanges(append(gone, t.changes(t.planned)...))
}

func providersOf(objects []*object) []string {
	return lists.Distinct(lists.Map(objects, func(o *object) string { return facts.ProviderOf(o.address) })...)
}

// refreshed returns the state's objects, each as fresh as the plan knows it.
func (t *trial) refreshed() []*object {
	fresh := keysOf(t.planned)
	return append(lists.Filter(t.state.objects, func(o *object) bool { return !fresh[o.key] }), t.planned...)
}

// actionOf joins the two verbs of a replacement.
func actionOf(actions tfjson.Actions) facts.Action {
	return facts.Action(strings.Join(lists.Map(actions, func(verb tfjson.Action) string { return string(verb) }), "-"))
}

func sortChanges(list []facts.Change) []facts.Change {
	slices.SortFunc(list, func(a, b facts.Change) int {
		return cmp.Or(strings.Compare(a.Address, b.Address), strings.Compare(a.Deposed, b.Deposed))
	})
	return list
}
