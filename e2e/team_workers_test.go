package e2e_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/lab"
	"github.com/sundown/sundown/internal/lab/tools"
	"github.com/sundown/sundown/spec"
)

// holdPurge makes the purge of the world's first host stop part-way, at a gate.
func holdPurge(w *world) *gate {
	g := newGate(w.t)
	socket := w.Hosts[0].ProxyDocker(g.holding(afterTheFirst()))
	w.EditSpec(func(s *spec.Spec) { s.Nodes[0].DockerSocket = socket })
	return g
}

// busyOf returns the worker that has the run's one pending activity.
func (m *team) busyOf(a, b *process) *process {
	m.t.Helper()
	var run struct {
		PendingActivities []struct{ LastWorkerIdentity string }
	}
	require.NoError(m.t, json.Unmarshal([]byte(m.temporal("workflow", "describe", "-w", runID, "-o", "json").exits(0).stdout), &run))
	require.Len(m.t, run.PendingActivities, 1)
	pid, _, _ := strings.Cut(run.PendingActivities[0].LastWorkerIdentity, "@")
	if pid != fmt.Sprint(a.cmd.Process.Pid) {
		a = b
	}
	require.Equal(m.t, fmt.Sprint(a.cmd.Process.Pid), pid)
	return a
}

// This takes over a minute, which is how long Temporal waits for a heartbeat.
func TestAnotherWorkerFinishesThePurgeOfAKilledOne(t *testing.T) {
	w := newWorld(t, 1, lab.ClusterOptions{NoMachines: true})
	purge := holdPurge(w)
	m := w.team()
	a, b := m.worker(), m.worker()

	destroy := m.start("destroy", "--cluster", "staging", "--yes", "--json")
	destroy.until("the purge", purge.reached)
	m.busyOf(a, b).kill()
	require.Greater(t, len(w.Hosts[0].Containers()), 1, "the purge had finished")
	purge.open()

	assert.Equal(t, spec.StatusDone, destroy.wait().exits(0).report().Status)
	w.assertGone()
}

func TestTwoStartsUnderDifferentIDsGiveOneRun(t *testing.T) {
	w := newWorld(t, 1, lab.ClusterOptions{NoMachines: true})
	purge := holdPurge(w)
	m := w.team()
	m.worker()

	start := func(id string) *process {
		return m.spawn(exec.Command(tools.Need(t, tools.Temporal), "workflow", "execute", "-t", "sundown", "--type", "Teardown",
			"-w", id, "-i", `{"cluster": "staging", "yes": true}`, "-o", "json"))
	}
	winner, loser := start("one"), start("two")
	eventually(t, "the end of one start", func() bool { return !winner.running() || !loser.running() })
	if loser.running() {
		winner, loser = loser, winner
	}
	refused := returned(loser.wait())
	require.Equal(t, spec.StatusRefused, refused.Status)
	assert.Equal(t, spec.CodeRunInProgress, refused.Problems[0].Code)

	purge.open()
	assert.Equal(t, spec.StatusDone, returned(winner.wait()).Status)
	w.assertGone()
	assert.Contains(t, m.temporal("workflow", "count", "-q", "WorkflowId = '"+runID+"'").exits(0).stdout, "Total: 1\n")
}

func TestAStoppedWorkerLetsTerraformUnlockAndTheRunGoOn(t *testing.T) {
	w := newWorld(t, 1, lab.ClusterOptions{MachinesOptions: lab.MachinesOptions{HTTPBackend: true}})
	destroying := newGate(t)
	w.Machines.OnDestroy(func(*lab.Host) { destroying.pass() })
	m := w.team()
	assert.Contains(t, m.run("destroy", "--cluster", "staging", "--yes").exits(1).stderr, "no worker is listening")
	assert.Contains(t, m.run("status", "staging").exits(2).stderr, "has no run")

	first := m.worker("--log-format", "json", "--log-level", "debug")
	assert.Equal(t, spec.StatusPlanned, m.run("plan", "--cluster", "staging", "--json").exits(0).report().Status)
	assert.Contains(t, m.run("plan", "-f", w.SpecFile).exits(2).stderr, "--allow-inline")
	destroy := m.start("destroy", "--cluster", "staging", "--yes", "--json")
	destroy.until("the destroy", destroying.reached)
	assert.Contains(t, m.run("status", "--all").exits(0).stdout, "running")

	first.signal(syscall.SIGTERM)
	for line := range strings.Lines(first.wait().exits(0).stderr) {
		assert.True(t, json.Valid([]byte(line)), line)
	}
	assert.Contains(t, first.stderr.String(), `"cluster":"staging","step":"purge"`)
	require.True(t, w.Hosts[0].Up())
	w.Machines.Run("plan", "-refresh=false") // fails on a lock that was left behind

	m.worker()
	destroy.until("the second attempt", func() bool { return destroying.arrivals.Load() > 1 })
	destroying.open()
	assert.Equal(t, spec.StatusDone, destroy.wait().exits(0).report().Status)
	w.assertGone()
}

