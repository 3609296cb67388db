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

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/fakerancher"
	"github.com/sundown/sundown/test/lab/operator"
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
			return preflight.holding(func(*http.Request) bool { return true })(purge.holding(lab.RemovesContainer)(docker))
		})
	})
	w.Machines.OnDestroy(func(*lab.Host) { destroy.pass() })
	start := w.look()

	run := w.Start("destroy", "--yes")
	// killAndLook lets the held system go only once the command is dead, so that
	// a `status` or `plan` that resumed the run would be seen to.
	killAndLook := func(release func()) {
		t.Helper()
		run.Kill()
		release()
		left := w.look()
		assert.Equal(t, spec.StatusRunning, w.Run("status", "--json").Exits(0).Report().Status)
		assert.Contains(t, w.Run("status").Exits(0).Stdout, "Interrupted")
		assert.Contains(t, []int{0, 3}, w.Run("plan").Code, "a plan of what is left, or a refusal")
		assert.Equal(t, left, w.look())
		run = w.Start("destroy", "--yes")
	}

	run.Until("preflight", preflight.reached)
	assert.Equal(t, start, w.look())
	killAndLook(preflight.open)

	run.Until("the drain", evicted)
	run.Await("shop/sticky")
	assert.Equal(t, []string{"node1", "node2"}, w.Kubernetes.Cordoned())
	assert.Zero(t, w.Rancher.Cluster.Deletes())
	killAndLook(func() {
		releasePod()
		operator.Eventually(t, "the pod's end", func() bool { return len(second.Containers()) == len(start.Containers["node2"])-1 })
	})

	run.Await("Rancher to remove")
	assert.Contains(t, first.Running(), "kubelet")
	assert.False(t, purge.reached())
	killAndLook(func() {
		w.Rancher.SetFaults(fakerancher.Faults{})
		operator.Eventually(t, "Rancher", func() bool { return !w.Rancher.Cluster.Exists() })
		w.Rancher.FailNext(3, fakerancher.Unavailable)
	})

	run.Until("the purge", purge.reached)
	run.Await("purge node1: done")
	verifying.Store(true)
	assert.False(t, verify.reached())
	assert.False(t, destroy.reached())
	killAndLook(func() { verifying.Store(false) })

	run.Await("purge node2: running")
	verifying.Store(true)
	purge.open()
	run.Until("the verification", verify.reached)
	run.Await("verify node2: done")
	assert.False(t, destroy.reached())
	killAndLook(verify.open)

	run.Until("Terraform", func() bool { return destroy.arrivals.Load() == 2 })
	assert.False(t, w.Rancher.Cluster.Exists())
	w.assertPurged()
	killAndLook(func() {})
	destroy.open()

	run.Wait().Exits(0)
	w.assertGone()
	assert.Equal(t, 1, w.Rancher.Cluster.Deletes())
	assert.Contains(t, w.Run("destroy", "--yes").Exits(0).Stdout, "Nothing to do")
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

	run := w.Start("destroy", "--yes")
	run.Await("Rancher to remove")
	assert.Empty(t, w.Kubernetes.Cordoned())
	assert.Len(t, w.Kubernetes.Pods("shop"), 1)

	// A second command attaches, and takes over when the first is interrupted.
	second := w.Start("destroy", "--yes")
	second.Await("Rancher to remove")
	run.Signal(syscall.SIGINT)
	run.Wait().Exits(130)
	w.Rancher.SetFaults(fakerancher.Faults{ForbiddenWhenGone: true})

	second.Until("Terraform", destroy.reached)
	assert.Empty(t, w.Kubernetes.Pods("shop"))
	w.assertPurged()
	destroy.open()
	second.Wait().Exits(0)
	w.assertGone()
	// The lab's control plane runs beside its hosts, and has outlived them.
	w.Kubernetes.StopAPIServer()
	w.Run("destroy", "--yes").Exits(0)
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

	plan := w.Run("plan").Exits(0).Stdout
	for _, text := range []string{"node2 " + w.Hosts[1].Address, "shop/cache", "DaemonSet", "budget"} {
		assert.Contains(t, plan, text)
	}
	drain := stepOf(w.Run("destroy", "--yes", "--json").Exits(0).Report(), spec.StepDrain, "node2")
	require.Regexp(t, `shop/db-.*budget.* (shop/)?db`, drain.Detail)
	assert.Empty(t, w.Kubernetes.Pods("shop"))
	w.assertGone()
}
