package terraform

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/sundown/sundown/internal/address"
)

// outline is what the configuration says of a block, and a state does not. The zero value knows of none.
type outline struct {
	// references are those in each block, outside its count or for_each.
	references map[string][]hcl.Traversal
	// optional are the blocks whose count only turns them on or off.
	optional map[string]bool
	// forgotten are the blocks that Terraform is told to forget, and not to destroy.
	forgotten []address.Address
}

var outlined = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "resource", LabelNames: []string{"type", "name"}},
	{Type: "module", LabelNames: []string{"name"}},
	{Type: "removed"},
}}

func (m *module) outline() outline {
	l := outline{references: map[string][]hcl.Traversal{}, optional: map[string]bool{}}
	// A removed block that does not say destroys in Terraform, and forgets in OpenTofu. In doubt, it forgets.
	program, _ := filepath.EvalSymlinks(m.binary)
	destroys := strings.HasPrefix(filepath.Base(program), "terraform") && !InitialisedByOpenTofu(m.home.dir)
	l.read(m.config, m.config.root, "", destroys)
	for call, dir := range m.config.installed {
		if call != "" {
			l.read(m.config, dir, "module."+strings.ReplaceAll(call, ".", ".module.")+".", destroys)
		}
	}
	return l
}

func (l *outline) read(c *config, dir, prefix string, destroys bool) {
	for _, file := range configFiles(dir) {
		content, _, _ := c.body(file).PartialContent(outlined)
		for _, block := range content.Blocks {
			if block.Type == "removed" {
				l.readRemoved(block, prefix, destroys)
				continue
			}
			name := prefix + strings.TrimPrefix(block.Type+"."+strings.Join(block.Labels, "."), "resource.")
			l.references[name] = append(l.references[name], referencesIn(block.Body)...)
			if n := argument(block, "count"); n != nil {
				l.optional[name] = atMostOne(n.Expr)
			}
		}
	}
}

func (l *outline) readRemoved(block *hcl.Block, prefix string, destroys bool) {
	content, _, _ := block.Body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "lifecycle"}}})
	for _, lifecycle := range content.Blocks {
		if destroy := argument(lifecycle, "destroy"); destroy != nil {
			destroys = literal(destroy.Expr) == true
		}
	}
	if from := argument(block, "from"); from != nil && !destroys {
		steps, _ := hcl.AbsTraversalForExpr(from.Expr)
		if a, err := address.Parse(prefix + strings.TrimPrefix(dotted(steps), "resource.")); err == nil && len(steps) > 0 {
			l.forgotten = append(l.forgotten, a)
		}
	}
}

func (l outline) forgets(a address.Address) bool {
	return slices.ContainsFunc(l.forgotten, func(block address.Address) bool { return block.Covers(a.Block()) })
}

func referencesIn(body hcl.Body) []hcl.Traversal {
	var found []hcl.Traversal
	attributes, _ := body.JustAttributes() // it complains of nested blocks, and still returns the rest
	for name, attribute := range attributes {
		if name != "count" && name != "for_each" {
			found = append(found, attribute.Expr.Variables()...)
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
	both := scalar(literal(choice.TrueResult)) + " " + scalar(literal(choice.FalseResult))
	return both == "1 0" || both == "0 1"
}

// instance returns the keys that tell a from its siblings, unquoted, and the address that ends in the last of them.
func (l outline) instance(a address.Address) (keys []string, keyed address.Address) {
	note := func(at address.Address, key string) {
		if key != "" && !l.optional[at.Block().String()] {
			keys, keyed = append(keys, strings.Trim(key, `"`)), at
		}
	}
	for i, m := range a.Modules {
		note(address.Address{Modules: a.Modules[:i+1]}, m.Key)
	}
	note(a, a.Resource.Key)
	return keys, keyed
}

// uniform reports whether the block is known to make every instance alike, so that none is for one node.
func (l outline) uniform(block address.Address) bool {
	references, declared := l.references[block.String()]
	return declared && !slices.ContainsFunc(references, func(r hcl.Traversal) bool { return r.RootName() == "count" || r.RootName() == "each" })
}

// between returns the references in one block to a resource of its own module.
func (l outline) between(from, to string) []hcl.Traversal {
	var found []hcl.Traversal
	for _, r := range l.references[from] {
		if len(r) >= 2 && moduleOf(from)+dotted(r[:2]) == to {
			found = append(found, r)
		}
	}
	return found
}

// moduleOf returns what comes before a resource block's type.
func moduleOf(block string) string {
	names := strings.SplitAfter(block, ".")
	return strings.Join(names[:max(len(names)-2, 0)], "")
}

// picks reports whether every instance of from is given one and the same instance of to, as by network[0].
func (l outline) picks(from, to string) bool {
	return !l.optional[to] && slices.ContainsFunc(l.between(from, to), func(r hcl.Traversal) bool {
		_, indexed := r[min(2, len(r)-1)].(hcl.TraverseIndex)
		return indexed
	})
}
