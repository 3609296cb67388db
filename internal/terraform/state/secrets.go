package state

import (
	"slices"
	"strconv"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/secret"
)

// Secrets learns, from what Terraform reads and writes, the values that must not appear in a message.
type Secrets struct{ secret.Set }

// Redact returns text on one line, which also undoes Terraform's wrapping of it.
func (s Secrets) Redact(text string) string { return s.Set.Redact(prose.OneLine(text)) }

func (s Secrets) addAll(value any) {
	Walk(value, nil, func(_ []string, text string) { s.Add(text) })
}

// addNamed learns what lies under a key that sounds secret.
func (s Secrets) addNamed(value any) { Walk(value, nil, s.AddNamed) }

// AddState learns the secrets in a state.
func (s Secrets) AddState(st *State) {
	for name, output := range st.outputs {
		s.AddValue(name, output.Value, output.Sensitive)
	}
	for _, o := range slices.Concat(st.Instances, st.DataSources) {
		o.Attributes.walk(s.AddNamed)
		for _, path := range o.sensitive {
			s.addAll(valueAt(map[string]any(o.Attributes), path))
		}
	}
}

// Fingerprints can find the state's secrets after a destroy has removed them from it. Their number is limited, so what a
// destroy removes first comes first: the outputs, and what lives in the cluster.
func Fingerprints(st *State) secret.Prints {
	outputs, inCluster := Secrets{secret.Set{}}, Secrets{secret.Set{}}
	outputs.AddState(&State{outputs: st.outputs})
	inCluster.AddState(&State{Instances: lists.Filter(st.Instances, (*Instance).InCluster)})
	// Variables and the environment can be read again, and differ between workers.
	all := Secrets{secret.Set{}}
	all.AddState(st)
	return secret.PrintsOf(st.Lineage, outputs.Set, inCluster.Set, all.Set)
}

// AddValue learns those in a variable or an output.
func (s Secrets) AddValue(name string, value any, sensitive bool) {
	s.addNamed(map[string]any{name: value})
	if sensitive {
		s.addAll(value)
	}
}

// valueAt goes down a path of sensitive_attributes.
func valueAt(value any, path []pathStep) any {
	for _, step := range path {
		name := step.Value
		if index, ok := name.(map[string]any); ok {
			name = index["value"]
		}
		switch parent := value.(type) {
		case map[string]any:
			value = parent[ScalarText(name)]
		case []any:
			if i, err := strconv.Atoi(ScalarText(name)); err == nil && i >= 0 && i < len(parent) {
				value = parent[i]
			}
		}
	}
	return value
}

// AddPlan learns the secrets in a plan.
func (s Secrets) AddPlan(p *tfjson.Plan) {
	for _, rc := range p.ResourceChanges {
		s.addNamed(rc.Change.Before)
		s.addMarked(rc.Change.Before, rc.Change.BeforeSensitive)
		s.addNamed(rc.Change.After)
		s.addMarked(rc.Change.After, rc.Change.AfterSensitive)
	}
}

// addMarked learns the parts of value that are true in marks, which has the same shape.
func (s Secrets) addMarked(value, marks any) {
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
