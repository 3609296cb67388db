package config

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/terraform/state"
)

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
