package terraform

import (
	"context"
	"slices"
	"strconv"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/secret"
	"github.com/sundown/sundown/spec"
)

// secrets learns, from what Terraform reads and writes, the values that must not appear in a message.
type secrets struct{ secret.Set }

// redact returns text on one line, which also undoes Terraform's wrapping of it.
func (s secrets) redact(text string) string { return s.Redact(prose.OneLine(text)) }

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

// printsOf makes what finds the state's secrets once a destroy has dropped them from it. Those that
// it drops first come first: the outputs, and what lives in the cluster.
func printsOf(st *state) secret.Prints {
	outputs, inCluster := secrets{secret.Set{}}, secrets{secret.Set{}}
	outputs.addState(&state{outputs: st.outputs})
	inCluster.addState(&state{objects: lists.Filter(st.objects, (*object).inCluster)})
	// Variables and the environment can be read again, and differ between workers.
	all := secrets{secret.Set{}}
	all.addState(st)
	return secret.PrintsOf(st.lineage, outputs.Set, inCluster.Set, all.Set)
}

// Secrets returns those of a root module's variables and state, as far as they can be read.
func Secrets(ctx context.Context, cfg spec.Terraform) (secret.Set, error) {
	m, err := locate(cfg, spec.CodeTerraformFailed, quiet)
	if err != nil {
		return nil, err
	}
	return m.secrets.Set, m.hold(ctx, visit, func(*state) error { return nil })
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
