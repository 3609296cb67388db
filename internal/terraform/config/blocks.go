package config

import (
	"maps"
	"slices"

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

// isMachineBlock counts a cloud's cluster for its machines, and a terraform_data as a machine only if its input is written out as an object with an address.
func isMachineBlock(block *hcl.Block) bool {
	if !state.IsMachineType(block.Labels[0]) && !state.IsHostedType(block.Labels[0]) || block.Type != "resource" {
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
	levels := a.Levels()
	for i, level := range levels {
		how, ok := c.declared[level.All.Block().String()]
		whole := level.Key == "" && i == len(levels)-1
		if !ok || !whole && how != repetitionOf(level.Key) {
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

// AllInstancesOf widens a to all the instances that a mistyped key could have meant.
func (c *Config) AllInstancesOf(a address.Address) address.Address {
	for _, level := range a.Block().Levels() {
		if c.declared[level.All.String()] != single {
			return level.All
		}
	}
	return a.Block()
}

// MachinesIn returns addresses under which the scope may cover a declared machine.
func (c *Config) MachinesIn(sc state.Scope) []address.Address {
	return lists.Map(lists.Filter(c.machines, func(block address.Address) bool {
		return sc.All || slices.ContainsFunc(sc.Targets, func(target address.Address) bool { return target.Block().Covers(block) })
	}), c.AllInstancesOf)
}

// HasHostedClusterIn reports whether the scope covers a block that declares a cloud's cluster.
func (c *Config) HasHostedClusterIn(sc state.Scope) bool {
	return slices.ContainsFunc(c.MachinesIn(sc), func(block address.Address) bool { return state.IsHostedType(block.Type()) })
}

// DeclaresMachine reports whether o's block declares machines.
func (c *Config) DeclaresMachine(o *state.Instance) bool {
	return slices.ContainsFunc(c.machines, func(block address.Address) bool { return block.Covers(o.Addr.Block()) })
}
