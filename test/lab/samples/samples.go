// Package samples writes the small files that tests use as sources.
package samples

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Save writes pairs of names and texts into a new folder, and returns the first path.
func Save(t testing.TB, pairs ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(pairs); i += 2 {
		path := filepath.Join(dir, pairs[i])
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(pairs[i+1]), 0o600))
	}
	return filepath.Join(dir, pairs[0])
}

// State writes a Terraform state from entries of the form "TYPE.NAME DEPENDENCY... {ATTRIBUTES}".
func State(entries ...string) string {
	var resources []string
	for _, entry := range entries {
		head, attributes, _ := strings.Cut(entry, "{")
		words := strings.Fields(head)
		kind, name, _ := strings.Cut(words[0], ".")
		dependencies, _ := json.Marshal(words[1:])
		resources = append(resources, fmt.Sprintf(`{"mode": "managed", "type": %q, "name": %q, "instances": [{"dependencies": %s, "attributes": {%s}]}`,
			kind, name, dependencies, attributes))
	}
	return `{"version": 4, "serial": 1, "lineage": "sample", "resources": [` + strings.Join(resources, ",") + "]}"
}
