package kube

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
)

func TestAKubeconfigAndWhatItNamesHaveLimits(t *testing.T) {
	const text = `{current-context: a, contexts: [{name: a, context: {cluster: a, user: a}}],
clusters: [{name: a, cluster: {server: "https://192.0.2.1", certificate-authority: ""}}],
users: [{name: a, user: {client-certificate: "", client-key: "", tokenFile: ""}}]}`
	dir := t.TempDir()
	huge, path := filepath.Join(dir, "huge"), filepath.Join(dir, "kubeconfig")
	require.NoError(t, os.WriteFile(huge, nil, 0o600))
	require.NoError(t, os.Truncate(huge, 17<<20))
	require.NoError(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	_, err := Kubeconfig(spec.Kubernetes{Kubeconfig: huge})
	assert.ErrorContains(t, err, "larger than 16 MiB")

	for _, key := range []string{"certificate-authority", "client-certificate", "client-key", "tokenFile"} {
		for file, want := range map[string]string{"huge": "larger than 1 MiB", "pipe": "not a regular file"} {
			require.NoError(t, os.WriteFile(path, []byte(strings.Replace(text, key+`: ""`, key+": "+file, 1)), 0o600))
			_, err := Kubeconfig(spec.Kubernetes{Kubeconfig: path})
			assert.ErrorContains(t, err, want, key)
		}
	}
}
