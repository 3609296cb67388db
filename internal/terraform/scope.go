package terraform

import (
	"errors"
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/spec"
)

// scope is what the spec asks for.
type scope struct {
	all           bool
	targets, keep []address.Address
	// machines is set when each target is one node's machine.
	machines bool
	// outline is empty where only a state is at hand.
	outline outline
}

func parseScope(cfg spec.Terraform) (scope, error) {
	if cfg.All == (len(cfg.Targets) > 0) {
		return scope{}, problem(spec.CodeTerraformTargets,
			"list the resources and modules to destroy in terraform.targets, or set `all: true` for the whole state",
			"the terraform section needs exactly one of `targets` and `all: true`")
	}
	targets, targetsErr := parseAll("targets", cfg.Targets)
	keep, keepErr := parseAll("keep", cfg.Keep)
	return scope{all: cfg.All, targets: targets, keep: keep}, errors.Join(targetsErr, keepErr)
}

func parseAll(list string, texts []string) ([]address.Address, error) {
	var parsed []address.Address
	for _, text := range texts {
		a, err := address.Parse(text)
		if err != nil {
			return nil, problem(spec.CodeTerraformTargets, "correct terraform."+list, "%v", err)
		}
		parsed = append(parsed, a)
	}
	return parsed, nil
}

// keeps reports whether a is to stay, by terraform.keep or by a removed block.
func (s scope) keeps(a address.Address) bool {
	return address.Kept(s.targets, s.keep, a) || s.outline.forgets(a)
}

// names reports whether the spec itself asks for a to go.
func (s scope) names(a address.Address) bool {
	_, targeted := address.Narrowest(s.targets, a)
	return (s.all || targeted) && !s.keeps(a)
}

// sweeps reports whether a is asked for only because `all` or a module covers it.
func (s scope) sweeps(a address.Address) bool {
	target, _ := address.Narrowest(s.targets, a)
	return s.names(a) && target.Resource.Name == ""
}

// singlesOut reports whether a is asked for by a target with an index, or as a node's machine.
func (s scope) singlesOut(a address.Address) bool {
	target, targeted := address.Narrowest(s.targets, a)
	return targeted && (s.machines || len(target.Keys()) > 0) && !s.keeps(a)
}

// checkKeep refuses what could destroy something that was meant to stay, such as a slip in a key.
func (s scope) checkKeep(st *state, c *config) error {
	for _, target := range s.targets {
		if !s.machines && s.outline.forgets(target) && st.holds(target) {
			return problem(spec.CodeTerraformTargets, "take it out of terraform.targets, or set `destroy = true` in that block's lifecycle",
				"%s is in terraform.targets, but a removed block says not to destroy it", target)
		}
	}
	for _, kept := range s.keep {
		block := kept.Block()
		switch {
		case st.holds(kept):
		case !c.declares(kept):
			return typo("keep", kept, "nothing in the state or the configuration", st, c)
		case slices.ContainsFunc(st.objects, func(o *object) bool { return block.Covers(o.addr.Block()) && s.names(o.addr) }):
			return typo("keep", kept, "no instance in the state", st, c)
		}
	}
	return nil
}

// machineScope lets keep win however broad it is, since it was written without these targets in view.
func machineScope(cfg spec.Terraform, machines []string) (scope, error) {
	targets, targetsErr := parseAll("targets", machines)
	keep, keepErr := parseAll("keep", cfg.Keep)
	targets = slices.DeleteFunc(targets, func(machine address.Address) bool {
		_, kept := address.Narrowest(keep, machine)
		return kept
	})
	return scope{targets: targets, keep: keep, machines: true}, errors.Join(targetsErr, keepErr)
}
