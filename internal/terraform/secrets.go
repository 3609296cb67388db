package terraform

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	tfjson "github.com/hashicorp/terraform-json"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/sundown/sundown/internal/secret"
)

// secrets learns, from what Terraform reads and writes, the values that must not appear in a message.
type secrets struct{ secret.Set }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// redact returns text on one line, which also undoes Terraform's wrapping of it.
func (s secrets) redact(text string) string { return s.Redact(oneLine(text)) }

func (s secrets) addAll(value any) {
	walk(value, nil, func(_ []string, text string) { s.Add(text) })
}

// addNamed learns what lies under a key that sounds secret.
func (s secrets) addNamed(value any) { walk(value, nil, s.AddNamed) }

func (s secrets) addState(st *state) {
	for name, output := range st.outputs {
		s.addValue(name, output.Value, output.Sensitive)
	}
	for _, o := range slices.Concat(st.objects, st.sources) {
		s.addNamed(map[string]any(o.attrs))
		for _, path := range o.sensitive {
			s.addAll(follow(map[string]any(o.attrs), path))
		}
	}
}

func (s secrets) addValue(name string, value any, sensitive bool) {
	s.addNamed(map[string]any{name: value})
	if sensitive {
		s.addAll(value)
	}
}

// follow goes down a path of sensitive_attributes.
func follow(value any, path []pathStep) any {
	for _, step := range path {
		name := step.Value
		if index, ok := name.(map[string]any); ok {
			name = index["value"]
		}
		switch parent := value.(type) {
		case map[string]any:
			value = parent[scalar(name)]
		case []any:
			if i, err := strconv.Atoi(scalar(name)); err == nil && i >= 0 && i < len(parent) {
				value = parent[i]
			}
		}
	}
	return value
}

func (s secrets) addPlan(p *tfjson.Plan) {
	for _, rc := range p.ResourceChanges {
		s.addNamed(rc.Change.Before)
		s.addMarked(rc.Change.Before, rc.Change.BeforeSensitive)
		s.addNamed(rc.Change.After)
		s.addMarked(rc.Change.After, rc.Change.AfterSensitive)
	}
}

// addMarked learns the parts of value that are true in marks, which has the same shape.
func (s secrets) addMarked(value, marks any) {
	switch marks := marks.(type) {
	case bool:
		if marks {
			s.addAll(value)
		}
	case map[string]any:
		members, _ := value.(map[string]any)
		for name, mark := range marks {
			s.addMarked(members[name], mark)
		}
	case []any:
		elements, _ := value.([]any)
		for i := range min(len(marks), len(elements)) {
			s.addMarked(elements[i], marks[i])
		}
	}
}

var autoVarFile = regexp.MustCompile(`^(terraform|.*\.auto)\.tfvars(\.json)?$`)

// addVariables reads variables from where Terraform does, because a plan that fails tells none.
func (s secrets) addVariables(c *config, varFiles []string) {
	given := map[string][]any{}
	for _, file := range append(filesIn(c.root, autoVarFile), varFiles...) {
		assignments, _ := c.body(file).JustAttributes()
		for name, assignment := range assignments {
			given[name] = append(given[name], literal(assignment.Expr))
		}
	}
	for _, block := range c.blocks(c.root).OfType("variable") {
		name := block.Labels[0]
		ambient := os.Getenv("TF_VAR_" + name)
		values := append([]any{ambient}, given[name]...)
		if expr, diags := hclsyntax.ParseExpression([]byte(ambient), "", hcl.InitialPos); !diags.HasErrors() {
			values = append(values, literal(expr))
		}
		if fallback := argument(block, "default"); fallback != nil {
			values = append(values, literal(fallback.Expr))
		}
		s.addValue(name, values, isSet(block, "sensitive") || isSet(block, "ephemeral"))
	}
}

func isSet(block *hcl.Block, name string) bool {
	flag := argument(block, name)
	return flag != nil && literal(flag.Expr) != false
}

// literal returns a constant as JSON would decode it, and nil for any other expression.
func literal(expr hcl.Expression) (decoded any) {
	value, diags := expr.Value(nil)
	if diags.HasErrors() {
		return nil
	}
	raw, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	if err != nil || decode(raw, &decoded) != nil {
		return nil
	}
	return decoded
}
