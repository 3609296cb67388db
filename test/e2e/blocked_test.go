package e2e_test

import (
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/fakerancher"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/statebackend"
)

func TestAClusterStuckInRemovingCanBeFinished(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{})
	w.EditSpec(func(s *spec.Spec) { s.Nodes, s.Rancher.Timeout = nil, spec.Duration(time.Second) })
	w.Rancher.SetFaults(fakerancher.Faults{HoldDelete: true})
	w.Rancher.Cluster.Remove()
	before := w.look()

	blocked := w.Run("destroy", "--yes", "--json").Exits(4)
	assert.Equal(t, []string{"rancher-removing"}, blocked.Problems())
	assert.Contains(t, blocked.Stderr, fakerancher.ManagementFinalizer)

	// A token that expires midway must not pass for a cluster that is gone.
	w.Rancher.SetFaults(fakerancher.Faults{HoldDelete: true, Unauthorized: true})
	assert.Equal(t, []string{"rancher-denied"}, w.Run("destroy", "--yes", "--json").Exits(4).Problems())
	assert.Equal(t, before, w.look())

	// The run still knows the nodes, although Rancher can no longer be asked.
	done := w.Run("destroy", "--yes", "--json", "--skip", "delete").Exits(0).Report()
	assert.Equal(t, spec.OutcomeSkipped, stepOf(done, spec.StepDelete, "").Outcome)
	assert.Equal(t, fakerancher.Removing, w.Rancher.Cluster.State())
	assert.Equal(t, []string{"terraform_data.bystander", "terraform_data.cluster"}, w.Machines.Addresses())
}

func TestAClusterWithADeadAPIServerCanBeFinished(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{NoMachines: true})
	w.Kubernetes.StopAPIServer()

	refused := w.Run("destroy", "--yes", "--json").Exits(3)
	assert.Equal(t, []string{"kubernetes-unreachable"}, refused.Problems())
	assert.Contains(t, refused.Stderr, "--skip drain")
	assert.Equal(t, fakerancher.Active, w.Rancher.Cluster.State())

	done := w.Run("destroy", "--yes", "--json", "--skip", "drain").Exits(0).Report()
	assert.Equal(t, spec.OutcomeSkipped, stepOf(done, spec.StepDrain, "node1").Outcome)
	w.assertGone()
}

func TestADeadNodeIsRefusedUntilDeclared(t *testing.T) {
	w := newWorld(t, 3, lab.ClusterOptions{NoMachines: true})
	dead := w.Hosts[1]
	w.Kubernetes.Deployment("shop", "db", dead)
	w.Kubernetes.Budget("shop", "db", 1)
	w.Kubernetes.KillKubelet(dead)
	dead.StopSSHD()
	left := dead.Containers()

	assert.Equal(t, []string{"node2 ssh-refused"}, w.Run("destroy", "--yes", "--json").Exits(3).Problems())
	done := w.Run("destroy", "--yes", "--json", "--dead", "node2").Exits(0).Report()
	assert.Contains(t, stepOf(done, spec.StepPurge, "node2").Detail, "not purged")
	assert.Equal(t, left, dead.Containers())
	assert.False(t, w.Rancher.Cluster.Exists())
	w.assertPurged(w.Hosts[0], w.Hosts[2])
}

func TestCancellingAnInterruptedDrainUncordonsAndResumesNothing(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{NoMachines: true})
	evicted, release := w.stickyPod(w.Hosts[1])
	run := w.Start("destroy", "--yes")
	run.Until("the drain", evicted)
	run.Kill()
	release()

	assert.Equal(t, spec.StatusCancelled, w.Run("cancel", lab.ClusterName, "--json").Exits(0).Report().Status)
	assert.Empty(t, w.Kubernetes.Cordoned())
	assert.Empty(t, w.Rancher.Writes())
	assert.Contains(t, w.Hosts[1].Running(), "kubelet")
	assert.Regexp(t, `staging +cancelled`, w.Run("status", "--all").Exits(0).Stdout)
}

