package kube

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

func reasons(things []spec.External) map[string]string {
	byName := map[string]string{}
	for _, external := range things {
		byName[external.Name] = external.Reason
	}
	return byName
}

func balancersAreReleased(t *testing.T, w *world) {
	ctx, client, services := t.Context(), w.client(t), w.Client.CoreV1().Services(apps)
	w.Balancer(apps, "web", "203.0.113.7")
	w.Balancer(apps, "api", client.serverHost())
	_, err := services.Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "inner"}, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}},
	}, metav1.CreateOptions{})
	require.NoError(t, err)

	found, err := client.InspectOutside(ctx, ToRemove{Balancers: true})
	require.NoError(t, err)
	assert.Equal(t, []spec.External{{Name: "apps/web", Detail: "203.0.113.7"}}, found.Balancers.Removed)

	_, err = client.ReleaseBalancers(ctx, "another", ReleaseOptions{Timeout: time.Minute}, ignore)
	assert.Contains(t, requireProblem(t, err, spec.CodeIdentityChanged).Message, "not the cluster")
	require.False(t, w.ReleaseBalancer(apps, "web"))

	_, err = client.ReleaseBalancers(ctx, w.uid, ReleaseOptions{}, ignore)
	assert.Contains(t, requireProblem(t, err, spec.CodeNotReleased).Message, "apps/web (finalizer "+balancerFinalizer)

	_, err = client.ReleaseBalancers(ctx, w.uid, ReleaseOptions{Timeout: time.Minute}, func(string) {
		if w.ReleaseBalancer(apps, "web") {
			w.Balancer(apps, "web", "203.0.113.8")
		}
	})
	assert.Contains(t, requireProblem(t, err, spec.CodeNotReleased).Message, "apps/web was made again")

	left, err := client.ReleaseBalancers(ctx, w.uid, ReleaseOptions{Timeout: time.Minute}, func(string) { w.ReleaseBalancer(apps, "web") })
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"apps/api": "the API server is reached through it"}, reasons(left.Kept))
	list, err := services.List(ctx, metav1.ListOptions{})
	require.NoError(t, err)
	require.Len(t, list.Items, 2)
	for _, service := range list.Items {
		assert.Nil(t, service.DeletionTimestamp, service.Name)
	}
}

func volumesAreDeleted(t *testing.T, w *world) {
	ctx, client := t.Context(), w.client(t)
	w.Volume(apps, "cache")
	w.Volume(apps, "busy")
	w.Volume(apps, "ledger", func(v *corev1.PersistentVolume) {
		v.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
	})
	w.Volume(apps, "handmade", func(v *corev1.PersistentVolume) { v.Annotations = nil })
	w.Pod(apps, "user", w.a, lab.Mounting("busy"))
	for claim, policy := range map[string]string{"cache": "", "busy": "keep"} {
		_, err := w.Client.CoreV1().PersistentVolumeClaims(apps).Patch(ctx, claim, types.MergePatchType, []byte(`{"metadata": {"annotations": {
			"meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": "apps", "helm.sh/resource-policy": "`+policy+`"}}}`), metav1.PatchOptions{})
		require.NoError(t, err)
	}

	found, err := client.InspectOutside(ctx, ToRemove{Balancers: true})
	require.NoError(t, err)
	assert.Equal(t, 3, found.Volumes.AllKept("not asked for").KeptTotal)
	assert.Empty(t, found.VolumeUIDs)
	require.Len(t, found.ClaimedVolumes, 2, "neither the retained nor the handmade one goes with its claim")
	assert.Empty(t, found.ClaimedVolumes[0].Release)
	assert.Equal(t, facts.ClaimedVolume{Name: "pv-cache", Detail: "8Gi, disk.example.com vol-cache, claim apps/cache", Driver: "disk.example.com",
		Provisioned: true, Reclaimable: true, Claim: "apps/cache", Release: "apps/shop"}, found.ClaimedVolumes[1])
	found, err = client.InspectOutside(ctx, ToRemove{Balancers: true, Volumes: true})
	require.NoError(t, err)
	assert.Contains(t, found.Volumes.Removed, spec.External{Name: "pv-cache", Detail: "8Gi, disk.example.com vol-cache, claim apps/cache"})
	w.Volume(apps, "late")

	_, err = client.DeleteVolumes(ctx, w.uid, found.VolumeUIDs, 0, ignore)
	assert.Contains(t, requireProblem(t, err, spec.CodeNotReleased).Message, "1 volume not deleted")
	left, err := client.DeleteVolumes(ctx, w.uid, found.VolumeUIDs, time.Minute, func(string) { w.ReclaimVolume(apps, "cache") })
	require.NoError(t, err)
	assert.Equal(t, []string{"busy", "handmade", "late", "ledger"}, w.Claims(apps))
	assert.Equal(t, map[string]string{
		"pv-busy": "pod apps/user still uses it", "pv-late": "it was not in the plan", "pv-ledger": "its reclaim policy is Retain",
	}, reasons(left.Kept))
	assert.Equal(t, facts.Externals{Removed: found.Volumes.Removed[1:], RemovedTotal: 1, Kept: left.Kept, KeptTotal: 3}, found.Volumes.CorrectedBy(left))
}

func countRequests(path string, count *atomic.Int32) func(*http.Request) {
	return func(r *http.Request) {
		if r.URL.Path == path {
			count.Add(1)
		}
	}
}

func storageIsFound(t *testing.T, w *world) {
	w.Pod(metav1.NamespaceSystem, "csi", w.a, image(provisionerImage))
	w.Volume(apps, "static", func(v *corev1.PersistentVolume) { v.Annotations = nil })
	w.Pod(apps, "user", w.a, lab.Mounting("static"))
	w.Volume("default", "share", func(v *corev1.PersistentVolume) {
		v.Spec.CSI, v.Spec.NFS = nil, &corev1.NFSVolumeSource{Server: "192.0.2.1", Path: "/share"}
	})
	w.Pod("default", "needs-no-driver", w.a, lab.Mounting("share"))

	for _, toDrain := range []bool{true, false} {
		var listings atomic.Int32
		client := w.client(t, countRequests("/api/v1/pods", &listings))
		cluster, err := client.Inspect(t.Context(), toDrain)
		require.NoError(t, err)
		found, err := client.InspectOutside(t.Context(), ToRemove{Controllers: cluster.Controllers})
		require.NoError(t, err)
		assert.Equal(t, facts.Storage{Drivers: []string{"kube-system"}, System: []string{"kube-system"}, Users: []string{apps}}, found.Storage)
		assert.Equal(t, []string{"disk.example.com"}, found.VolumeDrivers)
		assert.EqualValues(t, 1, listings.Load())
	}
}
