package e2e_test

import (
	"net/http"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/sundown/sundown/internal/lab"
	"github.com/sundown/sundown/internal/lab/fakerancher"
	"github.com/sundown/sundown/spec"
)

// Each phase is held until the test has seen that no later one began, has killed
// the command, and has seen that looking at the run does not move it.
func TestEachPhaseHoldsTheNextBackAndSurvivesAKill(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{})
	first, second := w.Hosts[0], w.Hosts[1]
	evicted, releasePod := w.stickyPod(second)
	w.Rancher.SetFaults(fakerancher.Faults{HoldDelete: true})

	preflight, purge, verify, destroy := newGate(t), newGate(t), newGate(t), newGate(t)
	var verifying atomic.Bool
	w.EditSpec(func(s *spec.Spec) {
		s.Nodes[0].DockerSocket = first.ProxyDocker(verify.holding(func(*http.Request) bool { return verifying.Load() }))
		s.Nodes[1].DockerSocket = second.ProxyDocker(func(docker http.Handler) http.Handler {
			return preflight.holding(func(*http.Request) bool { return true })(purge.holding(removesContainer)(docker))
		})
	})
	w.Machines.OnDestroy(func(*lab.Host) { destroy.pass() })
	start := w.look()

	run := w.start("destroy", "--yes")
	// killAndLook lets the held system go only once the command is dead, so that
	// a `status` or `plan` that resumed the run would be seen to.
	killAndLook := func(release func()) {
		t.Helper()
		run.kill()
		release()
		left := w.look()
		assert.Equal(t, spec.StatusRunning, w.run("status", "--json").exits(0).report().Status)
		assert.Contains(t, w.run("status").exits(0).stdout, "Interrupted")
		w.run("plan")
		assert.Equal(t, left, w.look())
		run = w.start("destroy", "--yes")
	}

	run.until("preflight", preflight.reached)
	assert.Equal(t, start, w.look())
	killAndLook(preflight.open)

	run.until("the drain", evicted)
	run.await("shop/sticky")
	assert.Equal(t, []string{"node1", "node2"}, w.Kubernetes.Cordoned())
	assert.Zero(t, w.Rancher.Cluster.Deletes())
	killAndLook(func() {
		releasePod()
		eventually(t, "the pod's end", func() bool { return len(second.Containers()) == len(start.Containers["node2"])-1 })
	})

	run.await("Rancher to remove")
	assert.Contains(t, first.Running(), "kubelet")
	assert.False(t, purge.reached())
	killAndLook(func() {
		w.Rancher.SetFaults(fakerancher.Faults{})
		eventually(t, "Rancher", func() bool { return !w.Rancher.Cluster.Exists() })
		w.Rancher.FailNext(3, fakerancher.Unavailable)
	})

	run.until("the purge", purge.reached)
	run.await("purge node1: done")
	verifying.Store(true)
	assert.False(t, verify.reached())
	assert.False(t, destroy.reached())
	killAndLook(func() { verifying.Store(false) })

	run.await("purge node2: running")
	verifying.Store(true)
	purge.open()
	run.until("the verification", verify.reached)
	run.await("verify node2: done")
	assert.False(t, destroy.reached())
	killAndLook(verify.open)

	run.until("Terraform", func() bool { return destroy.arrivals.Load() == 2 })
	assert.False(t, w.Rancher.Cluster.Exists())
	w.assertPurged()
	killAndLook(func() {})
	destroy.open()

	run.wait().exits(0)
	w.assertGone()
	assert.Equal(t, 1, w.Rancher.Cluster.Deletes())
	assert.Contains(t, w.run("destroy", "--yes").exits(0).stdout, "Nothing to do")
}

func TestDeleteFirstWithNodesFromRancherOnOpenTofu(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{MachinesOptions: lab.MachinesOptions{OpenTofu: true}})
	w.Kubernetes.Deployment("shop", "web", w.Hosts[1])
	w.EditSpec(func(s *spec.Spec) {
		s.Nodes, s.Order, s.Kubernetes = nil, spec.OrderDeleteFirst, &spec.Kubernetes{Kubeconfig: w.Kubernetes.Kubeconfig}
	})
	// An owner's token loses sight of the cluster once it is gone.
	w.Rancher.SetFaults(fakerancher.Faults{HoldDelete: true, ForbiddenWhenGone: true, KubeconfigFails: true})
	destroy := newGate(t)
	w.Machines.OnDestroy(func(*lab.Host) { destroy.pass() })

	run := w.start("destroy", "--yes")
	run.await("Rancher to remove")
	assert.Empty(t, w.Kubernetes.Cordoned())
	assert.Len(t, w.Kubernetes.Pods("shop"), 1)

	// A second command attaches, and takes over when the first is interrupted.
	second := w.start("destroy", "--yes")
	second.await("Rancher to remove")
	run.signal(syscall.SIGINT)
	run.wait().exits(130)
	w.Rancher.SetFaults(fakerancher.Faults{ForbiddenWhenGone: true})

	second.until("Terraform", destroy.reached)
	assert.Empty(t, w.Kubernetes.Pods("shop"))
	w.assertPurged()
	destroy.open()
	second.wait().exits(0)
	w.assertGone()
	// The lab's control plane runs beside its hosts, and has outlived them.
	w.Kubernetes.StopAPIServer()
	w.run("destroy", "--yes").exits(0)
}

func TestNodesFromKubernetesAreDrainedPastTheirBudgets(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{NoRancher: true, NoMachines: true, KubernetesOptions: lab.KubernetesOptions{Version: lab.Kubernetes123}})
	w.Kubernetes.Deployment("shop", "db", w.Hosts[1])
	w.Kubernetes.Budget("shop", "db", 1)
	w.Kubernetes.DaemonSet("logs", "shipper")
	w.Kubernetes.Pod("shop", "cache", w.Hosts[0], func(p *corev1.Pod) {
		p.Spec.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	})
	w.EditSpec(func(s *spec.Spec) { s.Nodes, s.Drain.Timeout = nil, spec.Duration(2*time.Second) })

	plan := w.run("plan").exits(0).stdout
	for _, text := range []string{"node2 " + w.Hosts[1].Address, "shop/cache", "DaemonSet", "budget"} {
		assert.Contains(t, plan, text)
	}
	drain := stepOf(w.run("destroy", "--yes", "--json").exits(0).report(), spec.StepDrain, "node2")
	require.Regexp(t, `shop/db-.*budget.* (shop/)?db`, drain.Detail)
	assert.Empty(t, w.Kubernetes.Pods("shop"))
	w.assertGone()
}
