package supervise

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestInitGetsTheDefaultWorkspaceOnlyWhereThatWritesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	for code, want := range map[string]string{
		``: "default", `terraform { backend "s3" {} }`: "default", `{"terraform": {"backend": {"local": {}}}}`: "default",
		`terraform { backend "gcs" {} }`: "staging", `terraform { cloud {} }`: "staging", `{"terraform": {"backend": [{"remote": {}}]}}`: "staging",
	} {
		require.NoError(t, os.WriteFile("main.tf", []byte(code), 0o600))
		assert.Equal(t, []string{"TF_WORKSPACE=" + want}, passedOnEnv([]string{"init"}, []string{"TF_WORKSPACE=staging"}), code)
		assert.Equal(t, []string{"TF_WORKSPACE=staging"}, passedOnEnv([]string{"output"}, []string{"TF_WORKSPACE=staging"}), code)
	}
}
