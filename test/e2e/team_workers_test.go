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

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/tools"
)

// holdPurge makes the purge of the world's first host stop part-way, at a gate.
func holdPurge(w *world) *gate {
	g := newGate(w.T)
	socket := w.Hosts[0].ProxyDocker(g.holding(afterTheFirst()))
	w.EditSpec(func(s *spec.Spec) { s.Nodes[0].DockerSocket = socket })
	return g
}

// busyOf returns the worker that has the run's one pending activity.
func busyOf(m *operator.Team, a, b *operator.Process) *operator.Process {
	m.T.Helper()
	var run struct {
		PendingActivities []struct{ LastWorkerIdentity string }
	}
	require.NoError(m.T, json.Unmarshal([]byte(m.Temporal("workflow", "describe", "-w", runID, "-o", "json").Exits(0).Stdout), &run))
	require.Len(m.T, run.PendingActivities, 1)
	pid, _, _ := strings.Cut(run.PendingActivities[0].LastWorkerIdentity, "@")
	if pid != fmt.Sprint(a.Cmd.Process.Pid) {
		a = b
	}
	require.Equal(m.T, fmt.Sprint(a.Cmd.Process.Pid), pid)
	return a
}

// This takes over a minute, which is how long Temporal waits for a heartbeat.
func TestAnotherWorkerFinishesThePurgeOfAKilledOne(t *testing.T) {
	w := newWorld(t, 1, lab.ClusterOptions{NoMachines: true})
	purge := holdPurge(w)
	m := w.team()
	a, b := m.Worker(), m.Worker()

	destroy := m.Start("destroy", "--cluster", "staging", "--yes", "--json")
	destroy.Until("the purge", purge.reached)
	busyOf(m, a, b).Kill()
	require.Greater(t, len(w.Hosts[0].Containers()), 1, "the purge had finished")
	purge.open()

	assert.Equal(t, spec.StatusDone, destroy.Wait().Exits(0).Report().Status)
	w.assertGone()
}

func TestTwoStartsUnderDifferentIDsGiveOneRun(t *testing.T) {
	w := newWorld(t, 1, lab.ClusterOptions{NoMachines: true})
	purge := holdPurge(w)
	m := w.team()
	m.Worker()

	start := func(id string) *operator.Process {
		return m.Spawn(exec.Command(tools.Need(t, tools.Temporal), "workflow", "execute", "-t", "sundown", "--type", "Teardown",
			"-w", id, "-i", `{"cluster": "staging", "yes": true}`, "-o", "json"))
	}
	winner, loser := start("one"), start("two")
	operator.Eventually(t, "the end of one start", func() bool { return !winner.Running() || !loser.Running() })
	if loser.Running() {
		winner, loser = loser, winner
	}
	refused := returned(loser.Wait())
	require.Equal(t, spec.StatusRefused, refused.Status)
	assert.Equal(t, spec.CodeRunInProgress, refused.Problems[0].Code)

	purge.open()
	assert.Equal(t, spec.StatusDone, returned(winner.Wait()).Status)
	w.assertGone()
	assert.Contains(t, m.Temporal("workflow", "count", "-q", "WorkflowId = '"+runID+"'").Exits(0).Stdout, "Total: 1\n")
}

