package deploy_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/daemon"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	return string(text)
}

func files(t *testing.T, pattern string) []string {
	t.Helper()
	found, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, found)
	return found
}

func TestAWorkerAcceptsEverySample(t *testing.T) {
	worker := &activities.Activities{SpecDir: "specs", AllowInline: true}
	for _, file := range files(t, "specs/*") {
		_, err := worker.ResolveSpec(t.Context(), spec.Request{Cluster: strings.TrimSuffix(filepath.Base(file), ".yaml")})
		assert.NoError(t, err, file)
	}
	for _, file := range files(t, "inputs/*") {
		var request spec.Request
		require.NoError(t, json.Unmarshal([]byte(read(t, file)), &request), file)
		resolved, err := worker.ResolveSpec(t.Context(), request)
		assert.NoError(t, err, file)
		_, err = plan.ParseSkips(plan.Teardown, resolved.Spec, request.Skip, request.Dead)
		assert.NoError(t, err, file)
	}
}

func TestTheWorkerHasTheFlagsThatItIsStartedWith(t *testing.T) {
	for _, file := range []string{"Dockerfile", "kubernetes.yaml", "sundown-worker.service"} {
		line := regexp.MustCompile(`--specs.*`).FindString(read(t, file))
		flags := regexp.MustCompile(`--[^" ]+`).FindAllString(line, -1)
		require.NotEmpty(t, flags, file)
		cmd := &cobra.Command{}
		new(daemon.Options).AddFlags(cmd)
		assert.NoError(t, cmd.ParseFlags(flags), file)
	}
}

func TestTheImageIsBuiltFromAllThatTheWorkerImports(t *testing.T) {
	const module = "github.com/sundown/sundown/"
	packages, err := exec.Command("go", "list", "-deps", "../worker").Output()
	require.NoError(t, err)
	require.Contains(t, string(packages), module)
	for name := range strings.FieldsSeq(string(packages)) {
		if path, ours := strings.CutPrefix(name, module); ours {
			folder, _, _ := strings.Cut(path, "/")
			assert.Contains(t, read(t, "Dockerfile.dockerignore"), "\n!"+folder+"\n")
		}
	}
}
