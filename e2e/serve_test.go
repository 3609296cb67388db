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

	"github.com/sundown/sundown/internal/lab"
	"github.com/sundown/sundown/internal/lab/tools"
	"github.com/sundown/sundown/spec"
)

// serve starts `sundown serve`, and waits until it is ready.
func (s *shell) serve(port string, args ...string) *process {
	s.t.Helper()
	p := s.start(slices.Concat([]string{"serve", "--port", port}, args)...)
	p.await("the worker is ready")
	return p
}

// evalEnv has a real shell read what `sundown env` prints, and takes over the result.
func (s *shell) evalEnv() {
	s.t.Helper()
	printed := s.spawn(exec.Command("/bin/sh", "-c", `eval "$("$0" env)" && env`, program("sundown"))).wait().exits(0)
	s.env = strings.Split(strings.TrimSpace(printed.stdout), "\n")
}

func TestServeResumesItsRunsAfterAKill(t *testing.T) {
	t.Parallel()
	l := lab.New(t)
	host, purge, port := l.Host(), newGate(t), freePort(t)
	file := leftoverSpec(l, host, host.ProxyDocker(purge.holding(afterTheFirst())))
	s := newShell(t, l.Dir, "SUNDOWN_HOME="+filepath.Join(l.Dir, `it's a "$HOME"`))

	assert.Contains(t, s.run("env").exits(1).stderr, "nothing is serving")
	server := s.serve(port)
	assert.Contains(t, s.run("serve", "--port", "0").exits(1).stderr, fmt.Sprintf("process %d ", server.cmd.Process.Pid))
	assert.Contains(t, newShell(t, l.Dir).run("serve", "--port", port).exits(2).stderr, "--port")
	s.env = append(s.env, "TEMPORAL_PROFILE=cloud", "TEMPORAL_TLS_CLIENT_KEY_DATA=another")
	s.evalEnv()

	destroy := s.start("destroy", "-f", file, "--yes")
	destroy.until("the purge", purge.reached)
	destroy.kill()
	server.kill()
	assert.Empty(t, s.run("env").exits(1).stdout)
	require.Greater(t, len(host.Containers()), 1, "the purge had finished")
	purge.open()

	server = s.serve(port)
	assert.Equal(t, spec.StatusDone, returned(s.temporal("workflow", "result", "-w", runID, "-o", "json")).Status)
	assert.Equal(t, []string{"etcd"}, host.Containers())
	history := s.temporal("workflow", "show", "-w", runID, "-o", "json").exits(0).stdout
	assert.Contains(t, history, "the process that was running this ended")
	assert.NotContains(t, history, "TIMEOUT_TYPE_HEARTBEAT")

	server.signal(syscall.SIGTERM)
	server.wait().exits(0)
	s.assertNoSecrets(l.Secrets())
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
	owner := newShell(t, public, "SUNDOWN_HOME="+public)
	owner.spawn(exec.Command("cp", tools.Need(t, tools.Temporal), program("sundown"), public)).wait().exits(0)
	port := freePort(t)
	owner.serve(port, "--specs", specs)
	address := []string{"TEMPORAL_ADDRESS=127.0.0.1:" + port}
	other := newShell(t, public, "SUNDOWN_HOME="+public)
	owner.evalEnv()

	asOther := func(env []string, name string, args ...string) result {
		const nobody = 65534
		cmd := exec.Command(filepath.Join(public, name), args...)
		cmd.Env, cmd.SysProcAttr = env, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		return other.spawn(cmd).wait()
	}
	refused := func(args ...string) {
		t.Helper()
		assert.Contains(t, asOther(owner.env, "temporal", args...).exits(1).stderr, "permission denied")
		assert.Contains(t, asOther(address, "temporal", args...).exits(1).stderr, "failed reaching server")
		noCertificate := slices.Concat(address, []string{"TEMPORAL_TLS=true", "TEMPORAL_TLS_DISABLE_HOST_VERIFICATION=true"})
		assert.Contains(t, asOther(noCertificate, "temporal", args...).exits(1).stderr, "failed reaching server")
	}
	start := []string{"workflow", "start", "-t", "sundown", "--type", "Teardown", "-w", runID, "-i", `{"cluster": "staging"}`}
	before := host.Containers()

	refused(start...)
	assert.Empty(t, asOther(nil, "sundown", "env").exits(1).stdout)
	assert.Contains(t, owner.run("status", "staging").exits(2).stderr, "has no run")

	owner.temporal(start...).exits(0)
	owner.awaitStatus(spec.StatusWaiting)
	refused("workflow", "update", "execute", "-w", runID, "--name", "approve")
	assert.Contains(t, asOther(owner.env, "sundown", "approve", "staging", "--yes").exits(2).stderr, "permission denied")
	require.Equal(t, spec.StatusWaiting, owner.statusOf())
	require.Equal(t, before, host.Containers())

	owner.run("approve", "staging", "--yes").exits(0)
	assert.Equal(t, []string{"etcd"}, host.Containers())
}
