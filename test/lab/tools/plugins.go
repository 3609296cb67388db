package tools

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/prose"
)

// InstallKubeProvider puts the provider into a folder for `terraform init -plugin-dir`, as example.com/lab/kubernetes.
func InstallKubeProvider(t testing.TB, plugins string) {
	t.Helper()
	dir := filepath.Join(plugins, "example.com/lab/kubernetes/1.0.0", runtime.GOOS+"_"+runtime.GOARCH)
	require.NoError(t, os.MkdirAll(dir, 0o700))
	// A script, since each Terraform command takes the checksum of its provider.
	starter := "#!/bin/sh\nexec " + prose.ShellWord(Need(t, KubeProvider)) + "\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "terraform-provider-kubernetes"), []byte(starter), 0o700))
}
