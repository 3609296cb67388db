package profile

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAProfileAndItsFilesHaveALimit(t *testing.T) {
	file, huge := filepath.Join(t.TempDir(), "temporal.toml"), filepath.Join(t.TempDir(), "huge")
	require.NoError(t, os.WriteFile(huge, make([]byte, 2<<20), 0o600))
	t.Setenv("TEMPORAL_CONFIG_FILE", file)
	_, err := Load("")
	require.NoError(t, err, "with no file")

	require.NoError(t, os.WriteFile(file, []byte("[profile.a]\naddress = 'temporal.example.com:7233'\n[profile.b.tls]\nserver_ca_cert_path = '"+huge+"'"), 0o600))
	options, err := Load("a")
	require.NoError(t, err)
	assert.Equal(t, "temporal.example.com:7233", options.HostPort)
	_, err = Load("b")
	assert.ErrorContains(t, err, "larger than 1 MiB")

	t.Setenv("TEMPORAL_CONFIG_FILE", huge)
	_, err = Load("")
	assert.ErrorContains(t, err, "larger than 1 MiB")
}
