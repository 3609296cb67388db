package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/tools"
)

// evalEnv has a real shell read what `sundown env` prints, and takes over the result.
func evalEnv(s *operator.Shell) {
	s.T.Helper()
	printed := s.Spawn(exec.Command("/bin/sh", "-c", `eval "$("$0" env)" && env`, operator.Program("sundown"))).Wait().Exits(0)
	s.Vars = strings.Split(strings.TrimSpace(printed.Stdout), "\n")
}

func TestServeResumesItsRunsAfterAKill(t *testing.T) {
	t.Parallel()
	l := lab.New(t)
	host, purge, port := l.Host(), newGate(t), operator.FreePort(t)
	file := leftoverSpec(l, host, host.ProxyDocker(purge.holding(afterTheFirst())))
	s := operator.NewShell(t, l.Dir, "SUNDOWN_HOME="+filepath.Join(l.Dir, `it's a "$HOME"`))

	assert.Contains(t, s.Run("env").Exits(1).Stderr, "nothing is serving")
	server := s.Serve(port)
	assert.Contains(t, s.Run("serve", "--port", "0").Exits(1).Stderr, fmt.Sprintf("process %d ", server.Cmd.Process.Pid))
	assert.Contains(t, operator.NewShell(t, l.Dir).Run("serve", "--port", port).Exits(2).Stderr, "--port")
	s.Vars = append(s.Vars, "TEMPORAL_PROFILE=cloud", "TEMPORAL_TLS_CLIENT_KEY_DATA=another")
	evalEnv(s)

	destroy := s.Start("destroy", "-f", file, "--yes")
	destroy.Until("the purge", purge.reached)
	destroy.Kill()
	server.Kill()
	assert.Empty(t, s.Run("env").Exits(1).Stdout)
	require.Greater(t, len(host.Containers()), 1, "the purge had finished")
	purge.open()

	server = s.Serve(port)
	assert.Equal(t, spec.StatusDone, returned(s.Temporal("workflow", "result", "-w", runID, "-o", "json")).Status)
	assert.Equal(t, []string{"etcd"}, host.Containers())
	history := s.Temporal("workflow", "show", "-w", runID, "-o", "json").Exits(0).Stdout
	assert.Contains(t, history, "the process that was running this ended")
	assert.NotContains(t, history, "TIMEOUT_TYPE_HEARTBEAT")

	server.Signal(syscall.SIGTERM)
	server.Wait().Exits(0)
	s.AssertNoSecrets(l.Secrets())
}

func TestServeSaysThatItsDiskIsFullAndLosesNoRun(t *testing.T) {
	t.Parallel()
	l := lab.New(t)
	host, purge, port, home := l.Host(), newGate(t), operator.FreePort(t), filepath.Join(l.Dir, "small")
	file, disk := leftoverSpec(l, host, host.ProxyDocker(purge.holding(afterTheFirst()))), l.Disk(home)
	s := operator.NewShell(t, l.Dir, "SUNDOWN_HOME="+home)
	server := s.Serve(port)
	evalEnv(s)
	destroy := s.Start("destroy", "-f", file, "--yes")
	destroy.Until("the purge", purge.reached)

	disk.Fill()
	assert.Contains(t, server.Wait().Exits(1).Stderr, "is full: free some space")
	disk.Free()
	purge.open()

	server = s.Serve(port)
	destroy.Wait().Exits(0)
	assert.Equal(t, []string{"etcd"}, host.Containers())
	server.Signal(syscall.SIGTERM)
	server.Wait().Exits(0)
}

func TestAnotherLocalUserCanNeitherStartNorApproveOnServe(t *testing.T) {
	t.Parallel()
	l := lab.New(t)
	host := l.Host()
	specs := filepath.Dir(leftoverSpec(l, host, "/var/run/docker.sock"))
	// Everything above Sundown's own folders is open to all, so that only Sundown keeps the other user out.
	public, err := os.MkdirTemp("", "public")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(public)) })
	require.NoError(t, os.Chmod(public, 0o755))
	owner := operator.NewShell(t, public, "SUNDOWN_HOME="+public)
	owner.Spawn(exec.Command("cp", tools.Need(t, tools.Temporal), operator.Program("sundown"), public)).Wait().Exits(0)
	port := operator.FreePort(t)
	owner.Serve(port, "--specs", specs)
	address := []string{"TEMPORAL_ADDRESS=127.0.0.1:" + port}
	other := operator.NewShell(t, public, "SUNDOWN_HOME="+public)
	evalEnv(owner)

	asOther := func(env []string, name string, args ...string) operator.Result {
		const nobody = 65534
		cmd := exec.Command(filepath.Join(public, name), args...)
		cmd.Env, cmd.SysProcAttr = env, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		return other.Spawn(cmd).Wait()
	}
	refused := func(args ...string) {
		t.Helper()
		assert.Contains(t, asOther(owner.Vars, "temporal", args...).Exits(1).Stderr, "permission denied")
		assert.Contains(t, asOther(address, "temporal", args...).Exits(1).Stderr, "failed reaching server")
		noCertificate := slices.Concat(address, []string{"TEMPORAL_TLS=true", "TEMPORAL_TLS_DISABLE_HOST_VERIFICATION=true"})
		assert.Contains(t, asOther(noCertificate, "temporal", args...).Exits(1).Stderr, "failed reaching server")
	}
	start := []string{"workflow", "start", "-t", "sundown", "--type", "Teardown", "-w", runID, "-i", `{"cluster": "staging"}`}
	before := host.Containers()

	refused(start...)
	assert.Empty(t, asOther(nil, "sundown", "env").Exits(1).Stdout)
	assert.Contains(t, owner.Run("status", "staging").Exits(2).Stderr, "has no run")

	owner.Temporal(start...).Exits(0)
	awaitStatus(owner, spec.StatusWaiting)
	refused("workflow", "update", "execute", "-w", runID, "--name", "approve")
	assert.Contains(t, asOther(owner.Vars, "sundown", "approve", "staging", "--yes").Exits(2).Stderr, "permission denied")
	require.Equal(t, spec.StatusWaiting, statusOf(owner))
	require.Equal(t, before, host.Containers())

	owner.Run("approve", "staging", "--yes").Exits(0)
	assert.Equal(t, []string{"etcd"}, host.Containers())
}
