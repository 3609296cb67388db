package terraform

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/internal/terraform/config"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// destroyPlan is a saved destroy plan, compared with what was selected.
type destroyPlan struct {
	state.Selection
	// planned are the selected instances that the plan acts on, as the refresh found them.
	planned []*state.Instance
	actions map[state.Key]facts.Action
	// notFound are the selected instances that the refresh did not find.
	notFound []*state.Instance
	// unselected is the rest of what the plan acts on.
	unselected []*state.Instance
	// stateCopy is set when the plan was made on a copy of the state.
	stateCopy *cli.StateCopy
}

// planDestroy makes and checks the destroy plan for a selection. With no targets the plan is for the whole state.
func planDestroy(ctx context.Context, tf *cli.Runner, sel state.Selection, targets []string) (*destroyPlan, error) {
	p := &destroyPlan{Selection: sel, actions: map[state.Key]facts.Action{}}
	toDestroy := sel.ToDestroy()
	if len(toDestroy) > maxChanges {
		return p, fault.New(spec.CodeTerraformTargets, "destroy them in several runs, with narrower terraform.targets",
			"%d resources would be destroyed, and one run takes at most %d", len(toDestroy), maxChanges)
	}
	if len(toDestroy) == 0 {
		return p, tf.Probe(ctx)
	}
	saved, err := p.save(ctx, tf, targets)
	if err != nil {
		return p, err
	}
	if err := p.classify(saved.ResourceChanges); err != nil {
		return p, err
	}
	return p, checkDestroyPlan(tf, p)
}

// lacksInstance matches what Terraform says of a reference to an instance that is declared, and has left the state.
var lacksInstance = regexp.MustCompile(`Invalid (index|for_each argument|count argument)`)

// save makes the plan, on the real state if it can.
func (p *destroyPlan) save(ctx context.Context, tf *cli.Runner, targets []string) (*tfjson.Plan, error) {
	keptDependents := p.KeptDependents()
	if len(keptDependents) == 0 {
		// Terraform fails on an expression that refers to a node or a cluster that has gone. On the copy it evaluates none.
		// Any other error of a plan for everything stands, since it would stop the user's own destroy too, maybe on purpose.
		saved, err := tf.PlanDestroy(ctx, targets)
		if !fault.Is(err, spec.CodeTerraformPlan, spec.CodeTerraformFailed) || targets == nil && !lacksInstance.MatchString(err.Error()) {
			return saved, err
		}
	}
	p.stateCopy = tf.NewStateCopy()
	return p.stateCopy.Plan(ctx, p.Selection, keptDependents)
}

// classify sorts the plan's changes into planned, notFound and unselected.
func (p *destroyPlan) classify(changes []*tfjson.ResourceChange) error {
	found := map[state.Key]bool{}
	for _, rc := range changes {
		if rc.Mode != tfjson.ManagedResourceMode || rc.Change.Actions.NoOp() {
			continue
		}
		e, err := newPlannedChange(rc, p.State)
		if err != nil {
			return err
		}
		o := e.Instance
		found[e.Key], found[e.stateKey], p.actions[e.Key] = true, true, e.action
		if p.Destroys(o) {
			p.planned = append(p.planned, o)
		} else {
			p.unselected = append(p.unselected, o)
		}
	}
	p.notFound = lists.Filter(p.ToDestroy(), func(o *state.Instance) bool { return !found[o.Key] })
	return nil
}

// removed is everything that will leave the state.
func (p *destroyPlan) removed() []*state.Instance { return slices.Concat(p.planned, p.notFound) }

// changes returns the instances' changes, sorted by address. One that was not found counts as deleted from the state.
func (p *destroyPlan) changes(instances []*state.Instance) []facts.Change {
	var list []facts.Change
	for _, o := range instances {
		list = append(list, facts.Change{
			Address: o.Address, Deposed: o.Deposed, Action: cmp.Or(p.actions[o.Key], facts.ActionDelete),
			Identity: o.Identity(), Provider: o.Provider, InCluster: o.InCluster(), Order: p.OrderOf(o),
			Owner: p.Owners[o.Key], MayHaveMachines: o.MayHaveMachines(), Status: facts.ChangeFound,
		})
	}
	return sortChanges(list)
}

