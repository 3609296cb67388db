package spec_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/sundown/sundown/spec"
)

func TestSchemaAgreesWithParse(t *testing.T) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(spec.Schema()))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("sundown.schema.json", document))
	schema, err := compiler.Compile("sundown.schema.json")
	require.NoError(t, err)
	validate := func(text string) error {
		var value any
		require.NoError(t, yaml.Unmarshal([]byte(text), &value), text)
		return schema.Validate(value)
	}

	for _, text := range append([]string{sample(t, "full.yaml"), sample(t, "full.json")}, minimalSpecs...) {
		assert.NoError(t, validate(text))
		resolved, err := json.Marshal(mustParse(t, text))
		require.NoError(t, err)
		assert.NoError(t, validate(string(resolved)))
	}
	for _, m := range mistakes {
		if m.schema {
			assert.Error(t, validate(m.text), m.text)
		}
	}
}
