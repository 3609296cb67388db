package terraform

import (
	"cmp"
	"context"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// destroyPlan is a saved destroy plan, sorted by how it fits a selection.
type destroyPlan struct {
	state.Selection
	// planned are the selected objects that the plan acts on, as the refresh found them.
	planned []*state.Instance
	actions map[state.Key]facts.Action
	// notFound are the selected objects that the refresh did not find.
	notFound []*state.Instance
	// unselected is the rest of what the plan acts on.
	unselected []*state.Instance
	// stateCopy is set when the plan was made on a copy of the state, to spare something.
	stateCopy *cli.StateCopy
}

// planDestroy makes and reads the destroy plan for a selection. Targets are as for destroying.
func planDestroy(tf *cli.Runner, ctx context.Context, sel state.Selection, targets []string) (*destroyPlan, error) {
	t := &destroyPlan{Selection: sel, actions: map[state.Key]facts.Action{}}
	toDestroy, keptDependents := sel.ToDestroy(), sel.KeptDependents()
	if len(toDestroy) > maxChanges {
		return t, fault.New(spec.CodeTerraformTargets, "destroy them in several runs, with narrower terraform.targets",
			"%d resources would be destroyed, and one run takes at most %d", len(toDestroy), maxChanges)
	}
	var saved *tfjson.Plan
	var err error
	switch {
	case len(toDestroy) == 0:
		return t, tf.Probe(ctx)
	case len(keptDependents) == 0:
		saved, err = tf.PlanDestroy(ctx, targets)
	default:
		t.stateCopy = tf.NewStateCopy()
		saved, err = t.stateCopy.Plan(ctx, sel, keptDependents)
	}
	if err != nil {
		return t, err
	}
	if err := t.classify(saved.ResourceChanges); err != nil {
		return t, err
	}
	return t, checkDestroyPlan(tf, t)
}

// classify sorts the plan's changes into planned, gone and overreach.
func (t *destroyPlan) classify(changes []*tfjson.ResourceChange) error {
	found := map[state.Key]bool{}
	for _, rc := range changes {
		if rc.Mode == tfjson.DataResourceMode || rc.Change.Actions.NoOp() {
			continue
		}
		before, _ := rc.Change.Before.(map[string]any)
		o, err := state.NewInstance(rc.Address, rc.DeposedKey, rc.Type, before)
		if err != nil {
			return err
		}
		found[o.Key], found[state.Key{Address: rc.PreviousAddress, Deposed: rc.DeposedKey}] = true, true
		t.actions[o.Key] = actionOf(rc.Change.Actions)
		if t.Destroys(o) {
			t.planned = append(t.planned, o)
		} else {
			t.unselected = append(t.unselected, o)
		}
	}
	t.notFound = lists.Filter(t.ToDestroy(), func(o *state.Instance) bool { return !found[o.Key] })
	return nil
}

// removed is everything that will leave the state.
func (t *destroyPlan) removed() []*state.Instance { return slices.Concat(t.planned, t.notFound) }

// changes are sorted by address. An object that is gone is listed as deleted, since its record is.
func (t *destroyPlan) changes(objects []*state.Instance) []facts.Change {
	var list []facts.Change
	for _, o := range objects {
		list = append(list, facts.Change{
			Address: o.Address, Deposed: o.Deposed, Action: cmp.Or(t.actions[o.Key], facts.ActionDelete),
			Identity: o.Identity(), InCluster: o.InCluster(), Owner: t.Owners[o.Key], Status: facts.ChangeFound,
		})
	}
	return sortChanges(list)
}

// allChanges returns the changes to everything that will leave the state, with what was not found marked so.
func (t *destroyPlan) allChanges() []facts.Change {
	gone := t.changes(t.notFound)
	for i := range gone {
		gone[i].Status = facts.ChangeNotFound
	}
	return sortChanges(append(gone, t.changes(t.planned)...))
}

func providersOf(objects []*state.Instance) []string {
	return lists.Distinct(lists.Map(objects, func(o *state.Instance) string { return facts.ProviderOf(o.Address) })...)
}

// refreshed returns the state's objects, each as fresh as the plan knows it.
func (t *destroyPlan) refreshed() []*state.Instance {
	fresh := state.KeySet(t.planned)
	return append(lists.Filter(t.State.Instances, func(o *state.Instance) bool { return !fresh[o.Key] }), t.planned...)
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
