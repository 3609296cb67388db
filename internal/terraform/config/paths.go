package config

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/terraform/state"
)

// unknownPart stands in a path for a part that only Terraform can work out.
const unknownPart = "\x00"

// pathEvaluator works out which paths an expression could give. It takes both results of a condition and every member of a
// collection, since a path too many costs at most another approval.
type pathEvaluator struct {
	config *Config
	// given are the values of the root's variables.
	given map[string][]any
	dir   string
	// call is the block that calls this module, in the module of caller. The root has neither.
	call   *hcl.Block
	caller *pathEvaluator
	// block is the one that holds the expression.
	block *hcl.Block
	// steps bounds the work on one path, since references may run in a circle.
	steps *int
}

func (e pathEvaluator) paths(exprs ...hcl.Expression) []string {
	e.steps = new(int)
	return e.union(exprs...)
}

func (e pathEvaluator) union(exprs ...hcl.Expression) []string {
	var all []string
	for _, expr := range exprs {
		all = append(all, e.texts(expr)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

func (e pathEvaluator) texts(expr hcl.Expression) []string {
	const maxSteps = 5000
	if *e.steps++; *e.steps > maxSteps {
		return []string{unknownPart}
	}
	switch x := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return textsIn(literal(x))
	case *hclsyntax.TemplateExpr:
		return product("", lists.Map(x.Parts, func(part hclsyntax.Expression) []string { return e.texts(part) }))
	case *hclsyntax.TemplateWrapExpr:
		return e.texts(x.Wrapped)
	case *hclsyntax.ParenthesesExpr:
		return e.texts(x.Expression)
	case *hclsyntax.ConditionalExpr:
		return e.union(x.TrueResult, x.FalseResult)
	case *hclsyntax.IndexExpr:
		return e.texts(x.Collection)
	case *hclsyntax.RelativeTraversalExpr:
		return e.texts(x.Source)
	case *hclsyntax.TupleConsExpr:
		return e.union(x.ExprList()...)
	case *hclsyntax.ObjectConsExpr:
		var members []hcl.Expression
		for _, pair := range x.ExprMap() {
			members = append(members, pair.Key, pair.Value)
		}
		return e.union(members...)
	case *hclsyntax.ObjectConsKeyExpr:
		if name := hcl.ExprAsKeyword(x); name != "" {
			return []string{name}
		}
		return e.texts(x.Wrapped)
	case *hclsyntax.ForExpr:
		return append(e.union(x.CollExpr, x.ValExpr), unknownPart)
	case *hclsyntax.ScopeTraversalExpr:
		return e.reference(x.Traversal)
	case *hclsyntax.FunctionCallExpr:
		return e.function(x.Name, x.ExprCall().Arguments)
	case hclsyntax.Expression:
		return []string{unknownPart}
	}
	return e.union(templatesIn(literal(expr))...)
}

// templatesIn parses the strings of a value in Terraform's JSON syntax.
func templatesIn(value any) (templates []hcl.Expression) {
	for _, text := range textsIn(value) {
		if expr, diags := hclsyntax.ParseTemplate([]byte(text), "", hcl.InitialPos); !diags.HasErrors() {
			templates = append(templates, expr)
		}
	}
	return templates
}

// textsIn returns a value's keys and scalars.
func textsIn(value any) (texts []string) {
	state.Walk(value, nil, func(keys []string, text string) { texts = append(append(texts, keys...), text) })
	if value == "" {
		return []string{""}
	}
	return slices.Compact(slices.Sorted(slices.Values(texts)))
}

// product joins one text of each part, in every way.
func product(separator string, parts [][]string) []string {
	const most = 4096
	joined := []string{""}
	for i, part := range parts {
		if len(part) == 0 || len(part)*len(joined) > most {
			part = []string{unknownPart}
		}
		var next []string
		for _, left := range joined {
			for _, right := range part {
				next = append(next, left+strings.Repeat(separator, min(i, 1))+right)
			}
		}
		joined = next
	}
	return joined
}

var (
	// passThroughFunctions return their arguments, or members of them.
	passThroughFunctions = strings.Fields("abspath pathexpand sensitive nonsensitive tostring toset tolist tomap try coalesce lookup " +
		"element one merge concat flatten distinct compact sort keys values")
	formatVerb = regexp.MustCompile(`%[^a-z%]*[a-z]`)
)

func (e pathEvaluator) function(name string, args []hcl.Expression) []string {
	switch {
	case slices.Contains(passThroughFunctions, name):
		return e.union(args...)
	case name == "dirname":
		return lists.Map(e.union(args...), func(path string) string { return path + "/.." })
	case name == "fileset" && len(args) == 2:
		return e.texts(args[1])
	case name == "join" && len(args) == 2:
		if members, diags := hcl.ExprList(args[1]); !diags.HasErrors() && literal(args[0]) == "/" {
			return product("/", lists.Map(members, e.texts))
		}
	case name == "format" && len(args) > 0:
		layout, _ := literal(args[0]).(string)
		between, verbs := formatVerb.Split(layout, -1), formatVerb.FindAllString(layout, -1)
		if len(between) != len(args) {
			break
		}
		parts := [][]string{{between[0]}}
		for i, verb := range verbs {
			value := []string{unknownPart}
			if verb == "%s" || verb == "%v" {
				value = e.texts(args[i+1])
			}
			parts = append(parts, value, []string{between[i+1]})
		}
		return product("", parts)
	}
	return []string{unknownPart}
}

func (e pathEvaluator) reference(ref hcl.Traversal) []string {
	var attribute hcl.TraverseAttr
	if len(ref) > 1 {
		attribute, _ = ref[1].(hcl.TraverseAttr)
	}
	var sources []*hcl.Attribute
	switch root, name := ref.RootName(), attribute.Name; {
	case root == "path" && name == "module":
		relative, _ := filepath.Rel(e.config.root.Dir, e.dir) // both are absolute
		return []string{relative}
	case root == "path":
		return []string{"."}
	case root == "terraform" && name == "workspace":
		return []string{e.config.root.Workspace}
	case root == "var" && e.caller == nil:
		return slices.Concat(lists.Map(e.given[name], textsIn)...)
	case root == "var" && argument(e.call, name) != nil:
		outer := *e.caller
		outer.block, outer.steps = e.call, e.steps
		return outer.texts(argument(e.call, name).Expr)
	case root == "var":
		declared := lists.Filter(e.config.blocks(e.dir, "variable"), func(b *hcl.Block) bool { return b.Labels[0] == name })
		sources = lists.Map(declared, func(b *hcl.Block) *hcl.Attribute { return argument(b, "default") })
	case root == "local":
		sources = lists.Map(e.config.blocks(e.dir, "locals"), func(b *hcl.Block) *hcl.Attribute { return argument(b, name) })
	case root == "each":
		sources = append(sources, argument(e.block, "for_each"))
	}
	if sources = lists.Filter(sources, func(a *hcl.Attribute) bool { return a != nil }); len(sources) == 0 {
		return []string{unknownPart}
	}
	return e.union(lists.Map(sources, func(a *hcl.Attribute) hcl.Expression { return a.Expr })...)
}
