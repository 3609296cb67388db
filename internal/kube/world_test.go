package kube

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// The scenarios share one cluster for each version, and each leaves it empty.
// All of them act with the rights in deploy/rbac.yaml and no others.
func TestAgainstARealAPIServer(t *testing.T) {
	type scenario struct {
		name string
		run  func(*testing.T, *world)
	}
	quick := []scenario{
		{"inspect identifies the cluster and only reads", inspectIdentifies},
		{"inspect finds the Rancher server and not its agent", inspectFindsRancher},
		{"inspect names each missing right", inspectNamesMissingRights},
		{"bad credentials are told from a dead server", badCredentials},
		{"uncordon undoes only our own cordon", uncordonUndoesOurOwn},
		{"nothing changes in another cluster or node", identityIsChecked},
		{"a node that is gone is done", goneIsDone},
		{"each kind of pod meets the rule in the plan", eachKindMeetsItsRule},
		{"what budgets hold is deleted at the deadline", budgetsEndAtTheDeadline},
		{"a budget is honoured until the deadline", budgetIsHonoured},
		{"a node without a kubelet blocks until declared dead", deadNode},
		{"a finalizer blocks the drain", finalizerBlocks},
		{"a webhook that is down blocks the drain", webhookBlocks},
		{"a grace period is waited out past the deadline", graceIsHonoured},
		{"a pod that arrives late is evicted too", lateArrival},
		{"pods that ignore the cordon do not hold the drain", comebacks},
		{"an old server gets the beta eviction", betaEviction},
		{"a leaving node loses its system pods, and none that a budget holds", leavingDrain},
		{"a leaving node waits for its volumes", leavingWaitsForVolumes},
		{"a Node is deleted again for the same host, and never for another", leavingNodeIsDeleted},
		{"a node's password is seen gone or reported", leavingPassword},
		{"RKE2 is asked to remove a member while the rest keep their quorum", leavingManagedEtcd},
		{"the node at the control plane's address does not leave", leavingEndpoint},
		{"the K3s server that others joined through leaves with a note", leavingRegistrationAddress},
		{"leaving names the rights that it lacks", leavingRights},
		{"Ingresses and Gateways go only if they have a load balancer", ingressesAndGatewaysAreReleased},
		{"a protected or unapproved Ingress stays", ingressesThatMayNotGo},
		{"only the approved NodePools' machines go", karpentersMachinesGo},
		{"Karpenter may not run only on its own nodes", karpenterMustRunElsewhere},
		{"the autoscaler is evicted, though it is a system pod", theAutoscalerIsEvicted},
		{"load balancers are released, or named", balancersAreReleased},
		{"only approved volumes that nothing holds are deleted", volumesAreDeleted},
		{"a storage driver has to outlast Karpenter's nodes", storageMustOutlastKarpenter},
		{"preflight lists the pods once, and finds what needs a storage driver", storageIsFound},
	}
	slow := []scenario{
		{"a pod that took another's name is spared", namesakeIsSpared}, // the server retries the conflict for ten seconds
		{"full nodes cost one request a pod", fullNodes},
	}
	for version, scenarios := range map[lab.Version][]scenario{lab.Kubernetes123: quick, lab.Kubernetes134: slices.Concat(quick, slow)} {
		t.Run(string(version), func(t *testing.T) {
			w := newWorld(t, version)
			for _, s := range scenarios {
				t.Run(s.name, func(t *testing.T) {
					t.Cleanup(func() { w.empty(t) })
					s.run(t, w)
				})
			}
		})
	}
}

// world is a cluster of two nodes, and Sundown's way in.
type world struct {
	*lab.Kubernetes
	lab     *lab.Lab
	uid     string
	a, b    *lab.Host
	limited *rest.Config
}

const apps = "apps"

func newWorld(t *testing.T, version lab.Version) *world {
	l := lab.New(t)
	k := l.Kubernetes(l.Hosts(2), lab.KubernetesOptions{Version: version})
	system, err := k.Client.CoreV1().Namespaces().Get(t.Context(), "kube-system", metav1.GetOptions{})
	require.NoError(t, err)
	_, err = k.Client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: apps}}, metav1.CreateOptions{})
	require.NoError(t, err)
	w := &world{Kubernetes: k, lab: l, uid: string(system.UID), a: k.Hosts[0], b: k.Hosts[1]}
	w.limited = w.applyRBAC(t)
	return w
}

