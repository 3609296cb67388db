package state

import (
	"errors"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/spec"
)

// Scope is what the spec asks to destroy.
type Scope struct {
	address.Scope
	// ByMachine is set when each target is one node's machine.
	ByMachine bool
	// NodeResources are the addresses that nodes give as their own.
	NodeResources []address.Address
	// Outline is empty where only a state is at hand.
	Outline Outline
}

// ParseScope reads the spec's all, targets and keep.
func ParseScope(cfg spec.Terraform) (Scope, error) {
	if cfg.All == (len(cfg.Targets) > 0) {
		return Scope{}, fault.New(spec.CodeTerraformTargets,
			"list the resources and modules to destroy in terraform.targets, or set `all: true` for the whole state",
			"the terraform section needs exactly one of `targets` and `all: true`")
	}
	targets, targetsErr := parseAll("targets", cfg.Targets)
	keep, keepErr := parseAll("keep", cfg.Keep)
	return Scope{Scope: address.Scope{All: cfg.All, Targets: targets, Keep: keep}}, errors.Join(targetsErr, keepErr)
}

func parseAll(list string, texts []string) ([]address.Address, error) {
	parsed, err := address.ParseAll(texts...)
	if err != nil {
		return nil, fault.New(spec.CodeTerraformTargets, "correct terraform."+list, "%v", err)
	}
	return parsed, nil
}

// mustStay reports whether a is to stay, by terraform.keep or by a removed block.
func (s Scope) mustStay(a address.Address) bool {
	return s.Keeps(a) || s.Outline.Forgets(a)
}

// Includes reports whether the spec itself asks to destroy a.
func (s Scope) Includes(a address.Address) bool { return s.Covers(a) && !s.mustStay(a) }

// includesBroadly reports whether a is asked for only because `all` or a module covers it.
func (s Scope) includesBroadly(a address.Address) bool {
	target, _ := s.Target(a)
	return s.Includes(a) && target.Resource.Name == ""
}

// targetsInstance reports whether a is asked for by a target with an index, or as a node's machine.
func (s Scope) targetsInstance(a address.Address) bool {
	target, targeted := s.Target(a)
	return targeted && (s.ByMachine || len(target.Keys()) > 0) && !s.mustStay(a)
}

// ParseMachineScope takes the machines in place of the spec's targets.
func ParseMachineScope(cfg spec.Terraform, machines []string) (Scope, error) {
	targets, targetsErr := parseAll("targets", machines)
	keep, keepErr := parseAll("keep", cfg.Keep)
	return Scope{Scope: address.MachineScope(targets, keep), ByMachine: true}, errors.Join(targetsErr, keepErr)
}
