package kube

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/sundown/sundown/spec"
)

var noFinalizers = []byte(`{"metadata":{"finalizers":null}}`)

// letGo plays the objects' controller, and returns the names of those that nobody has deleted.
func letGo(t *testing.T, objects dynamic.ResourceInterface) (living []string) {
	list, err := objects.List(context.Background(), metav1.ListOptions{})
	require.NoError(t, err)
	for _, o := range list.Items {
		if o.GetDeletionTimestamp() == nil {
			living = append(living, o.GetName())
		} else {
			_, err := objects.Patch(context.Background(), o.GetName(), types.MergePatchType, noFinalizers, metav1.PatchOptions{})
			require.NoError(t, err)
		}
	}
	return living
}

func removeAfterwards(t *testing.T, objects dynamic.ResourceInterface) dynamic.ResourceInterface {
	t.Cleanup(func() {
		require.NoError(t, objects.DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{}))
		letGo(t, objects)
	})
	return objects
}

func (w *world) ingress(t *testing.T, meta metav1.ObjectMeta, address string) {
	ingresses := w.Client.NetworkingV1().Ingresses(apps)
	in, err := ingresses.Create(t.Context(), &networkingv1.Ingress{
		ObjectMeta: meta, Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{Host: meta.Name + ".example.com"}}},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	if address != "" {
		in.Status.LoadBalancer.Ingress = []networkingv1.IngressLoadBalancerIngress{{IP: address}}
		_, err = ingresses.UpdateStatus(t.Context(), in, metav1.UpdateOptions{})
		require.NoError(t, err)
	}
}

func held(name string, finalizers ...string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Finalizers: finalizers}
}

func (w *world) ingresses(t *testing.T) dynamic.ResourceInterface {
	resource := schema.GroupVersionResource{Group: "networking.k8s.io", Version: "v1", Resource: "ingresses"}
	return removeAfterwards(t, dynamic.NewForConfigOrDie(w.Config).Resource(resource).Namespace(apps))
}

func ingressesAndGatewaysAreReleased(t *testing.T, w *world) {
	ctx, client := t.Context(), w.client(t)
	ingresses, gateways := w.ingresses(t), removeAfterwards(t, w.Custom(gatewayGroup, "Gateway", "Namespaced").Namespace(apps))
	gateway := func(name, address, finalizers string) {
		_, err := gateways.Create(ctx, w.Object(`{apiVersion: %s/v1, kind: Gateway, metadata: {name: %s, finalizers: [%s]}, status: {addresses: [{value: %s}]}}`,
			gatewayGroup, name, finalizers, address), metav1.CreateOptions{})
		require.NoError(t, err)
	}
	w.Balancer(apps, "nginx", "203.0.113.1")
	w.ingress(t, held("behind-nginx", "example.com/dns"), "203.0.113.1")
	w.ingress(t, held("on-the-nodes"), "192.0.2.11")
	w.ingress(t, held("strange", "example.com/balancer"), "203.0.113.6")
	w.ingress(t, held("alb", "ingress.k8s.aws/resources"), "")
	w.ingress(t, held("gce", "networking.gke.io/ingress-finalizer-V2"), "203.0.113.2")
	w.ingress(t, held("group-a", "group.ingress.k8s.aws/shop"), "203.0.113.3")
	w.ingress(t, held("group-b", "group.ingress.k8s.aws/shop"), "203.0.113.3")
	w.ingress(t, held("to-the-api", "ingress.k8s.aws/resources"), client.serverHost())
	gateway("gke", "203.0.113.4", "gateway.finalizer.networking.gke.io")
	gateway("waypoint", "198.51.100.9", "")
	gateway("istio", "203.0.113.5", "example.com/slow")
	w.Balancer(apps, "istio", "203.0.113.5")

	found, err := client.InspectOutside(ctx, ToRemove{Balancers: true})
	require.NoError(t, err)
	assert.Equal(t, []spec.External{
		{Name: "apps/istio", Detail: "203.0.113.5, with Gateway apps/istio"},
		{Name: "apps/nginx", Detail: "203.0.113.1"},
		{Name: "Ingress apps/alb", Detail: "no address yet"},
		{Name: "Ingress apps/gce", Detail: "203.0.113.2"},
		{Name: "Ingress apps/group-a", Detail: "203.0.113.3, with Ingress apps/group-b"},
		{Name: "Gateway apps/gke", Detail: "203.0.113.4"},
	}, found.Balancers.Removed)

	_, err = client.ReleaseBalancers(ctx, w.uid, ReleaseOptions{}, ignore)
	assert.Contains(t, requireProblem(t, err, spec.CodeNotReleased).Message, "6 load balancers not released")
	require.False(t, w.ReleaseBalancer(apps, "istio"), "its Gateway would make it again")

	left, err := client.ReleaseBalancers(ctx, w.uid, ReleaseOptions{Timeout: time.Minute}, func(string) {
		letGo(t, ingresses)
		letGo(t, gateways)
		w.ReleaseBalancer(apps, "nginx")
		w.ReleaseBalancer(apps, "istio")
	})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{
		"Ingress apps/to-the-api": "the API server is reached through it",
		"Ingress apps/strange":    "it may have a load balancer, but its finalizer is of no controller that Sundown knows: example.com/balancer",
	}, reasons(left.Kept))
	assert.Equal(t, []string{"behind-nginx", "on-the-nodes", "strange", "to-the-api"}, letGo(t, ingresses))
	assert.Equal(t, []string{"waypoint"}, letGo(t, gateways))
}

func ingressesThatMayNotGo(t *testing.T, w *world) {
	ctx, client, ingresses := t.Context(), w.client(t), w.ingresses(t)
	protected := held("shop", "ingress.k8s.aws/resources")
	protected.Annotations = map[string]string{"alb.ingress.kubernetes.io/load-balancer-attributes": "idle_timeout.timeout_seconds=60, deletion_protection.enabled=true"}
	w.ingress(t, protected, "203.0.113.2")

	_, err := client.InspectOutside(ctx, ToRemove{Balancers: true})
	assert.Contains(t, requireProblem(t, err, spec.CodeNotReleased).Message, "deletion protection: Ingress apps/shop")
	_, err = client.InspectOutside(ctx, ToRemove{})
	require.NoError(t, err)

	_, err = client.ReleaseBalancers(ctx, w.uid, ReleaseOptions{ServicesOnly: true}, ignore)
	require.NoError(t, err)
	assert.Equal(t, []string{"shop"}, letGo(t, ingresses))
}