// client returns a Client whose requests pass through the hooks first.
func (w *world) client(t *testing.T, hooks ...func(*http.Request)) *Client {
	config := rest.CopyConfig(w.limited)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			for _, hook := range hooks {
				hook(r)
			}
			return next.RoundTrip(r)
		})
	})
	return mustNew(t, config)
}

func mustNew(t *testing.T, config *rest.Config) *Client {
	c, err := New(config)
	require.NoError(t, err)
	return c
}

func (w *world) member(t *testing.T, name string) facts.Member {
	node, err := w.Client.CoreV1().Nodes().Get(t.Context(), name, metav1.GetOptions{})
	require.NoError(t, err)
	return facts.Member{Name: name, UID: string(node.UID)}
}

// bareNode registers a Node that has no kubelet, for the length of the test.
func (w *world) bareNode(t *testing.T, name string) facts.Member {
	nodes := w.Client.CoreV1().Nodes()
	_, err := nodes.Create(t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	t.Cleanup(func() { _ = nodes.Delete(context.Background(), name, metav1.DeleteOptions{}) })
	return w.member(t, name)
}

// post creates a pod, and does not wait for it to run.
func (w *world) post(t *testing.T, name, node string, graceSeconds int64) {
	_, err := w.Client.CoreV1().Pods(apps).Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}},
		Spec: corev1.PodSpec{
			NodeName: node, TerminationGracePeriodSeconds: &graceSeconds, Containers: []corev1.Container{{Name: "app", Image: "app"}},
		},
	}, metav1.CreateOptions{})
	assert.NoError(t, err)
}

func (w *world) patchPod(t *testing.T, name, patch string, subresource ...string) {
	_, err := w.Client.CoreV1().Pods(apps).Patch(context.Background(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
	assert.NoError(t, err)
}

func (w *world) patchNode(t *testing.T, name, patch string) {
	_, err := w.Client.CoreV1().Nodes().Patch(context.Background(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	require.NoError(t, err)
}

func (w *world) pod(t *testing.T, name string) *corev1.Pod {
	pod, err := w.Client.CoreV1().Pods(apps).Get(t.Context(), name, metav1.GetOptions{})
	require.NoError(t, err)
	return pod
}

var atOnce = metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}

// empty removes every workload and every cordon.
func (w *world) empty(t *testing.T) {
	ctx, all := context.Background(), metav1.ListOptions{}
	namespaces, err := w.Client.CoreV1().Namespaces().List(ctx, all)
	require.NoError(t, err)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		for _, namespace := range namespaces.Items {
			name := namespace.Name
			assert.NoError(c, errors.Join(
				w.Client.AppsV1().Deployments(name).DeleteCollection(ctx, atOnce, all),
				w.Client.AppsV1().ReplicaSets(name).DeleteCollection(ctx, atOnce, all),
				w.Client.AppsV1().DaemonSets(name).DeleteCollection(ctx, atOnce, all),
				w.Client.PolicyV1().PodDisruptionBudgets(name).DeleteCollection(ctx, atOnce, all),
				w.Client.CoreV1().Pods(name).DeleteCollection(ctx, atOnce, all)))
		}
		pods, err := w.Client.CoreV1().Pods("").List(ctx, all)
		require.NoError(c, err)
		assert.Empty(c, pods.Items)
	}, time.Minute, 20*time.Millisecond)
	for _, h := range w.Hosts {
		w.patchNode(t, h.Name, `{"metadata":{"annotations":{"sundown/cordoned":null}},"spec":{"unschedulable":false}}`)
	}
}

func requireProblem(t *testing.T, err error, code spec.Code) spec.Problem {
	t.Helper()
	problem, ok := errors.AsType[spec.Problem](err)
	require.True(t, ok, "not a problem: %v", err)
	require.Equal(t, code, problem.Code, problem.Message)
	assert.Equal(t, problem.Message, err.Error(), "it is the only problem")
	assert.NotEmpty(t, problem.Fix)
	return problem
}

func requireCode(t *testing.T, err error, code spec.Code) {
	t.Helper()
	_ = requireProblem(t, err, code)
}
