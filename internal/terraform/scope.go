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

func (s scope) keeps(a address.Address) bool { return address.Kept(s.targets, s.keep, a) }

// names reports whether the spec itself asks for a to go.
func (s scope) names(a address.Address) bool {
	_, targeted := address.Narrowest(s.targets, a)
	return (s.all || targeted) && !s.keeps(a)
}

// singlesOut reports whether a is asked for by a target with an index, or as a node's machine.
func (s scope) singlesOut(a address.Address) bool {
	target, targeted := address.Narrowest(s.targets, a)
	return targeted && (s.machines || len(target.Keys()) > 0) && !s.keeps(a)
}

// checkKeep is stricter, because a slip in a key here would destroy what was meant to stay.
func (s scope) checkKeep(st *state, c *config) error {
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
