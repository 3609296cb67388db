package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

func TestYesPrintsThePlanOnceBeforeTheFirstChangeAndAgainOnAResume(t *testing.T) {
	w := newWorld(t, 1, lab.ClusterOptions{NoMachines: true})
	denying := denyRemovals(w, 0)
	plan, _, _ := strings.Cut(w.Run("plan").Exits(0).Stdout, "\nPreflight passed.")
	require.Contains(t, plan, "kubelet")

	blocked := w.Run("destroy", "--yes").Exits(4)
	assert.Equal(t, 1, strings.Count(blocked.Stderr, "Plan for"))
	before, after, found := strings.Cut(blocked.Stderr, plan)
	require.True(t, found, "the plan is not that of a dry run")
	assert.Contains(t, before, "preflight: done")
	assert.NotContains(t, before, "cordon")
	assert.Contains(t, after, "cordon: ")

	denying.lift()
	done := w.Run("destroy", "--yes")
	assert.Equal(t, 1, strings.Count(done.Exits(0).Stderr, plan))
	assert.Contains(t, done.Stdout, "1 of 2 attempts failed [docker-read-only]")
	w.assertGone()
}

func TestOutputThatIsLostFailsTheCommandAndStopsNoTeardown(t *testing.T) {
	l, hosts, sh := newHosts(t, 1)
	hosts[0].LeftoverPod("web")
	hosts[0].Bystander()
	writeNodes(l, spec.Node{Address: hosts[0].Address})
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	require.NoError(t, err)
	defer full.Close()
	for _, command := range []string{"plan", "plan --json", "status --all", "schema", "--help", "--version", "completion bash"} {
		var stderr strings.Builder
		cmd := exec.Command(operator.Program("sundown"), strings.Fields(command)...)
		cmd.Stdout, cmd.Stderr = full, &stderr
		assert.Equal(t, 1, sh.Spawn(cmd).Wait().Code, command)
		assert.Contains(t, stderr.String(), "the output could not be written", command)
	}

	reader, closed, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	defer closed.Close()
	cmd := exec.Command(operator.Program("sundown"), "destroy", "--yes")
	cmd.Stdout, cmd.Stderr = closed, closed
	sh.Spawn(cmd).Wait().Exits(1)
	assert.Equal(t, []string{"etcd"}, hosts[0].Containers())
}

func TestADamagedDatabaseIsNamedAndNeverReplaced(t *testing.T) {
	l, hosts, sh := newHosts(t, 1)
	hosts[0].LeftoverPod("web")
	hosts[0].Bystander()
	writeNodes(l, spec.Node{Address: hosts[0].Address})
	assert.Contains(t, sh.Run("destroy", "--yes").Exits(0).Stderr, "Plan for", "however soon the run ends")
	hosts[0].LeftoverPod("api")

	dir := filepath.Join(sh.Home, "home", "clusters", lab.ClusterName)
	path := filepath.Join(dir, "temporal.db")
	whole, err := os.ReadFile(path)
	require.NoError(t, err)
	half := len(whole) / 2
	for name, damage := range map[string]func() error{
		"empty":       func() error { return os.WriteFile(path, nil, 0o600) },
		"truncated":   func() error { return os.WriteFile(path, whole[:half], 0o600) },
		"text":        func() error { return os.WriteFile(path, []byte(strings.Repeat("text", 5000)), 0o600) },
		"zeroed":      func() error { return os.WriteFile(path, slices.Concat(whole[:half], make([]byte, half)), 0o600) },
		"a folder":    func() error { return os.Mkdir(path, 0o700) },
		"a dead link": func() error { return os.Symlink("unmounted/temporal.db", path) },
	} {
		for _, file := range []string{path, path + "-wal", path + "-shm"} {
			require.NoError(t, os.RemoveAll(file))
		}
		require.NoError(t, damage())
		was, _ := os.ReadFile(path) // two of them cannot be read
		for _, command := range []string{"status", "status --all", "status --all --json", "cancel staging", "destroy --yes"} {
			result := sh.Run(strings.Fields(command)...)
			assert.Equal(t, 1, result.Code, "%s: %s", name, command)
			assert.Contains(t, result.Stderr, "is damaged or cannot be read", "%s: %s", name, command)
			assert.Empty(t, result.Stdout, "%s: %s", name, command)
		}
		now, _ := os.ReadFile(path)
		assert.True(t, slices.Equal(was, now), "%s was written to", name)
	}
	assert.Len(t, hosts[0].Running(), 3, "the second pod and the bystander")
}
