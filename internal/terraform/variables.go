package terraform

import (
	"os"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

var autoVarFile = regexp.MustCompile(`^(terraform|.*\.auto)\.tfvars(\.json)?$`)

// assigned returns the values that each variable is given, in the files that Terraform reads by itself and in varFiles.
func (c *config) assigned(varFiles []string) map[string][]any {
	given := map[string][]any{}
	for _, file := range append(filesIn(c.root, autoVarFile), varFiles...) {
		assignments, _ := c.body(file).JustAttributes()
		for name, assignment := range assignments {
			given[name] = append(given[name], literal(assignment.Expr))
		}
	}
	return given
}

func (c *config) unsetVariables() []string {
	given := c.assigned(nil)
	var unset []string
	for _, block := range c.blocks(c.root).OfType("variable") {
		name := block.Labels[0]
		if _, ambient := os.LookupEnv("TF_VAR_" + name); !ambient && given[name] == nil && argument(block, "default") == nil {
			unset = append(unset, name)
		}
	}
	slices.Sort(unset)
	return unset
}

// addVariables reads variables from where Terraform does, because a plan that fails tells none.
func (s secrets) addVariables(c *config, varFiles []string) {
	given := c.assigned(varFiles)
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
