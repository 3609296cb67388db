package kube

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sundown/sundown/internal/facts"
)

func ignore(string) {}

func isEviction(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/eviction") }

func eachKindMeetsItsRule(t *testing.T, w *world) {
	w.Deployment(apps, "web", w.a)
	w.DaemonSet(apps, "logs")
	w.Pod(apps, "bystander", w.b)
	w.Pod(apps, "cache", w.a, func(pod *corev1.Pod) {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Namespace", Name: "kube-system", UID: types.UID(w.uid), Controller: new(true)}}
		pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	})
	w.Pod(apps, "bare", w.a)
	w.Pod(apps, "static", w.a, func(pod *corev1.Pod) { pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "x"} })
	w.Pod(apps, "done", w.a)
	w.patchPod(t, "done", `{"status":{"phase":"Succeeded"}}`, "status")
	w.Pod(apps, "csi", w.a, image("mirror.example.com/sig-storage/csi-attacher:v4"))
	w.Pod("kube-system", "dns", w.a)
	w.Pod("cattle-system", "agent", w.a)
	staying := slices.DeleteFunc(w.Pods(apps), func(name string) bool {
		return strings.HasPrefix(name, "web-") || slices.Contains([]string{"cache", "bare", "done"}, name)
	})

	found, err := w.client(t).Inspect(t.Context(), true)
	require.NoError(t, err)
	planned := map[string]string{}
	for _, r := range found.Pods {
		verb, _, _ := strings.Cut(r.Rule, " ")
		planned[r.Kind] = fmt.Sprint(r.Total, " ", strings.Trim(verb, ",;"))
		assert.Len(t, r.Sample, r.Total)
	}
	assert.Equal(t, map[string]string{
		"ordinary": "1 evicted", "emptyDir": "1 evicted", "ownerless": "2 evicted", "finished": "1 removed",
		"DaemonSet": "2 left", "mirror": "1 left", "system": "1 left", "Rancher agent": "1 left", "storage driver": "1 left",
	}, planned)

	detail, err := w.client(t).Drain(t.Context(), w.uid, w.member(t, w.a.Name), DrainOptions{Timeout: time.Minute}, ignore)
	require.NoError(t, err)
	assert.Empty(t, detail)
	assert.Equal(t, staying, w.Pods(apps))
	assert.Equal(t, []string{"dns"}, w.Pods("kube-system"))
	assert.Equal(t, []string{"agent"}, w.Pods("cattle-system"))
	containers := strings.Join(w.a.Running(), " ")
	assert.NotContains(t, containers, "_cache_")
	assert.Contains(t, containers, "_static_")
}

func graceIsHonoured(t *testing.T, w *world) {
	node := w.bareNode(t, "slow")
	w.post(t, "db", node.Name, 3600)
	w.patchPod(t, "db", running, "status")
	c := w.client(t)
	c.graceMargin = 0
	found, err := c.Inspect(t.Context(), true)
	require.NoError(t, err)
	assert.Contains(t, found.Notes, "the drain waits out long grace periods, even past drain.timeout: apps/db (1h0m0s)")

	looks := 0
	detail, err := c.Drain(t.Context(), w.uid, node, DrainOptions{Timeout: time.Nanosecond}, func(line string) {
		assert.Equal(t, "waiting for apps/db to end", line)
		if looks++; looks == 4 {
			assert.Equal(t, new(int64(3600)), w.pod(t, "db").DeletionGracePeriodSeconds)
			require.NoError(t, w.Client.CoreV1().Pods(apps).Delete(t.Context(), "db", atOnce))
		}
	})
	require.NoError(t, err)
	assert.Empty(t, detail)
	assert.GreaterOrEqual(t, looks, 4)
}

func lateArrival(t *testing.T, w *world) {
	node := w.bareNode(t, "busy")
	w.post(t, "early", node.Name, 0)
	arrive := sync.OnceFunc(func() {
		w.patchNode(t, node.Name, `{"spec":{"unschedulable":false}}`)
		w.post(t, "late", node.Name, 0)
	})
	detail, err := w.client(t).Drain(t.Context(), w.uid, node, DrainOptions{Timeout: time.Minute}, func(string) { arrive() })
	require.NoError(t, err)
	assert.Empty(t, detail)
	assert.Empty(t, w.Pods(apps))
	assert.Equal(t, []string{node.Name}, w.Cordoned(), "a lifted cordon is put back")
}

