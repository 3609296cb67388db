package e2e_test

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/lab"
	"github.com/sundown/sundown/internal/lab/fakerancher"
	"github.com/sundown/sundown/internal/lab/statebackend"
	"github.com/sundown/sundown/spec"
)

func TestAClusterStuckInRemovingCanBeFinished(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{})
	w.EditSpec(func(s *spec.Spec) { s.Nodes, s.Rancher.Timeout = nil, spec.Duration(time.Second) })
	w.Rancher.SetFaults(fakerancher.Faults{HoldDelete: true})
	w.Rancher.Cluster.Remove()
	before := w.look()

	blocked := w.run("destroy", "--yes", "--json").exits(4)
	assert.Equal(t, []string{"rancher-removing"}, blocked.problems())
	assert.Contains(t, blocked.stderr, fakerancher.ManagementFinalizer)

	// A token that expires midway must not pass for a cluster that is gone.
	w.Rancher.SetFaults(fakerancher.Faults{HoldDelete: true, Unauthorized: true})
	assert.Equal(t, []string{"rancher-denied"}, w.run("destroy", "--yes", "--json").exits(4).problems())
	assert.Equal(t, before, w.look())

	// The run still knows the nodes, although Rancher can no longer be asked.
	done := w.run("destroy", "--yes", "--json", "--skip", "delete").exits(0).report()
	assert.Equal(t, spec.OutcomeSkipped, stepOf(done, spec.StepDelete, "").Outcome)
	assert.Equal(t, fakerancher.Removing, w.Rancher.Cluster.State())
	assert.Equal(t, []string{"terraform_data.bystander", "terraform_data.cluster"}, w.Machines.Addresses())
}

func TestAClusterWithADeadAPIServerCanBeFinished(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{NoMachines: true})
	w.Kubernetes.StopAPIServer()

	refused := w.run("destroy", "--yes", "--json").exits(3)
	assert.Equal(t, []string{"kubernetes-unreachable"}, refused.problems())
	assert.Contains(t, refused.stderr, "--skip drain")
	assert.Equal(t, fakerancher.Active, w.Rancher.Cluster.State())

	done := w.run("destroy", "--yes", "--json", "--skip", "drain").exits(0).report()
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

	assert.Equal(t, []string{"node2 ssh-refused"}, w.run("destroy", "--yes", "--json").exits(3).problems())
	done := w.run("destroy", "--yes", "--json", "--dead", "node2").exits(0).report()
	assert.Contains(t, stepOf(done, spec.StepPurge, "node2").Detail, "not purged")
	assert.Equal(t, left, dead.Containers())
	assert.False(t, w.Rancher.Cluster.Exists())
	w.assertPurged(w.Hosts[0], w.Hosts[2])
}

func TestCancellingAnInterruptedDrainUncordonsAndResumesNothing(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{NoMachines: true})
	evicted, release := w.stickyPod(w.Hosts[1])
	run := w.start("destroy", "--yes")
	run.until("the drain", evicted)
	run.kill()
	release()

	assert.Equal(t, spec.StatusCancelled, w.run("cancel", lab.ClusterName, "--json").exits(0).report().Status)
	assert.Empty(t, w.Kubernetes.Cordoned())
	assert.Empty(t, w.Rancher.Writes())
	assert.Contains(t, w.Hosts[1].Running(), "kubelet")
	assert.Regexp(t, `staging +cancelled`, w.run("status", "--all").exits(0).stdout)
}

func TestProtectSetAfterAKillStopsThePendingStep(t *testing.T) {
	l, hosts, sh := newHosts(t, 1)
	h := hosts[0]
	h.LeftoverPod("web")
	held := newGate(t)
	nodes := []spec.Node{{Address: h.Address, DockerSocket: h.ProxyDocker(held.holding(removesContainer))}}
	writeNodes(l, nodes...)
	run := sh.start("destroy", "--yes")
	run.until("the purge", held.reached)
	run.kill()

	writeSpec(l, spec.Spec{Nodes: nodes, Protect: true})
	removals := held.arrivals.Load()
	assert.Equal(t, []string{"protected"}, sh.run("destroy", "--yes", "--json").exits(4).problems())
	assert.Equal(t, removals, held.arrivals.Load())
	assert.Len(t, h.Running(), 2)
}

func TestABlockedRunGivesWayToANewerClusterOfItsName(t *testing.T) {
	w := newWorld(t, 1, lab.ClusterOptions{NoMachines: true})
	w.EditSpec(func(s *spec.Spec) { s.Rancher.Timeout = spec.Duration(time.Second) })
	w.Rancher.SetFaults(fakerancher.Faults{HoldDelete: true})
	w.run("destroy", "--yes").exits(4)
	newer := w.Rancher.Cluster.Replace()
	w.Rancher.SetFaults(fakerancher.Faults{})

	run := w.startOnTerminal("destroy", "--skip", "drain")
	run.await(prompt)
	run.typeLine("no")
	shown := run.wait().exits(5).stderr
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
	destroying := func() *process {
		arrivals := held.arrivals.Load()
		run := sh.start("destroy", "--yes")
		run.until("Terraform", func() bool { return held.arrivals.Load() > arrivals })
		return run
	}
	locked := func() bool {
		_, locked := m.Backend.Locked()
		return locked
	}

	run := destroying()
	sh.run("cancel", lab.ClusterName).exits(0)
	run.wait().exits(5)
	assert.False(t, locked(), "after a cancel")

	run = destroying()
	run.signal(syscall.SIGINT)
	run.wait().exits(130)
	assert.False(t, locked(), "after Ctrl-C")

	destroying().kill()
	eventually(t, "Terraform's end after a kill -9", func() bool { return !locked() })

	// Only a crash of the whole machine leaves the lock behind.
	lock := statebackend.Lock{ID: "0e5c7e1c-5d0b-4d55-9a3e-7f0c2f6d1a42", Operation: "OperationTypeApply", Who: "ops@jump"}
	m.Backend.Lock(lock)
	held.open()
	blocked := sh.run("destroy", "--yes", "--json").exits(4)
	assert.Equal(t, []string{"terraform-locked"}, blocked.problems())
	assert.Contains(t, blocked.stderr, "force-unlock "+lock.ID)
	assert.True(t, locked())

	m.Backend.Unlock()
	sh.run("destroy", "--yes").exits(0)
	assert.Equal(t, []string{"terraform_data.bystander", "terraform_data.cluster"}, m.Addresses())
}

func TestAMachineSwappedSinceApprovalIsNotDestroyed(t *testing.T) {
	l, hosts, sh := newHosts(t, 1)
	m := l.Machines(hosts, lab.MachinesOptions{})
	writeSpec(l, spec.Spec{Terraform: &spec.Terraform{Dir: m.Dir, Binary: m.Binary, Targets: []string{"module.nodes"}}})
	run := sh.startOnTerminal("destroy")
	run.await(prompt)

	m.Run("state", "rm", "module.nodes")
	m.Run("apply", "-auto-approve")
	swapped := m.State()
	run.typeLine(lab.ClusterName)
	assert.Contains(t, run.wait().exits(4).stderr, "identity-changed")
	assert.Equal(t, swapped, m.State())
	assert.True(t, hosts[0].Up())
}
