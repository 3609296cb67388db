package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/tools"
)

// asDemo makes the test's own program behave as bin/lab.
const asDemo = "SUNDOWN_TEST_AS_DEMO"

func TestMain(m *testing.M) {
	if os.Getenv(asDemo) != "" {
		main()
	}
	must(operator.Build())
	os.Exit(m.Run())
}

// A checkout is a folder that any user can read, with the built programs in bin. It is the whole of PATH.
type checkout string

func newCheckout(t *testing.T) checkout {
	t.Parallel()
	dir, err := os.MkdirTemp("", "checkout") // only its owner may enter the parent of t.TempDir
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	for folder, mode := range map[string]os.FileMode{".": 0o755, "bin": 0o755, "tmp": 0o777} {
		require.NoError(t, os.MkdirAll(filepath.Join(dir, folder), mode))
		require.NoError(t, os.Chmod(filepath.Join(dir, folder), mode))
	}
	self, err := os.Executable()
	require.NoError(t, err)
	c := checkout(dir)
	c.install(t, self, "lab")
	c.install(t, operator.Program("sundown"), "sundown")
	return c
}

func (c checkout) path(name string) string { return filepath.Join(string(c), name) }

// install copies in another process, so that no parallel test's child inherits a program that is open for writing.
func (c checkout) install(t *testing.T, program, name string) {
	out, err := exec.Command("install", "-m", "755", program, c.path("bin/"+name)).CombinedOutput()
	require.NoError(t, err, "%s", out)
}

// demo prepares the demo for a user with no micromamba, and with a setting that it must not pass on to sundown.
func (c checkout) demo() *exec.Cmd {
	cmd := exec.Command(c.path("bin/lab"), "demo")
	cmd.Dir = string(c)
	cmd.Env = []string{
		asDemo + "=1", "PATH=" + c.path("bin"), "TMPDIR=" + c.path("tmp"), "SUNDOWN_LAB_TOOLS=" + c.path("tools"),
		"SUNDOWN_WEBHOOK_URL_FILE=" + c.path("absent"),
	}
	return cmd
}

func withoutRoot(cmd *exec.Cmd) *exec.Cmd {
	const nobody = 65534
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func (c checkout) requireSimulatedTeardown(t *testing.T, demo *exec.Cmd) string {
	out, err := demo.CombinedOutput()
	require.NoError(t, err, "%s", out)
	for _, text := range []string{"SIMULATED hosts", "checked: sundown exited with 3", "checked: the cluster is gone from Rancher", "node1   1  postgres\n", "run make demo as root"} {
		assert.Contains(t, string(out), text)
	}
	left, err := os.ReadDir(c.path("tmp"))
	require.NoError(t, err)
	assert.Empty(t, left)
	return string(out)
}

func TestWithoutRootTheDemoTearsDownSimulatedHostsAndTheirMachines(t *testing.T) {
	c := newCheckout(t)
	c.install(t, tools.Need(t, tools.Terraform), "terraform")
	out := c.requireSimulatedTeardown(t, withoutRoot(c.demo()))
	assert.Contains(t, out, "The lab cannot run here: it needs root.")
	assert.Contains(t, out, "checked: Terraform destroyed the machines")
}

func TestWithoutMicromambaOrTerraformTheDemoSaysWhatItLeavesOut(t *testing.T) {
	c := newCheckout(t)
	out := c.requireSimulatedTeardown(t, c.demo())
	assert.Contains(t, out, "neither terraform nor tofu is on PATH")
	assert.NotContains(t, out, "Terraform's state")
}

func TestTheDemoFailsWhenSundownOnlyClaimsSuccess(t *testing.T) {
	c := newCheckout(t)
	script := filepath.Join(t.TempDir(), "sundown")
	require.NoError(t, os.WriteFile(script, []byte("#!/bin/sh\n[ -e refused ] && exit 0\n: >refused\nexit 3\n"), 0o600))
	c.install(t, script, "sundown")
	out, err := withoutRoot(c.demo()).CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(out), "FAILED: expected that the cluster was deleted in Rancher")
}
