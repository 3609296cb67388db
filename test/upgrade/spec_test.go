package upgrade_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
)

const (
	specs = "specs/*.yaml"
	// today holds the specs that the next release will record.
	today release = "testdata"
)

func TestEverySpecLoadsToTheSameValues(t *testing.T) {
	for _, r := range releases(t) {
		for _, file := range r.list(t, specs) {
			assert.Empty(t, lost(r.read(t, valuesOf(file)), r.load(t, file)), r.path(file))
		}
	}
}

func TestTheSpecsToRecordHoldEveryKey(t *testing.T) {
	held := map[string]bool{}
	for _, file := range today.list(t, specs) {
		var values any
		require.NoError(t, json.Unmarshal(today.load(t, file), &values))
		markKeys("spec", values, held)
	}
	for _, key := range keysOf(t, "spec", reflect.TypeFor[spec.Spec]()) {
		path, _, _ := strings.Cut(key, " ")
		assert.True(t, held[path], "add %s to a spec in %s", path, today.path("specs"))
	}
}

func markKeys(path string, value any, held map[string]bool) {
	held[path] = true
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			markKeys(path+"."+key, member, held)
		}
	case []any:
		for _, item := range value {
			markKeys(path+"[]", item, held)
		}
	}
}

// load returns a spec's values as JSON, the same on any machine.
func (r release) load(t *testing.T, file string) []byte {
	t.Helper()
	t.Setenv("HOME", "/home/operator")
	s, err := spec.Parse(r.read(t, file), r.path(file), "/srv/clusters")
	require.NoError(t, err)
	values, err := json.MarshalIndent(s, "", "  ")
	require.NoError(t, err)
	return append(values, '\n')
}

func valuesOf(file string) string { return strings.TrimSuffix(file, ".yaml") + ".values.json" }

func recordSpecs(t *testing.T, r release) {
	for _, file := range today.list(t, specs) {
		r.write(t, file, today.read(t, file))
		r.write(t, valuesOf(file), today.load(t, file))
	}
}
