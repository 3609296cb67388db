package kube

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func uncordonUndoesOurOwn(t *testing.T, w *world) {
	nodes := []facts.Member{w.member(t, w.a.Name), w.member(t, w.b.Name)}
	w.patchNode(t, w.b.Name, `{"spec":{"unschedulable":true}}`)
	heartbeat := sync.OnceFunc(func() { w.patchNode(t, w.a.Name, `{"metadata":{"labels":{"changed":"meanwhile"}}}`) })
	c := w.client(t, func(r *http.Request) {
		if r.Method == http.MethodPatch {
			heartbeat()
		}
	})

	for range 2 {
		require.NoError(t, c.Cordon(t.Context(), w.uid, nodes))
		assert.Equal(t, []string{w.a.Name, w.b.Name}, w.Cordoned())
	}
	for range 2 {
		require.NoError(t, c.Uncordon(t.Context(), w.uid, nodes))
		assert.Equal(t, []string{w.b.Name}, w.Cordoned())
	}

	w.patchNode(t, w.a.Name, `{"spec":{"unschedulable":true}}`)
	require.NoError(t, c.Uncordon(t.Context(), w.uid, nodes))
	assert.Len(t, w.Cordoned(), 2, "a later cordon is not ours")
}

func identityIsChecked(t *testing.T, w *world) {
	ctx, c := t.Context(), w.client(t)
	a, replaced := w.member(t, w.a.Name), facts.Member{Name: w.b.Name, UID: "an-earlier-node"}
	w.post(t, "on-a", w.a.Name, 0)
	w.post(t, "on-b", w.b.Name, 0)

	requireCode(t, c.Cordon(ctx, "another-cluster", []facts.Member{a}), spec.CodeIdentityChanged)
	requireCode(t, c.Cordon(ctx, w.uid, []facts.Member{a, replaced}), spec.CodeIdentityChanged)
	_, err := c.Drain(ctx, "another-cluster", a, DrainOptions{Timeout: time.Minute}, ignore)
	requireCode(t, err, spec.CodeIdentityChanged)
	_, err = c.Drain(ctx, w.uid, replaced, DrainOptions{Dead: true}, ignore)
	requireCode(t, err, spec.CodeIdentityChanged)
	assert.Empty(t, w.Cordoned())
	assert.Equal(t, []string{"on-a", "on-b"}, w.Pods(apps))

	require.NoError(t, c.Cordon(ctx, w.uid, []facts.Member{a, w.member(t, w.b.Name)}))
	requireCode(t, c.Uncordon(ctx, "another-cluster", []facts.Member{a}), spec.CodeIdentityChanged)
	assert.Len(t, w.Cordoned(), 2)
	requireCode(t, c.Uncordon(ctx, w.uid, []facts.Member{replaced, a}), spec.CodeIdentityChanged)
	assert.Equal(t, []string{w.b.Name}, w.Cordoned())
}

func goneIsDone(t *testing.T, w *world) {
	ctx, c, gone := t.Context(), w.client(t), w.bareNode(t, "gone")
	require.NoError(t, w.Client.CoreV1().Nodes().Delete(ctx, gone.Name, metav1.DeleteOptions{}))

	require.NoError(t, c.Cordon(ctx, w.uid, []facts.Member{gone, w.member(t, w.a.Name)}))
	assert.Equal(t, []string{w.a.Name}, w.Cordoned())
	require.NoError(t, c.Uncordon(ctx, w.uid, []facts.Member{gone}))
	detail, err := c.Drain(ctx, w.uid, gone, DrainOptions{Timeout: time.Minute}, ignore)
	require.NoError(t, err)
	assert.Empty(t, detail)
}
