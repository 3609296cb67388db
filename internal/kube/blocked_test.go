package kube

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/sundown/sundown/spec"
)

const running = `{"status":{"phase":"Running"}}`

// hold puts one pod under a budget that refuses from the start, whether or not the pod is Ready.
func (w *world) hold(t *testing.T, budget, pod string) {
	_, err := w.Client.PolicyV1().PodDisruptionBudgets(apps).Create(t.Context(), &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: budget},
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": pod}}, MinAvailable: new(intstr.FromInt32(1)),
		},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
}

func budgetsEndAtTheDeadline(t *testing.T, w *world) {
	w.Pod(apps, "db", w.a)
	w.Budget(apps, "db", 1)
	w.Pod(apps, "free", w.a)
	w.Pod(apps, "bystander", w.b)
	w.Pod(apps, "twice", w.a)
	w.Budget(apps, "twice", 0)
	w.hold(t, "twice-again", "twice")

	found, err := w.client(t).Inspect(t.Context(), true)
	require.NoError(t, err)
	assert.Equal(t, []string{
		"disruption budget apps/db lets 0 of 1 pod go (apps/db); the drain deletes the rest after drain.timeout",
		"disruption budget apps/twice-again lets 0 of 1 pod go (apps/twice); the drain deletes the rest after drain.timeout",
	}, found.Notes)

	const timeout = 500 * time.Millisecond
	start := time.Now()
	detail, err := w.client(t).Drain(t.Context(), w.uid, w.member(t, w.a.Name), DrainOptions{Timeout: timeout}, ignore)
	require.NoError(t, err)
	assert.GreaterOrEqual(t, time.Since(start), timeout)
	assert.Equal(t, "deleted 2 pods after the deadline: apps/db (held by budget apps/db), apps/twice (held by more than one budget)", detail)
	assert.Equal(t, []string{"bystander"}, w.Pods(apps))
}

func budgetIsHonoured(t *testing.T, w *world) {
	w.Pod(apps, "db", w.a)
	w.Budget(apps, "db", 1)
	node, patient := w.member(t, w.a.Name), DrainOptions{Timeout: time.Hour}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	looks := 0
	_, err := w.client(t).Drain(ctx, w.uid, node, patient, func(line string) {
		assert.Contains(t, line, "waiting for apps/db (held by budget apps/db); deleting in ")
		if looks++; looks == 4 {
			cancel()
		}
	})
	require.ErrorIs(t, err, context.Canceled)
	assert.Nil(t, w.pod(t, "db").DeletionTimestamp)

	detail, err := w.client(t).Drain(t.Context(), w.uid, node, patient, func(string) {
		require.NoError(t, w.Client.PolicyV1().PodDisruptionBudgets(apps).DeleteCollection(t.Context(), atOnce, metav1.ListOptions{}))
	})
	require.NoError(t, err)
	assert.Empty(t, detail)
	assert.Empty(t, w.Pods(apps))
}

func deadNode(t *testing.T, w *world) {
	node := w.bareNode(t, "off")
	setUp := func(graceSeconds int64) {
		w.post(t, "db", node.Name, graceSeconds)
		w.patchPod(t, "db", running, "status")
		w.hold(t, "db", "db")
		w.post(t, "ending", node.Name, graceSeconds)
		require.NoError(t, w.Client.CoreV1().Pods(apps).Delete(t.Context(), "ending", metav1.DeleteOptions{}))
	}
	setUp(1)
	c := w.client(t)
	found, err := c.Inspect(t.Context(), true)
	require.NoError(t, err)
	assert.Contains(t, found.Notes, "node off is not ready, so its pods may not end; if it is off for good, pass --dead off")

	c.graceMargin = 0
	detail, err := c.Drain(t.Context(), w.uid, node, DrainOptions{Timeout: time.Nanosecond}, ignore)
	problem := requireProblem(t, err, spec.CodeDrainBlocked)
	assert.Equal(t, "2 pods on node off will not go: apps/db (its kubelet has not ended it), apps/ending (its kubelet has not ended it)", problem.Message)
	assert.Contains(t, problem.Fix, "--dead off")
	assert.Contains(t, problem.Fix, "--skip drain:off")
	assert.Contains(t, detail, "deleted 1 pod", "what it did is reported with the failure")

	w.empty(t)
	setUp(3600)
	detail, err = w.client(t).Drain(t.Context(), w.uid, node, DrainOptions{Timeout: time.Hour, Dead: true}, ignore)
	require.NoError(t, err)
	assert.Equal(t, "deleted 1 pod without waiting: apps/db (held by budget apps/db); abandoned 2 pods on the dead node: apps/db, apps/ending", detail)
	assert.NotNil(t, w.pod(t, "db").DeletionTimestamp, "deleted, but not by force: the node may only be out of reach")
}

func finalizerBlocks(t *testing.T, w *world) {
	w.Pod(apps, "kept", w.a, func(pod *corev1.Pod) {
		pod.Finalizers, pod.Spec.TerminationGracePeriodSeconds = []string{"example.com/backup"}, new(int64(0))
	})
	defer w.patchPod(t, "kept", `{"metadata":{"finalizers":null}}`)
	c := w.client(t)
	c.graceMargin = 0
	for range 2 { // a second try does not pass for the pod being already deleted
		_, err := c.Drain(t.Context(), w.uid, w.member(t, w.a.Name), DrainOptions{Timeout: time.Nanosecond}, ignore)
		assert.Contains(t, requireProblem(t, err, spec.CodeDrainBlocked).Message, "apps/kept (finalizer example.com/backup)")
	}
	assert.Equal(t, []string{"example.com/backup"}, w.pod(t, "kept").Finalizers)
}

func webhookBlocks(t *testing.T, w *world) {
	node := w.bareNode(t, "guarded")
	w.post(t, "app", node.Name, 0)
	webhooks := w.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	_, err := webhooks.Create(t.Context(), &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "policy"},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "policy.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
			ClientConfig: admissionv1.WebhookClientConfig{URL: new(closedServer())},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.OperationAll},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"*"}, Resources: []string{"pods", "pods/eviction"}},
			}},
		}},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	defer func() { assert.NoError(t, webhooks.Delete(t.Context(), "policy", atOnce)) }()
	require.Eventually(t, func() bool {
		return w.Client.CoreV1().Pods(apps).Delete(t.Context(), "app", metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}) != nil
	}, time.Minute, 20*time.Millisecond)

	_, err = w.client(t).Drain(t.Context(), w.uid, node, DrainOptions{Timeout: time.Nanosecond}, ignore)
	assert.Regexp(t, `apps/app \(its delete is refused: .*policy.example.com`, requireProblem(t, err, spec.CodeDrainBlocked).Message)
	assert.Equal(t, []string{"app"}, w.Pods(apps))
}