func TestProtectSetAfterAKillStopsThePendingStep(t *testing.T) {
	l, hosts, sh := newHosts(t, 1)
	h := hosts[0]
	h.LeftoverPod("web")
	held := newGate(t)
	changesContainer := func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/stop") || lab.RemovesContainer(r) }
	nodes := []spec.Node{{Address: h.Address, DockerSocket: h.ProxyDocker(held.holding(changesContainer))}}
	writeNodes(l, nodes...)
	run := sh.Start("destroy", "--yes")
	run.Until("the purge", held.reached)
	run.Kill()

	writeSpec(l, spec.Spec{Nodes: nodes, Protect: true})
	removals := held.arrivals.Load()
	assert.Equal(t, []string{"protected"}, sh.Run("destroy", "--yes", "--json").Exits(4).Problems())
	assert.Equal(t, removals, held.arrivals.Load())
	assert.Len(t, h.Running(), 2)
}

func TestABlockedRunGivesWayToANewerClusterOfItsName(t *testing.T) {
	w := newWorld(t, 1, lab.ClusterOptions{NoMachines: true})
	w.EditSpec(func(s *spec.Spec) { s.Rancher.Timeout = spec.Duration(time.Second) })
	w.Rancher.SetFaults(fakerancher.Faults{HoldDelete: true})
	w.Run("destroy", "--yes").Exits(4)
	newer := w.Rancher.Cluster.Replace()
	w.Rancher.SetFaults(fakerancher.Faults{})

	run := w.StartOnTerminal("destroy", "--skip", "drain")
	run.Await(prompt)
	run.TypeLine("no")
	shown := run.Wait().Exits(5).Stderr
	assert.Contains(t, shown, "older cluster")
	assert.Contains(t, shown, "not known to be clean: "+w.Hosts[0].Address)
	assert.Contains(t, shown, newer.UID)
	assert.Equal(t, fakerancher.Active, newer.State())
	assert.Contains(t, w.Hosts[0].Running(), "kubelet")
}

func TestTerraformIsStoppedCleanlyAndNeverUnlocked(t *testing.T) {
	l, hosts, sh := newHosts(t, 1)
	m := l.Machines(hosts, lab.MachinesOptions{HTTPBackend: true})
	writeSpec(l, spec.Spec{Terraform: &spec.Terraform{Dir: m.Dir, Binary: m.Binary, Targets: []string{"module.nodes"}}})
	held := newGate(t)
	m.OnDestroy(func(*lab.Host) { held.pass() })
	destroying := func() *operator.Process {
		arrivals := held.arrivals.Load()
		run := sh.Start("destroy", "--yes")
		run.Until("Terraform", func() bool { return held.arrivals.Load() > arrivals })
		return run
	}
	locked := func() bool {
		_, locked := m.Backend.Locked()
		return locked
	}

	run := destroying()
	sh.Run("cancel", lab.ClusterName).Exits(0)
	run.Wait().Exits(5)
	assert.False(t, locked(), "after a cancel")

	run = destroying()
	run.Signal(syscall.SIGINT)
	run.Wait().Exits(130)
	assert.False(t, locked(), "after Ctrl-C")

	destroying().Kill()
	operator.Eventually(t, "Terraform's end after a kill -9", func() bool { return !locked() })

	// Only a crash of the whole machine leaves the lock behind.
	lock := statebackend.Lock{ID: "0e5c7e1c-5d0b-4d55-9a3e-7f0c2f6d1a42", Operation: "OperationTypeApply", Who: "ops@jump"}
	m.Backend.Lock(lock)
	held.open()
	blocked := sh.Run("destroy", "--yes", "--json").Exits(4)
	assert.Equal(t, []string{"terraform-locked"}, blocked.Problems())
	assert.Contains(t, blocked.Stderr, "force-unlock "+lock.ID)
	assert.True(t, locked())

	m.Backend.Unlock()
	sh.Run("destroy", "--yes").Exits(0)
	assert.Equal(t, []string{"terraform_data.bystander", "terraform_data.cluster"}, m.Addresses())
}

func TestAMachineSwappedSinceApprovalIsNotDestroyed(t *testing.T) {
	l, hosts, sh := newHosts(t, 1)
	m := l.Machines(hosts, lab.MachinesOptions{})
	writeSpec(l, spec.Spec{Terraform: &spec.Terraform{Dir: m.Dir, Binary: m.Binary, Targets: []string{"module.nodes"}}})
	run := sh.StartOnTerminal("destroy")
	run.Await(prompt)

	m.Run("state", "rm", "module.nodes")
	m.Run("apply", "-auto-approve")
	swapped := m.State()
	run.TypeLine(lab.ClusterName)
	assert.Contains(t, run.Wait().Exits(4).Stderr, "identity-changed")
	assert.Equal(t, swapped, m.State())
	assert.True(t, hosts[0].Up())
}
