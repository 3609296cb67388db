package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/terraform/state"
)

// repetition is the argument that gives a block its instances, if it has one.
type repetition string

const (
	single  repetition = ""
	count   repetition = "count"
	forEach repetition = "for_each"
)

// declare records the blocks of the module in dir, and of those that it calls.
func (c *Config) declare(dir, prefix, call string) {
	for _, block := range c.blocks(dir, "resource", "data", "module") {
		name := prefix + blockName(block)
		how := c.declared[name] // an override file declares it a second time
		for _, r := range []repetition{count, forEach} {
			if argument(block, string(r)) != nil {
				how = r
			}
		}
		c.declared[name] = how
		if a, err := address.Parse(name); err == nil && isMachineBlock(block) {
			c.machines = append(c.machines, a)
		}
		if child, ok := c.moduleDirs[call+block.Labels[0]]; ok && block.Type == "module" {
			c.declare(child, name+".", call+block.Labels[0]+".")
		}
	}
}

// isMachineBlock knows a terraform_data for a machine only if its input is written out as an object.
func isMachineBlock(block *hcl.Block) bool {
	if !state.IsMachineType(block.Labels[0]) || block.Type != "resource" {
		return false
	}
	if block.Labels[0] != "terraform_data" {
		return true
	}
	input := argument(block, "input")
	if input == nil {
		return false
	}
	pairs, _ := hcl.ExprMap(input.Expr)
	return slices.ContainsFunc(pairs, func(pair hcl.KeyValuePair) bool { return literal(pair.Key) == "address" })
}

// Declares reports whether the configuration has a's block, with keys of the kind that a gives.
func (c *Config) Declares(a address.Address) bool {
	var steps []address.Step
	for _, m := range a.Modules {
		steps = append(steps, address.Step{Name: "module." + m.Name, Key: m.Key})
	}
	if a.Resource.Name != "" {
		steps = append(steps, a.Resource)
	}
	name := ""
	for i, step := range steps {
		name = strings.TrimPrefix(name+"."+step.Name, ".")
		how, ok := c.declared[name]
		whole := step.Key == "" && i == len(steps)-1
		if !ok || !whole && how != repetitionOf(step.Key) {
			return false
		}
	}
	return true
}

func repetitionOf(key string) repetition {
	switch {
	case key == "":
		return single
	case key[0] == '"':
		return forEach
	}
	return count
}

// DeclaredBlocks returns the address of every block, sorted.
func (c *Config) DeclaredBlocks() []string { return slices.Sorted(maps.Keys(c.declared)) }

// DeclaresType reports whether any module has a resource of the type.
func (c *Config) DeclaresType(resourceType string) bool {
	return slices.ContainsFunc(c.DeclaredBlocks(), func(name string) bool { return state.TypeOf(name) == resourceType })
}

// SingleInstances returns the resources with no count or for_each on the way to them.
func (c *Config) SingleInstances() []*state.Instance {
	var found []*state.Instance
	for _, name := range c.DeclaredBlocks() {
		a, err := address.Parse(name)
		if err == nil && a.Resource.Name != "" && c.declared[name] == single && c.Declares(a) {
			found = append(found, &state.Instance{Key: state.Key{Address: name}, Addr: a, Block: name, Type: a.Type()})
		}
	}
	return found
}

// AllInstancesOf widens a to all the instances that a slip in a key could have meant.
func (c *Config) AllInstancesOf(a address.Address) address.Address {
	block := a.Block()
	for i := range block.Modules {
		if call := (address.Address{Modules: block.Modules[:i+1]}); c.declared[call.String()] != single {
			return call
		}
	}
	return block
}

// MachinesIn returns addresses under which the scope may cover a declared machine.
func (c *Config) MachinesIn(sc state.Scope) []address.Address {
	return lists.Map(lists.Filter(c.machines, func(block address.Address) bool {
		return sc.All || slices.ContainsFunc(sc.Targets, func(target address.Address) bool { return target.Block().Covers(block) })
	}), c.AllInstancesOf)
}

// DeclaresMachine reports whether o's block declares machines.
func (c *Config) DeclaresMachine(o *state.Instance) bool {
	return slices.ContainsFunc(c.machines, func(block address.Address) bool { return block.Covers(o.Addr.Block()) })
}
