package terraform

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	tfjson "github.com/hashicorp/terraform-json"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// secrets are the values that must not appear in a message.
type secrets map[string]bool

const redacted = "(redacted)"

var (
	// secretName catches what providers do not flag, such as Rancher's registration token.
	secretName = regexp.MustCompile(`(?i)token|secret|passw|passphrase|credential|kube_?config_?(yaml|raw)|kube_config|(^|_)(key|pass|auth)$|(api|private|access)_?key|user_?data|conn_str`)
	// secretShape catches secrets that we never saw. Each group is what stays of one.
	secretShape = regexp.MustCompile(`(?i)(--(?:token|password)[= ])\S+|(/v3/import/)[\w-]+|(bearer )\S+|(\b\w*(?:token|password|secret)\w*=)\S+|` +
		`(://)[^/\s@]*:[^/\s@]*(@)|\b(?:token-|kubeconfig-)[\w-]+:\w+|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*`)
)

// add learns a secret in the spellings that messages use.
func (s secrets) add(secret string) {
	const shortest = 4 // anything shorter is in every sentence
	if len(secret) < shortest {
		return
	}
	quoted := strconv.Quote(secret)
	forms := append(strings.Split(secret, "\n"),
		quoted[1:len(quoted)-1], url.QueryEscape(secret), base64.StdEncoding.EncodeToString([]byte(secret)))
	for _, form := range forms {
		if form = oneLine(form); len(form) >= shortest {
			s[form] = true
		}
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// redact returns text on one line, which also undoes Terraform's wrapping of it.
func (s secrets) redact(text string) string {
	text = oneLine(text)
	found := slices.DeleteFunc(slices.Collect(maps.Keys(s)), func(secret string) bool { return !strings.Contains(text, secret) })
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, secret := range found {
		pairs = append(pairs, secret, redacted)
	}
	return secretShape.ReplaceAllString(strings.NewReplacer(pairs...).Replace(text), "$1$2$3$4$5"+redacted+"$6")
}

func (s secrets) addAll(value any) {
	walk(value, nil, func(_ []string, text string) { s.add(text) })
}

// addNamed learns what lies under a key that sounds secret.
func (s secrets) addNamed(value any) {
	walk(value, nil, func(keys []string, text string) {
		if len(keys) > 0 && !harmless.MatchString(keys[len(keys)-1]) && slices.ContainsFunc(keys, secretName.MatchString) {
			s.add(text)
		}
	})
}

// harmless are the keys that only refer to a secret, or stand beside one.
var harmless = regexp.MustCompile(`(?i)^(id|cluster_id|name)$|_(path|file|name)$`)

func (s secrets) addEnvironment() {
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		s.addNamed(map[string]any{name: value})
	}
}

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
