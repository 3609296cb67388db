package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
)

func TestCodeAndVariablesHaveALimit(t *testing.T) {
	for _, name := range []string{"more.tf", "terraform.tfvars", "named.tfvars.json", ".terraform.lock.hcl"} {
		dir := t.TempDir()
		for _, name := range []string{"main.tf", "named.tfvars.json", name} {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
		}
		require.NoError(t, os.Truncate(filepath.Join(dir, name), 33<<20))
		_, err := New(spec.Terraform{Dir: dir, VarFiles: []string{filepath.Join(dir, "named.tfvars.json")}}, ToRead, spec.CodeTerraformConfig, nil)
		assert.ErrorContains(t, err, name+": it is larger than 32 MiB")
	}
}
