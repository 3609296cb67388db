package terraform

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/internal/terraform/state"
)

// applyPlan is a saved plan of `terraform apply`.
type applyPlan struct {
	saved *tfjson.Plan
	// instances are all the managed instances in the plan, changed or not.
	instances []plannedChange
	// outputs are the names of those that change.
	outputs  []string
	revision string
}

// plannedChange is one instance in a plan. Its attributes are the refreshed ones, and nil if it is yet to be created.
type plannedChange struct {
	*state.Instance
	// action is empty if nothing happens to it.
	action         facts.Action
	after, unknown state.Attributes
	// stateKey is its key in the state, which differs from its own until a move is applied.
	stateKey  state.Key
	triggered bool
}

// planApply makes and reads the plan of `terraform apply`.
func planApply(ctx context.Context, tf *cli.Runner, st *state.State, opts ...tfexec.PlanOption) (*applyPlan, error) {
	saved, err := tf.PlanApply(ctx, opts...)
	if err != nil {
		return nil, err
	}
	p := &applyPlan{saved: saved, revision: tf.Config.Revision(saved)}
	for _, rc := range saved.ResourceChanges {
		if rc.Mode != tfjson.ManagedResourceMode {
			continue
		}
		e, err := newPlannedChange(rc, st)
		if err != nil {
			return nil, err
		}
		p.instances = append(p.instances, e)
	}
	for _, name := range slices.Sorted(maps.Keys(saved.OutputChanges)) {
		if !saved.OutputChanges[name].Actions.NoOp() {
			p.outputs = append(p.outputs, name)
		}
	}
	return p, nil
}

func newPlannedChange(rc *tfjson.ResourceChange, st *state.State) (e plannedChange, err error) {
	before, _ := rc.Change.Before.(map[string]any)
	e.after, _ = rc.Change.After.(map[string]any)
	e.unknown, _ = rc.Change.AfterUnknown.(map[string]any)
	e.triggered = rc.ActionReason == tfjson.ActionReasonReplaceByTriggers || rc.ActionReason == tfjson.ActionReasonReplaceByRequest
	if e.Instance, err = state.NewInstance(rc.Address, rc.DeposedKey, rc.Type, before); err != nil {
		return e, err
	}
	e.stateKey = e.Key
	if rc.PreviousAddress != "" {
		e.stateKey.Address = rc.PreviousAddress
	}
	if recorded := st.ByKey[e.stateKey]; recorded != nil {
		e.Provider = recorded.Provider // a plan's changes leave out the alias
	}
	switch {
	case !rc.Change.Actions.NoOp():
		e.action = actionOf(rc.Change.Actions)
	case rc.Change.Importing != nil:
		e.action = facts.ActionImport
	case e.stateKey != e.Key:
		e.action = facts.ActionMove
	}
	return e, nil
}

// createsMachine reports whether a machine is created or replaced. Its address may not be known yet.
func (e plannedChange) createsMachine() bool {
	input, _ := e.unknown["input"].(map[string]any)
	made := state.Instance{Type: e.Type, Attributes: e.after}
	return e.action.Creates() && (made.IsMachine() || e.IsMachine() || e.Type == "terraform_data" && input["address"] == true)
}

// changesCluster reports whether the provider would be asked to do anything to a cluster.
func (e plannedChange) changesCluster() bool {
	return e.IsCluster() && (e.action.Creates() || e.action.Removes() || e.action == facts.ActionUpdate)
}

func (p *applyPlan) where(match func(plannedChange) bool) []*state.Instance {
	var found []*state.Instance
	for _, e := range p.instances {
		if match(e) {
			found = append(found, e.Instance)
		}
	}
	return found
}

// found returns the instances that exist already, as the refresh found them.
func (p *applyPlan) found() []*state.Instance {
	return p.where(func(e plannedChange) bool { return e.Attributes != nil })
}

// notFound returns what the state records and the refresh did not find. The plan forgets each, or creates it again.
func (p *applyPlan) notFound(st *state.State) []*state.Instance {
	found := map[state.Key]bool{}
	for _, e := range p.instances {
		// What is only forgotten is not refreshed.
		found[e.stateKey] = found[e.stateKey] || e.Attributes != nil || e.action == facts.Action(tfjson.ActionForget)
	}
	return lists.Filter(st.Instances, func(o *state.Instance) bool { return !found[o.Key] && o.Deposed == "" })
}

// changes returns every change in the plan, sorted by address.
func (p *applyPlan) changes() []facts.Change {
	var list []facts.Change
	for _, e := range p.instances {
		if e.action == "" {
			continue
		}
		c := facts.Change{Address: e.Address, Deposed: e.Deposed, Action: e.action, Provider: e.Provider, InCluster: e.InCluster(), Triggered: e.triggered}
		if e.Attributes != nil {
			c.Identity = e.Identity()
		}
		c.Addressed = e.action.Removes() && e.MayBeMachine() && len(e.IPs()) > 0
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

// declared returns the instances that the configuration still declares.
func (p *applyPlan) declared() []*state.Instance {
	return p.where(func(e plannedChange) bool { return e.after != nil })
}

// removedOrNotFound returns what the plan deletes or did not find. It leaves out what cannot be a machine: a local file that
// this checkout lacks, and whatever depends on an RKE cluster, since that needs its machines first.
func (p *applyPlan) removedOrNotFound(st *state.State) []*state.Instance {
	lost := lists.Filter(p.notFound(st), func(o *state.Instance) bool { return facts.ProviderOf(o.Address) != "local" })
	rkes := lists.Filter(st.Instances, func(o *state.Instance) bool { return o.Type == state.RKEType })
	made := state.Dependents(st.Instances, rkes)
	return append(lost, p.where(func(e plannedChange) bool { return e.action.Removes() && !made[st.ByKey[e.stateKey]] })...)
}
