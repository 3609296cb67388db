package spec

import (
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "write the JSON Schema anew")

// The generator lives in a test so that no binary links it.
func TestSchemaIsCurrent(t *testing.T) {
	want, err := json.MarshalIndent(generateSchema(t), "", "  ")
	require.NoError(t, err)
	want = append(want, '\n')
	// go:embed cannot reach docs/, where editors look.
	for _, path := range []string{"sundown.schema.json", "../docs/sundown.schema.json"} {
		if *update {
			require.NoError(t, os.WriteFile(path, want, 0o644))
		}
		got, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, string(want), string(got), "%s is stale: run go generate ./spec", path)
	}
}

func TestTheManualNamesEveryKey(t *testing.T) {
	manual, err := os.ReadFile("../docs/spec.md")
	require.NoError(t, err)
	walk(generateSchema(t), func(s *jsonschema.Schema) {
		for key := range s.Properties.KeysFromOldest() {
			assert.Regexp(t, "[`.]"+key+"` \\|", string(manual))
		}
	})
}

func generateSchema(t *testing.T) *jsonschema.Schema {
	r := jsonschema.Reflector{Anonymous: true, DoNotReference: true, Mapper: scalarSchema}
	require.NoError(t, r.AddGoComments(reflect.TypeFor[Spec]().PkgPath(), "."))
	root := r.Reflect(Spec{})
	root.Title = "Sundown spec"
	walk(root, func(s *jsonschema.Schema) {
		s.Description = strings.ReplaceAll(s.Description, "\n", " ")
		switch {
		case s.Type == "object":
			s.MinProperties = new(uint64(1))
		case s.Type == "string" && s.Enum == nil:
			s.MinLength = new(uint64(1))
		}
	})
	for _, section := range []string{"rancher", "kubernetes", "nodes", "nodesFrom", "terraform"} {
		root.AnyOf = append(root.AnyOf, &jsonschema.Schema{Required: []string{section}})
	}
	root.Not = &jsonschema.Schema{Required: []string{"nodes", "nodesFrom"}}
	root.Properties.Value("kubernetes").OneOf = []*jsonschema.Schema{{Required: []string{"kubeconfig"}}, {Required: []string{"kubeconfigFrom"}}}
	root.Properties.Value("rancher").Not = &jsonschema.Schema{Required: []string{"tokenEnv", "tokenFile"}}
	both := &jsonschema.Schema{Required: []string{"all", "targets"}, Properties: jsonschema.NewProperties()}
	both.Properties.Set("all", &jsonschema.Schema{Const: true})
	both.Properties.Set("targets", &jsonschema.Schema{MinItems: new(uint64(1))})
	root.Properties.Value("terraform").Not = both
	return root
}

func scalarSchema(t reflect.Type) *jsonschema.Schema {
	switch value := reflect.Zero(t).Interface().(type) {
	case Duration:
		return &jsonschema.Schema{Type: "string", Pattern: `^[0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d)([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))*$`}
	case Time:
		return &jsonschema.Schema{Type: "string", Pattern: `^[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}(:[0-9]{2})?(Z| ?[+-][0-9]{2}:[0-9]{2}| UTC| [A-Za-z]+/.+))?$`}
	case enum:
		s := &jsonschema.Schema{Type: "string"}
		for _, choice := range value.choices() {
			s.Enum = append(s.Enum, choice)
		}
		return s
	}
	return nil
}

func walk(s *jsonschema.Schema, visit func(*jsonschema.Schema)) {
	visit(s)
	if s.Items != nil {
		walk(s.Items, visit)
	}
	for property := range s.Properties.ValuesFromOldest() {
		walk(property, visit)
	}
}