func TestAStoppedWorkerLetsTerraformUnlockAndTheRunGoOn(t *testing.T) {
	w := newWorld(t, 1, lab.ClusterOptions{MachinesOptions: lab.MachinesOptions{HTTPBackend: true}})
	destroying := newGate(t)
	w.Machines.OnDestroy(func(*lab.Host) { destroying.pass() })
	m := w.team()
	assert.Contains(t, m.Run("destroy", "--cluster", "staging", "--yes").Exits(1).Stderr, "no worker is listening")
	assert.Contains(t, m.Run("status", "staging").Exits(2).Stderr, "has no run")

	first := m.Worker("--log-format", "json", "--log-level", "debug")
	assert.Equal(t, spec.StatusPlanned, m.Run("plan", "--cluster", "staging", "--json").Exits(0).Report().Status)
	assert.Contains(t, m.Run("plan", "-f", w.SpecFile).Exits(2).Stderr, "--allow-inline")
	destroy := m.Start("destroy", "--cluster", "staging", "--yes", "--json")
	destroy.Until("the destroy", destroying.reached)
	assert.Contains(t, m.Run("status", "--all").Exits(0).Stdout, "running")

	first.Signal(syscall.SIGTERM)
	for line := range strings.Lines(first.Wait().Exits(0).Stderr) {
		assert.True(t, json.Valid([]byte(line)), line)
	}
	assert.Contains(t, first.Stderr.String(), `"cluster":"staging","step":"purge"`)
	require.True(t, w.Hosts[0].Up())
	w.Machines.Run("plan", "-refresh=false") // fails on a lock that was left behind

	m.Worker()
	destroy.Until("the second attempt", func() bool { return destroying.arrivals.Load() > 1 })
	destroying.open()
	assert.Equal(t, spec.StatusDone, destroy.Wait().Exits(0).Report().Status)
	w.assertGone()
}

func TestACancellationOutlastsTheLastWorker(t *testing.T) {
	t.Parallel()
	l := lab.New(t)
	host := l.Host()
	m := operator.NewTeam(operator.NewShell(t, l.Dir), filepath.Dir(leftoverSpec(l, host, "/var/run/docker.sock")))
	worker := m.Worker()
	m.Temporal("workflow", "start", "-t", "sundown", "--type", "Teardown", "-w", runID, "-i", `{"cluster": "staging"}`).Exits(0)
	awaitStatus(m.Shell, spec.StatusWaiting)
	before := host.Containers()
	worker.Signal(syscall.SIGTERM)
	worker.Wait().Exits(0)

	for _, p := range []*operator.Process{m.Start("status", "staging"), m.Start("approve", "staging", "--yes"), m.Start("destroy", "--cluster", "staging", "--yes")} {
		assert.Contains(t, p.Wait().Exits(1).Stderr, "no worker is listening")
	}
	cancel := m.Start("cancel", "staging")
	cancel.Until("the cancellation", func() bool {
		return strings.Contains(m.Temporal("workflow", "show", "-w", runID).Stdout, "WorkflowExecutionCancelRequested")
	})
	cancel.Kill()
	m.Worker()
	awaitStatus(m.Shell, spec.StatusCancelled)
	assert.Equal(t, before, host.Containers())
}

func TestProbesFailWithTheirCause(t *testing.T) {
	t.Parallel()
	dir := lab.New(t).Dir
	m := operator.NewTeam(operator.NewShell(t, dir), filepath.Join(dir, "specs"))
	worker := m.Worker()
	expect := func(path string, status int, text string) {
		t.Helper()
		worker.Until(fmt.Sprintf("%d from %s", status, path), func() bool {
			got, body := probe(worker, path)
			return got == status && strings.Contains(body, text)
		})
	}
	expect("/healthz", http.StatusOK, "ok")
	expect("/readyz", http.StatusOK, "ok")

	require.NoError(t, os.Remove(m.Specs))
	expect("/healthz", http.StatusServiceUnavailable, "--specs")
	expect("/readyz", http.StatusServiceUnavailable, "--specs")
	require.NoError(t, os.Mkdir(m.Specs, 0o700))

	elsewhere := m.SpawnWorker([]string{"TEMPORAL_NAMESPACE=missing"}).Wait().Exits(1)
	assert.Contains(t, elsewhere.Stderr, "missing is not found")
	for _, flag := range []string{"--specs=nowhere", "--specs=", "--log-format=xml", "--log-level=loud", "--listen=9464", "--profile=none"} {
		name, _, _ := strings.Cut(flag, "=")
		assert.Contains(t, m.SpawnWorker(nil, flag).Wait().Exits(2).Stderr, name)
	}

	// A restart would not bring Temporal back, so the worker stays healthy.
	m.Server.Kill()
	expect("/readyz", http.StatusServiceUnavailable, "no answer from Temporal")
	expect("/healthz", http.StatusOK, "ok")
}
