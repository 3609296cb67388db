package tools

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/prose"
)

// AddKubeProvider puts the provider into a folder for `terraform init -plugin-dir`, and returns
// the configuration with the provider added to its required_providers block.
func AddKubeProvider(t testing.TB, plugins, config string) string {
	t.Helper()
	dir := filepath.Join(plugins, "example.com/lab/kubernetes/1.0.0", runtime.GOOS+"_"+runtime.GOARCH)
	require.NoError(t, os.MkdirAll(dir, 0o700))
	// A script, since each Terraform command takes the checksum of its provider.
	starter := "#!/bin/sh\nexec " + prose.ShellWord(Need(t, KubeProvider)) + "\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "terraform-provider-kubernetes"), []byte(starter), 0o700))
	const block = "required_providers {"
	require.Contains(t, config, block)
	return strings.Replace(config, block, block+"\n    kubernetes = { source = \"example.com/lab/kubernetes\" }", 1)
}
