package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/fakerancher"
	"github.com/sundown/sundown/test/lab/operator"
)

// world is a lab cluster, with a bystander container on its last host, and a shell in its spec's folder.
type world struct {
	*lab.Cluster
	*operator.Shell
}

func newWorld(t *testing.T, nodes int, options lab.ClusterOptions) *world {
	t.Helper()
	t.Parallel()
	c := lab.New(t).Cluster(nodes, options)
	c.Hosts[nodes-1].Bystander()
	w := &world{c, operator.NewShell(t, c.Dir, c.Env...)}
	t.Cleanup(func() { w.AssertNoSecrets(c.Secrets()) })
	return w
}

// state is all that a teardown changes.
type state struct {
	Cordoned   []string
	Rancher    fakerancher.State
	Containers map[string][]string
	Resources  map[string]string
}

// look leaves out the hosts that are off.
func (w *world) look() state {
	s := state{Cordoned: w.Kubernetes.Cordoned(), Containers: map[string][]string{}}
	for _, h := range w.Hosts {
		if h.Up() {
			s.Containers[h.Name] = h.Containers()
		}
	}
	if w.Rancher != nil {
		s.Rancher = w.Rancher.Cluster.State()
	}
	if w.Machines != nil {
		s.Resources = w.Machines.State()
	}
	return s
}

// assertPurged checks that only the bystander is left on the hosts, or on all if none is given.
func (w *world) assertPurged(hosts ...*lab.Host) {
	w.T.Helper()
	if len(hosts) == 0 {
		hosts = w.Hosts
	}
	for _, h := range hosts {
		if h == w.Hosts[len(w.Hosts)-1] {
			assert.Equal(w.T, []string{"etcd"}, h.Containers(), h.Name)
			assert.Equal(w.T, []string{lab.BystanderVolume}, h.Volumes(), h.Name)
		} else {
			assert.Empty(w.T, h.Containers(), h.Name)
		}
	}
}

// assertGone checks that the whole teardown happened, and that what it was not to touch is still there.
func (w *world) assertGone() {
	w.T.Helper()
	if w.Rancher != nil {
		assert.False(w.T, w.Rancher.Cluster.Exists(), "the cluster is still in Rancher")
		assert.True(w.T, w.Rancher.Local().Exists())
	}
	if w.Machines == nil {
		w.assertPurged()
		return
	}
	assert.Equal(w.T, []string{"terraform_data.bystander", "terraform_data.cluster"}, w.Machines.Addresses())
	for _, h := range w.Hosts {
		assert.False(w.T, h.Up(), "%s is still on", h.Name)
	}
}

// stepOf is zero for a step that was not reached.
func stepOf(report spec.Report, step spec.Step, node string) spec.StepReport {
	for _, s := range report.Steps {
		if s.Step == step && s.Node == node {
			return s
		}
	}
	return spec.StepReport{}
}

// stickyPod runs a pod that a drain can evict, and that does not go until release is called.
func (w *world) stickyPod(h *lab.Host) (evicted func() bool, release func()) {
	w.Kubernetes.Pod("shop", "sticky", h, func(p *corev1.Pod) { p.Finalizers = []string{"example.com/hold"} })
	pods := w.Kubernetes.Client.CoreV1().Pods("shop")
	evicted = func() bool {
		pod, err := pods.Get(w.T.Context(), "sticky", metav1.GetOptions{})
		require.NoError(w.T, err)
		return pod.DeletionTimestamp != nil
	}
	return evicted, func() {
		_, err := pods.Patch(w.T.Context(), "sticky", types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
		require.NoError(w.T, err)
	}
}
