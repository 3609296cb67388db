package config

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/terraform/state"
)

// VariableOption is a -var or a -var-file.
type VariableOption struct{ Flag, Value string }

func (o VariableOption) String() string { return prose.ShellWord("-" + o.Flag + "=" + o.Value) }

var varFile = regexp.MustCompile(`\.tfvars(\.json)?$`)

// Terraform reads these files by itself.
var (
	defaultVarFile = regexp.MustCompile(`^terraform\.tfvars(\.json)?$`)
	autoVarFile    = regexp.MustCompile(`\.auto\.tfvars(\.json)?$`)
)

// AsVarFile returns the option that names a variable file.
func AsVarFile(path string) VariableOption { return VariableOption{Flag: "var-file", Value: path} }

// variableValues returns the values that each root variable is given, in Terraform's order: the last one wins.
// Text from the shell may be a string or an expression, so one value can have two readings.
func (c *Config) variableValues(options []VariableOption) map[string][][]any {
	given := map[string][][]any{}
	fromShell := func(assignment string) {
		name, text, _ := strings.Cut(assignment, "=")
		readings := []any{text}
		if expr, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos); !diags.HasErrors() {
			readings = append(readings, literal(expr))
		}
		given[name] = append(given[name], readings)
	}
	for _, block := range c.blocks(c.root.Dir, "variable") {
		if fallback := argument(block, "default"); fallback != nil {
			given[block.Labels[0]] = append(given[block.Labels[0]], []any{literal(fallback.Expr)})
		}
	}
	for key, text := range c.root.Env {
		if name, ok := strings.CutPrefix(key, "TF_VAR_"); ok {
			fromShell(name + "=" + text)
		}
	}
	automatic := slices.Concat(filesIn(c.root.Dir, defaultVarFile), filesIn(c.root.Dir, autoVarFile))
	for _, option := range append(lists.Map(automatic, AsVarFile), options...) {
		if option.Flag == "var" {
			fromShell(option.Value)
			continue
		}
		assignments, _ := c.body(Resolve(c.root.Dir, option.Value)).JustAttributes()
		for name, assignment := range assignments {
			given[name] = append(given[name], []any{literal(assignment.Expr)})
		}
	}
	return given
}

// UnsetVariables returns the required variables that nothing gives a value.
func (c *Config) UnsetVariables(options []VariableOption) []string {
	given := c.variableValues(options)
	var unset []string
	for _, block := range c.blocks(c.root.Dir, "variable") {
		if given[block.Labels[0]] == nil {
			unset = append(unset, block.Labels[0])
		}
	}
	slices.Sort(unset)
	return unset
}

// TextVariables returns the values of the variables that TF_VAR_* gives a string.
func (c *Config) TextVariables(options []VariableOption) map[string]string {
	given, texts := c.variableValues(options), map[string]string{}
	for _, block := range c.blocks(c.root.Dir, "variable") {
		name, kind := block.Labels[0], argument(block, "type")
		if len(given[name]) == 0 || kind != nil && hcl.ExprAsKeyword(kind.Expr) != "string" {
			continue
		}
		if text, ok := given[name][len(given[name])-1][0].(string); ok {
			texts[name] = text
		}
	}
	return texts
}

// HasVariablesOutsidePlans reports whether Terraform needs a variable's value in commands that make no plan.
func (c *Config) HasVariablesOutsidePlans() bool {
	return slices.ContainsFunc(c.blocks(c.root.Dir, "variable"), func(block *hcl.Block) bool { return hasFlag(block, "ephemeral", "const") })
}

// AddSecrets reads variables from where Terraform does, because a plan that fails tells none.
func (c *Config) AddSecrets(s state.Secrets, options []VariableOption) {
	given := c.variableValues(options)
	for _, block := range c.blocks(c.root.Dir, "variable") {
		s.AddValue(block.Labels[0], slices.Concat(given[block.Labels[0]]...), isSensitive(block))
	}
}

func isSensitive(variable *hcl.Block) bool { return hasFlag(variable, "sensitive", "ephemeral") }

// hasFlag reports whether any of the arguments is set, to anything but false.
func hasFlag(block *hcl.Block, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		flag := argument(block, name)
		return flag != nil && literal(flag.Expr) != false
	})
}

// literal returns a constant as JSON would decode it, and nil for any other expression.
func literal(expr hcl.Expression) (decoded any) {
	value, diags := expr.Value(nil)
	if diags.HasErrors() {
		return nil
	}
	raw, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	if err != nil || state.DecodeJSON(raw, &decoded) != nil {
		return nil
	}
	return decoded
}

// UnreadVarFiles names the root module's variable files that Terraform reads only when told to.
func (c *Config) UnreadVarFiles() []string {
	names := lists.Map(filesIn(c.root.Dir, varFile), filepath.Base)
	return lists.Filter(names, func(name string) bool { return !defaultVarFile.MatchString(name) && !autoVarFile.MatchString(name) })
}