// allChanges returns the changes to everything that will leave the state, with what was not found marked so.
func (p *destroyPlan) allChanges() []facts.Change {
	gone := p.changes(p.notFound)
	for i := range gone {
		gone[i].Status = facts.ChangeNotFound
	}
	all, roles := sortChanges(append(gone, p.changes(p.planned)...)), p.Roles()
	for i, c := range all {
		all[i].ResourceRole = roles[state.KeyOf(c)]
	}
	return all
}

func providersOf(instances []*state.Instance) []string {
	return lists.Distinct(lists.Map(instances, func(o *state.Instance) string { return cmp.Or(o.Provider, facts.ProviderOf(o.Address)) })...)
}

// refreshed returns the state's instances, with the refreshed attributes of those in the plan.
func (p *destroyPlan) refreshed() []*state.Instance {
	fresh := state.KeySet(p.planned)
	return append(lists.Filter(p.State.Instances, func(o *state.Instance) bool { return !fresh[o.Key] }), p.planned...)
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

// notes are what an operator should know before approving.
func (p *destroyPlan) notes(c *config.Config) []string {
	var notes []string
	note := func(format string, names []string) {
		if len(names) > 0 {
			notes = append(notes, fmt.Sprintf(format, few(names)))
		}
	}
	leaving := p.removed()
	staying := lists.Filter(p.State.Instances, func(o *state.Instance) bool { return !p.Destroys(o) })
	unmatched := lists.Filter(p.Scope.Targets, func(target address.Address) bool { return !p.State.Contains(target) })
	note("nothing in the state matches %s, so there is nothing to destroy for it", lists.Map(unmatched, address.Address.String))
	note("deleting a cluster in Rancher also removes what Rancher keeps for it; if it takes these, Terraform will drop them from the state: %s",
		state.Addresses(lists.Filter(leaving, (*state.Instance).InRancher)))
	note("deleting a cluster in Rancher also removes what Rancher keeps for it; if it takes these, which are not targets, the next apply creates them again: %s",
		state.Addresses(lists.Filter(staying, (*state.Instance).InRancher)))
	note("these live inside a cluster and are not to be destroyed; if their cluster goes, Terraform can no longer refresh them: %s",
		state.Addresses(lists.Filter(staying, (*state.Instance).InCluster)))
	ordered := func(order facts.Order) []string {
		return state.Addresses(lists.Filter(leaving, func(o *state.Instance) bool { return p.OrderOf(o) == order }))
	}
	note("destroyed while the cluster still answers, since they depend on what is in it: %s", ordered(facts.OrderEarly))
	note("destroyed in the last step although they live inside a cluster, since nodes or their cluster depend on them: %s", ordered(facts.OrderLast))
	if len(staying) > 0 {
		note("the configuration still declares %s; unless you remove them, the next apply brings them back; until then, outputs may be stale",
			state.Addresses(lists.Filter(leaving, func(o *state.Instance) bool { return c.Declares(o.Addr) })))
	}
	note("kept although they depend on what is destroyed, so the next apply may update or replace them: %s", state.Addresses(p.KeptDependents()))
	note("kept because something that stays depends on them; one goes only when terraform.targets names it: %s", state.Addresses(p.KeptDependencies()))
	note("kept because a removed block says not to destroy them: %s", state.Addresses(p.Forgotten()))
	if gap, last := countGap(leaving, staying); gap != "" {
		notes = append(notes, fmt.Sprintf("do not lower count afterwards: that would create %s again and destroy the live %s; "+
			"first renumber with `state mv` or moved blocks, or change to for_each", gap, last))
	}
	return notes
}

// countGap finds a counted instance that goes while a higher one stays: a machine, if there is one.
func countGap(leaving, staying []*state.Instance) (gap, last string) {
	highest := map[string]int{}
	for _, o := range staying {
		for _, level := range o.Addr.Levels() {
			n, _ := strconv.Atoi(level.Key) // 0 for any key but a count index
			highest[level.All.String()] = max(highest[level.All.String()], n)
		}
	}
	for _, o := range slices.Concat(lists.Filter(leaving, (*state.Instance).IsMachine), leaving) {
		for _, level := range o.Addr.Levels() {
			if n, err := strconv.Atoi(level.Key); err == nil && highest[level.All.String()] > n {
				return level.Instance.String(), fmt.Sprintf("%s[%d]", level.All, highest[level.All.String()])
			}
		}
	}
	return "", ""
}