func TestACancellationOutlastsTheLastWorker(t *testing.T) {
	t.Parallel()
	l := lab.New(t)
	host := l.Host()
	m := newTeam(newShell(t, l.Dir), filepath.Dir(leftoverSpec(l, host, "/var/run/docker.sock")))
	worker := m.worker()
	m.temporal("workflow", "start", "-t", "sundown", "--type", "Teardown", "-w", runID, "-i", `{"cluster": "staging"}`).exits(0)
	m.awaitStatus(spec.StatusWaiting)
	before := host.Containers()
	worker.signal(syscall.SIGTERM)
	worker.wait().exits(0)

	for _, p := range []*process{m.start("status", "staging"), m.start("approve", "staging", "--yes"), m.start("destroy", "--cluster", "staging", "--yes")} {
		assert.Contains(t, p.wait().exits(1).stderr, "no worker is listening")
	}
	cancel := m.start("cancel", "staging")
	cancel.until("the cancellation", func() bool {
		return strings.Contains(m.temporal("workflow", "show", "-w", runID).stdout, "WorkflowExecutionCancelRequested")
	})
	cancel.kill()
	m.worker()
	m.awaitStatus(spec.StatusCancelled)
	assert.Equal(t, before, host.Containers())
}

// leftoverSpec puts one pod and a bystander on a host, and writes a spec for it to specs/staging.yaml.
func leftoverSpec(l *lab.Lab, host *lab.Host, dockerSocket string) string {
	host.LeftoverPod("web")
	host.Bystander()
	return l.WriteFile("specs/staging.yaml", fmt.Sprintf(
		"name: staging\nssh: {user: rke, keyFile: %q, knownHosts: %q}\nnodes: [{address: %s, dockerSocket: %q}]\n",
		l.KeyFile, l.KnownHosts, host.Address, dockerSocket))
}

func TestProbesFailWithTheirCause(t *testing.T) {
	t.Parallel()
	dir := lab.New(t).Dir
	m := newTeam(newShell(t, dir), filepath.Join(dir, "specs"))
	worker := m.worker()
	expect := func(path string, status int, text string) {
		t.Helper()
		worker.until(fmt.Sprintf("%d from %s", status, path), func() bool {
			got, body := worker.probe(path)
			return got == status && strings.Contains(body, text)
		})
	}
	expect("/healthz", http.StatusOK, "ok")
	expect("/readyz", http.StatusOK, "ok")

	require.NoError(t, os.Remove(m.specs))
	expect("/healthz", http.StatusServiceUnavailable, "--specs")
	expect("/readyz", http.StatusServiceUnavailable, "--specs")
	require.NoError(t, os.Mkdir(m.specs, 0o700))

	elsewhere := m.spawnWorker([]string{"TEMPORAL_NAMESPACE=missing"}).wait().exits(1)
	assert.Contains(t, elsewhere.stderr, "missing is not found")
	for _, flag := range []string{"--specs=nowhere", "--specs=", "--log-format=xml", "--log-level=loud", "--listen=9464", "--profile=none"} {
		name, _, _ := strings.Cut(flag, "=")
		assert.Contains(t, m.spawnWorker(nil, flag).wait().exits(2).stderr, name)
	}

	// A restart would not bring Temporal back, so the worker stays healthy.
	m.server.kill()
	expect("/readyz", http.StatusServiceUnavailable, "no answer from Temporal")
	expect("/healthz", http.StatusOK, "ok")
}