func comebacks(t *testing.T, w *world) {
	labels := map[string]string{"app": "operator"}
	_, err := w.Client.AppsV1().ReplicaSets(apps).Create(t.Context(), &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Name: "operator"},
		Spec: appsv1.ReplicaSetSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec: corev1.PodSpec{
				NodeSelector: map[string]string{corev1.LabelHostname: w.a.Name},
				Tolerations:  []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
				Containers:   []corev1.Container{{Name: "app", Image: "app"}},
			},
		}},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	awaitReplacement := func(string) {
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			pods, err := w.Client.CoreV1().Pods(apps).List(t.Context(), metav1.ListOptions{FieldSelector: "spec.nodeName=" + w.a.Name})
			require.NoError(c, err)
			assert.True(c, slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp == nil }))
		}, time.Minute, 20*time.Millisecond)
	}
	awaitReplacement("")

	detail, err := w.client(t).Drain(t.Context(), w.uid, w.member(t, w.a.Name), DrainOptions{Timeout: time.Hour}, awaitReplacement)
	require.NoError(t, err)
	left := w.Pods(apps)
	require.Len(t, left, 1)
	assert.Equal(t, "did not evict 1 pod that kept coming back: apps/"+left[0], detail)
}

func namesakeIsSpared(t *testing.T, w *world) {
	node, other := w.bareNode(t, "leaving"), w.bareNode(t, "staying")
	w.post(t, "db-0", node.Name, 0)
	move := sync.OnceFunc(func() {
		assert.NoError(t, w.Client.CoreV1().Pods(apps).Delete(t.Context(), "db-0", atOnce))
		w.post(t, "db-0", other.Name, 0)
	})
	detail, err := w.client(t, func(r *http.Request) {
		if isEviction(r) {
			move()
		}
	}).Drain(t.Context(), w.uid, node, DrainOptions{Timeout: time.Nanosecond}, ignore)
	require.NoError(t, err)
	assert.Empty(t, detail)
	assert.Equal(t, other.Name, w.pod(t, "db-0").Spec.NodeName)
}

// The server stands in for one that does not know policy/v1: it is sent a version that none knows.
func betaEviction(t *testing.T, w *world) {
	node := w.bareNode(t, "old")
	w.post(t, "app", node.Name, 0)
	var evictions int
	detail, err := w.client(t, func(r *http.Request) {
		if isEviction(r) {
			evictions++
			body, err := io.ReadAll(r.Body)
			assert.NoError(t, err)
			r.Body = io.NopCloser(bytes.NewReader(bytes.Replace(body, []byte(`policy/v1"`), []byte(`policy/v9"`), 1)))
		}
	}).Drain(t.Context(), w.uid, node, DrainOptions{Timeout: time.Minute}, ignore)
	require.NoError(t, err)
	assert.Empty(t, detail)
	assert.Equal(t, 2, evictions)
	assert.Empty(t, w.Pods(apps))
}

// Five full nodes are also more pods than one page of a list.
func fullNodes(t *testing.T, w *world) {
	const nodes = 5
	members := w.fill(t, nodes)
	var requests atomic.Int64
	c := w.client(t, func(*http.Request) { requests.Add(1) })
	found, err := c.Inspect(t.Context(), true)
	require.NoError(t, err)
	require.Len(t, found.Pods, 1)
	assert.Equal(t, nodes*podsEach, found.Pods[0].Total)
	assert.Len(t, found.Pods[0].Sample, 3)

	requests.Store(0)
	require.NoError(t, w.drainAll(t.Context(), c, members))
	assert.Empty(t, w.Pods(apps))
	// Beside the evictions: two identities, a cordon that may meet a conflict, and a few lists.
	assert.LessOrEqual(t, requests.Load(), int64(nodes*(podsEach+20)))
}

func (w *world) fill(t *testing.T, nodes int) []facts.Member {
	members := make([]facts.Member, nodes)
	var posting sync.WaitGroup
	for i := range members {
		members[i] = w.bareNode(t, fmt.Sprint("full-", i))
		posting.Go(func() {
			for j := range podsEach {
				w.post(t, fmt.Sprint("pod-", i, "-", j), members[i].Name, 0)
			}
		})
	}
	posting.Wait()
	return members
}

func (w *world) drainAll(ctx context.Context, c *Client, members []facts.Member) error {
	var drains errgroup.Group
	for _, member := range members {
		drains.Go(func() error {
			_, err := c.Drain(ctx, w.uid, member, DrainOptions{Timeout: time.Minute}, ignore)
			return err
		})
	}
	return drains.Wait()
}
