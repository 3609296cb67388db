package terraform

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// proposal is a saved plan of an ordinary apply.
type proposal struct {
	saved *tfjson.Plan
	// entries are all the managed objects in the plan, changed or not.
	entries []entry
	// outputs are the names of those that change.
	outputs  []string
	revision string
}

// entry is one object in a plan. Its attributes are the refreshed ones, and nil if it is yet to be created.
type entry struct {
	*object
	// action is empty if nothing happens to it.
	action         facts.Action
	after, unknown attributes
	// recorded is its key in the state, which differs from its own until a move is applied.
	recorded  key
	triggered bool
}

// propose makes and reads an ordinary plan.
func (m *module) propose(ctx context.Context, opts ...tfexec.PlanOption) (*proposal, error) {
	m.ordinary = true
	saved, err := m.savePlan(ctx, m.home, opts)
	if err != nil {
		return nil, err
	}
	p := &proposal{saved: saved, revision: m.config.revision(saved)}
	for _, rc := range saved.ResourceChanges {
		if rc.Mode == tfjson.DataResourceMode {
			continue
		}
		e, err := newEntry(rc)
		if err != nil {
			return nil, err
		}
		p.entries = append(p.entries, e)
	}
	for _, name := range slices.Sorted(maps.Keys(saved.OutputChanges)) {
		if !saved.OutputChanges[name].Actions.NoOp() {
			p.outputs = append(p.outputs, name)
		}
	}
	return p, nil
}

func newEntry(rc *tfjson.ResourceChange) (e entry, err error) {
	before, _ := rc.Change.Before.(map[string]any)
	e.after, _ = rc.Change.After.(map[string]any)
	e.unknown, _ = rc.Change.AfterUnknown.(map[string]any)
	e.triggered = rc.ActionReason == tfjson.ActionReasonReplaceByTriggers || rc.ActionReason == tfjson.ActionReasonReplaceByRequest
	if e.object, err = newObject(rc.Address, rc.DeposedKey, rc.Type, before); err != nil {
		return e, err
	}
	e.recorded = e.key
	if rc.PreviousAddress != "" {
		e.recorded.address = rc.PreviousAddress
	}
	switch {
	case !rc.Change.Actions.NoOp():
		e.action = actionOf(rc.Change.Actions)
	case rc.Change.Importing != nil:
		e.action = facts.ActionImport
	case e.recorded != e.key:
		e.action = facts.ActionMove
	}
	return e, nil
}

// makesMachine reports whether the entry creates or replaces a machine, whose address may be unknown yet.
func (e entry) makesMachine() bool {
	input, _ := e.unknown["input"].(map[string]any)
	made := object{kind: e.kind, attrs: e.after}
	return e.action.Creates() && (made.isMachine() || e.isMachine() || e.kind == "terraform_data" && input["address"] == true)
}

// changesCluster reports whether the provider would be asked to do anything to a cluster.
func (e entry) changesCluster() bool {
	return e.isCluster() && (e.action.Creates() || e.action.Removes() || e.action == facts.ActionUpdate)
}

func (p *proposal) where(match func(entry) bool) []*object {
	var found []*object
	for _, e := range p.entries {
		if match(e) {
			found = append(found, e.object)
		}
	}
	return found
}

// found returns the objects that exist already, as the refresh found them.
func (p *proposal) found() []*object { return p.where(func(e entry) bool { return e.attrs != nil }) }

// notFound returns what the state records and the refresh did not find. The plan forgets each, or creates it again.
func (p *proposal) notFound(st *state) []*object {
	found := map[key]bool{}
	for _, e := range p.entries {
		// What is only forgotten is not refreshed.
		found[e.recorded] = found[e.recorded] || e.attrs != nil || e.action == facts.Action(tfjson.ActionForget)
	}
	return lists.Filter(st.objects, func(o *object) bool { return !found[o.key] && o.deposed == "" })
}

// changes are sorted by address.
func (p *proposal) changes() []facts.Change {
	var list []facts.Change
	for _, e := range p.entries {
		if e.action == "" {
			continue
		}
		c := facts.Change{Address: e.address, Deposed: e.deposed, Action: e.action, InCluster: e.inCluster(), Triggered: e.triggered}
		if e.attrs != nil {
			c.Identity = e.identity()
		}
		c.Addressed = e.action.Removes() && e.mayBeMachine() && len(e.ips()) > 0
		if e.action.Creates() || e.action == facts.ActionUpdate {
			c.Revision = p.revision
		}
		list = append(list, c)
	}
	for _, name := range p.outputs {
		list = append(list, facts.Change{Address: "output." + name, Action: facts.ActionOutput})
	}
	return sortChanges(list)
}

// checkProposal has the checks that hold whatever was approved.
func (m *module) checkProposal(p *proposal, st *state) error {
	var problems []error
	if n := len(p.changes()); n > maxChanges {
		problems = append(problems, problem(spec.CodeTerraformPlan, "change the configuration in smaller steps",
			"the plan has %d changes, and one run takes at most %d", n, maxChanges))
	}
	if doomed := p.where(func(e entry) bool { return e.isCluster() && e.action.Removes() }); len(doomed) > 0 {
		problems = append(problems, problem(spec.CodeTerraformCluster,
			"if the cluster is to go, take it down with `sundown destroy` first; if not, undo the change to the configuration",
			"the plan deletes or replaces the cluster itself: %s", few(addresses(doomed))))
	}
	for _, e := range p.entries {
		if e.action.Removes() || e.action == facts.ActionUpdate {
			if err := m.checkRecord(st.byKey[e.recorded], e.object); err != nil {
				return errors.Join(append(problems, err)...)
			}
		}
	}
	return errors.Join(problems...)
}
