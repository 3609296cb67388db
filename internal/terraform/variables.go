package terraform

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/sundown/sundown/internal/lists"
)

// Terraform reads these files by itself.
var (
	defaultVarFile = regexp.MustCompile(`^terraform\.tfvars(\.json)?$`)
	autoVarFile    = regexp.MustCompile(`\.auto\.tfvars(\.json)?$`)
)

// variableOptions puts terraform.varFiles after the shell's options, as a command line would.
func (m *module) variableOptions(shell []variableOption) []variableOption {
	return slices.Concat(shell, lists.Map(m.cfg.VarFiles, asVarFile))
}

func asVarFile(path string) variableOption { return variableOption{"var-file", path} }

// assigned returns the values that each root variable is given, in Terraform's order: the last one wins.
// Text from the shell may be a string or an expression, so one value can have two readings.
func (c *config) assigned(options []variableOption) map[string][][]any {
	given := map[string][][]any{}
	fromShell := func(assignment string) {
		name, text, _ := strings.Cut(assignment, "=")
		readings := []any{text}
		if expr, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos); !diags.HasErrors() {
			readings = append(readings, literal(expr))
		}
		given[name] = append(given[name], readings)
	}
	for _, block := range c.blocks(c.root).OfType("variable") {
		if fallback := argument(block, "default"); fallback != nil {
			given[block.Labels[0]] = append(given[block.Labels[0]], []any{literal(fallback.Expr)})
		}
	}
	for _, entry := range os.Environ() {
		if assignment, ok := strings.CutPrefix(entry, "TF_VAR_"); ok {
			fromShell(assignment)
		}
	}
	automatic := slices.Concat(filesIn(c.root, defaultVarFile), filesIn(c.root, autoVarFile))
	for _, option := range append(lists.Map(automatic, asVarFile), options...) {
		if option.flag == "var" {
			fromShell(option.value)
			continue
		}
		assignments, _ := c.body(within(c.root, option.value)).JustAttributes()
		for name, assignment := range assignments {
			given[name] = append(given[name], []any{literal(assignment.Expr)})
		}
	}
	return given
}

func (c *config) unsetVariables(options []variableOption) []string {
	given := c.assigned(options)
	var unset []string
	for _, block := range c.blocks(c.root).OfType("variable") {
		if given[block.Labels[0]] == nil {
			unset = append(unset, block.Labels[0])
		}
	}
	slices.Sort(unset)
	return unset
}

// addVariables reads variables from where Terraform does, because a plan that fails tells none.
func (s secrets) addVariables(c *config, options []variableOption) {
	given := c.assigned(options)
	for _, block := range c.blocks(c.root).OfType("variable") {
		s.addValue(block.Labels[0], slices.Concat(given[block.Labels[0]]...), isSensitive(block))
	}
}

func isSensitive(variable *hcl.Block) bool {
	return isSet(variable, "sensitive") || isSet(variable, "ephemeral")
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
