package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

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

// Outline reads every module. A removed block without `destroy` destroys in Terraform and forgets in
// OpenTofu, so it is taken to forget unless the program is surely Terraform.
func (c *Config) Outline(surelyTerraform bool) state.Outline {
	l := state.Outline{References: map[string][]state.Reference{}, Optional: map[string]bool{}}
	c.outlineModule(&l, c.root.Dir, "", surelyTerraform)
	for call, dir := range c.moduleDirs {
		if call != "" {
			c.outlineModule(&l, dir, "module."+strings.ReplaceAll(call, ".", ".module.")+".", surelyTerraform)
		}
	}
	return l
}

func (c *Config) outlineModule(l *state.Outline, dir, prefix string, destroys bool) {
	for _, block := range c.blocks(dir, "removed") {
		readRemoved(l, block, prefix, destroys)
	}
	for _, block := range c.blocks(dir, "resource", "module") {
		name := prefix + blockName(block)
		l.References[name] = append(l.References[name], referencesIn(block.Body)...)
		if n := argument(block, "count"); n != nil {
			l.Optional[name] = atMostOne(n.Expr)
		}
	}
}

func readRemoved(l *state.Outline, block *hcl.Block, prefix string, destroys bool) {
	content, _, _ := block.Body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "lifecycle"}}})
	for _, lifecycle := range content.Blocks {
		if destroy := argument(lifecycle, "destroy"); destroy != nil {
			destroys = literal(destroy.Expr) == true
		}
	}
	if from := argument(block, "from"); from != nil && !destroys {
		steps, _ := hcl.AbsTraversalForExpr(from.Expr)
		if a, err := address.Parse(prefix + strings.TrimPrefix(dotted(steps), "resource.")); err == nil && len(steps) > 0 {
			l.Forgotten = append(l.Forgotten, a)
		}
	}
}

func referencesIn(body hcl.Body) []state.Reference {
	var found []state.Reference
	attributes, _ := body.JustAttributes() // it complains of nested blocks, and still returns the rest
	for name, attribute := range attributes {
		for _, steps := range attribute.Expr.Variables() {
			if name != "count" && name != "for_each" {
				_, constantKey := steps[min(2, len(steps)-1)].(hcl.TraverseIndex)
				found = append(found, state.Reference{Name: dotted(steps[:min(2, len(steps))]), ConstantKey: constantKey})
			}
		}
	}
	if native, ok := body.(*hclsyntax.Body); ok {
		for _, nested := range native.Blocks {
			found = append(found, referencesIn(nested.Body)...)
		}
	}
	return found
}

// dotted returns a traversal's names, without its keys.
func dotted(steps hcl.Traversal) string {
	var names []string
	for _, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			names = append(names, step.Name)
		case hcl.TraverseAttr:
			names = append(names, step.Name)
		}
	}
	return strings.Join(names, ".")
}

// atMostOne recognises `var.enabled ? 1 : 0`.
func atMostOne(count hcl.Expression) bool {
	choice, ok := count.(*hclsyntax.ConditionalExpr)
	if !ok {
		return false
	}
	both := state.ScalarText(literal(choice.TrueResult)) + " " + state.ScalarText(literal(choice.FalseResult))
	return both == "1 0" || both == "0 1"
}
