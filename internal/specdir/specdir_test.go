package specdir

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPipeADeviceOrAHugeFileIsOneBrokenSpec(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Symlink("/dev/zero", filepath.Join(dir, "device.yaml")))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "good.yaml"), []byte("name: good\nnodes: [{address: 192.0.2.11}]\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "huge.yaml"), nil, 0o600))
	require.NoError(t, os.Truncate(filepath.Join(dir, "huge.yaml"), 3<<30))
	require.NoError(t, syscall.Mkfifo(filepath.Join(dir, "pipe.yaml"), 0o600))

	sources, err := Dir(dir).Sources()
	require.NoError(t, err)
	require.Len(t, sources, 4)
	assert.ErrorContains(t, sources[0].Err, "device.yaml")
	assert.NoError(t, sources[1].Err)
	assert.ErrorContains(t, sources[2].Err, "1 MiB")
	assert.ErrorContains(t, sources[3].Err, "pipe.yaml is not a regular file")
}
