package terraform

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/internal/terraform/config"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// findUndeclared returns those of the instances that the configuration does not declare, and a clause that says so.
type findUndeclared func([]*state.Instance) ([]*state.Instance, string)

// checkScope runs the checks that every inspection and every destroy must pass.
func checkScope(tf *cli.Runner, sel state.Selection, undeclared findUndeclared) error {
	err := checkKeep(sel, tf.Config, undeclared)
	if sel.Scope.All {
		return errors.Join(err, state.CheckOneCluster(sel.State.Instances))
	}
	return err
}

// checkKeep refuses a spec that could destroy something that was meant to stay, as a typo in an instance key or a renamed block could.
func checkKeep(sel state.Selection, c *config.Config, undeclared findUndeclared) error {
	s, st := sel.Scope, sel.State
	for _, target := range s.Targets {
		if !s.ByMachine && s.Outline.Forgets(target) && st.Contains(target) {
			return fault.New(spec.CodeTerraformTargets, "take it out of terraform.targets, or set `destroy = true` in that block's lifecycle",
				"%s is in terraform.targets, but a removed block says not to destroy it", target)
		}
	}
	for _, kept := range s.Keep {
		if st.Contains(kept) {
			continue
		}
		block, fix := kept.Block(), "correct terraform.keep"+nearestAddressHint(kept, st.Instances, c)
		if !c.Declares(kept) {
			return fault.New(spec.CodeTerraformTargets, fix, "%s in terraform.keep matches nothing in the state or the configuration", kept)
		}
		if old, why := undeclared(ofTypesIn(c, sel.ToDestroy(), kept)); len(old) > 0 {
			names := few(state.Addresses(old))
			return fault.New(spec.CodeTerraformTargets, "in terraform.keep, use the address that the state has: "+names,
				"%s in terraform.keep matches nothing in the state, and the plan destroys %s, %s", kept, names, why)
		}
		if slices.ContainsFunc(st.Instances, func(o *state.Instance) bool { return block.Covers(o.Addr.Block()) && s.Includes(o.Addr) }) {
			return fault.New(spec.CodeTerraformTargets, fix, "%s in terraform.keep matches no instance in the state", kept)
		}
	}
	return nil
}

// checkSameMachine refuses a machine whose id was given to another one before preflight: the state has the old name or UUID,
// and the refresh found the new one.
func checkSameMachine(tf *cli.Runner, recorded, fresh *state.Instance) error {
	if recorded == nil || !recorded.IsMachine() {
		return nil
	}
	for _, path := range recorded.NamePaths() {
		was, is := recorded.Attributes.First(path), fresh.Attributes.First(path)
		if was != "" && is != "" && was != is {
			return fault.New(spec.CodeIdentityChanged,
				fmt.Sprintf("if it is still your machine, run `%s`; if not, run `%s`",
					tf.CommandLine("apply -refresh-only"), tf.CommandLine("state rm "+prose.ShellWord(recorded.Address))),
				"the machine behind the id of %s has another %s than the state records", recorded.Address, path)
		}
	}
	return nil
}

func checkDestroyPlan(tf *cli.Runner, p *destroyPlan) error {
	var overreach error
	if along := resourcesIfMany(p.unselected); len(along) > 0 {
		overreach = fault.New(spec.CodeTerraformOverreach,
			"add each to terraform.targets to destroy it too, or to terraform.keep to keep it",
			"Terraform would also destroy what depends on the targets: %s", few(along))
	}
	for _, o := range p.planned {
		if err := checkSameMachine(tf, p.State.ByKey[o.Key], o); err != nil {
			return errors.Join(overreach, err)
		}
	}
	return overreach
}

// resourcesIfMany names whole resources when a message has no room for each instance.
func resourcesIfMany(instances []*state.Instance) []string {
	if len(instances) <= maxNames {
		return state.Addresses(instances)
	}
	return lists.Distinct(lists.Map(instances, (*state.Instance).Resource)...)
}

// checkApplyPlan runs the checks that an apply must pass, whatever was approved.
func checkApplyPlan(tf *cli.Runner, p *applyPlan, st *state.State) error {
	var problems []error
	if n := len(p.changes()); n > maxChanges {
		problems = append(problems, fault.New(spec.CodeTerraformPlan, "change the configuration in smaller steps",
			"the plan has %d changes, and one run takes at most %d", n, maxChanges))
	}
	if toDestroy := p.where(func(e plannedChange) bool { return e.IsCluster() && e.action.Removes() }); len(toDestroy) > 0 {
		problems = append(problems, fault.New(spec.CodeTerraformCluster,
			"if the cluster is to go, take it down with `sundown destroy` first; if not, undo the change to the configuration",
			"the plan deletes or replaces the cluster itself: %s", few(state.Addresses(toDestroy))))
	}
	for _, e := range p.instances {
		if e.action.Removes() || e.action == facts.ActionUpdate {
			if err := checkSameMachine(tf, st.ByKey[e.stateKey], e.Instance); err != nil {
				return errors.Join(append(problems, err)...)
			}
		}
	}
	return errors.Join(problems...)
}

// maxNames is how many names a message has room for.
const maxNames = 8

func few(names []string) string { return prose.Few(names, maxNames) }
