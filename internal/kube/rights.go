package kube

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// right is one thing that the credentials must allow. deploy/rbac.yaml grants these and no more, but for the lists of
// custom resources. Those are needed only where the CRD is installed, and are proved by listing.
type right authorizationv1.ResourceAttributes

var drainRights = []right{
	{Verb: "get", Resource: "namespaces", Name: metav1.NamespaceSystem},
	{Verb: "get", Resource: "configmaps", Namespace: metav1.NamespaceSystem, Name: rootCAName},
	{Verb: "get", Group: "apps", Resource: "deployments", Namespace: rancherNamespace, Name: rancherName},
	{Verb: "list", Resource: "nodes"},
	{Verb: "get", Resource: "nodes"},
	{Verb: "patch", Resource: "nodes"},
	{Verb: "list", Resource: "pods"},
	{Verb: "create", Resource: "pods", Subresource: "eviction"},
	{Verb: "delete", Resource: "pods"},
	{Verb: "list", Group: "policy", Resource: "poddisruptionbudgets"},
}

// What finding and releasing load balancers, volumes and machines needs besides.
var (
	outsideRights = []right{
		{Verb: "list", Resource: "services"}, {Verb: "list", Group: "networking.k8s.io", Resource: "ingresses"}, {Verb: "list", Resource: "persistentvolumes"},
		{Verb: "list", Resource: "persistentvolumeclaims"},
	}
	// balancerRights are by the kind of object that has the load balancer.
	balancerRights = map[string]right{
		"Service": {Verb: "delete", Resource: "services"},
		"Ingress": {Verb: "delete", Group: "networking.k8s.io", Resource: "ingresses"},
		"Gateway": {Verb: "delete", Group: gatewayGroup, Resource: "gateways"},
	}
	volumeRights    = []right{{Verb: "delete", Resource: "persistentvolumeclaims"}}
	karpenterRights = []right{{Verb: "delete", Group: karpenterGroup, Resource: "nodepools"}, {Verb: "delete", Group: karpenterGroup, Resource: "nodeclaims"}}
)

// What taking a node out of a cluster that stays needs besides.
var (
	localVolumeRights = []right{{Verb: "list", Resource: "persistentvolumes"}, {Verb: "list", Resource: "nodes"}, {Verb: "list", Resource: "pods"}}
	detachRights      = []right{{Verb: "list", Group: "storage.k8s.io", Resource: "volumeattachments"}}
	deleteRights      = []right{{Verb: "get", Resource: "nodes"}, {Verb: "patch", Resource: "nodes"}, {Verb: "delete", Resource: "nodes"}}
)

// endpointRights are needed only when a control-plane node of kubeadm or k0s leaves.
var endpointRights = lists.Map(endpointSources, func(s endpointSource) right {
	return right{Verb: "get", Resource: "configmaps", Namespace: s.namespace, Name: s.name}
})

// String gives the right as "kubectl auth can-i" takes it.
func (r right) String() string {
	text := r.Verb + " " + r.Resource
	if part := cmp.Or(r.Subresource, r.Name); part != "" {
		text += "/" + part
	}
	if r.Namespace != "" {
		text += " in " + r.Namespace
	}
	return text
}

// checkRights names in one problem every one of the rights that is lacking.
func (c *Client) checkRights(ctx context.Context, rights []right) error {
	allowed := make([]bool, len(rights))
	var reviews errgroup.Group
	for i, r := range rights {
		reviews.Go(func() error {
			review, err := c.api.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
				Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: new(authorizationv1.ResourceAttributes(r))},
			}, metav1.CreateOptions{})
			allowed[i] = err == nil && review.Status.Allowed
			return err
		})
	}
	if err := reviews.Wait(); err != nil {
		return c.problem(ctx, "check the credentials' rights", err)
	}
	var missing []string
	for i, r := range rights {
		if !allowed[i] && !slices.Contains(missing, r.String()) {
			missing = append(missing, r.String())
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return spec.Problem{
		Code:    spec.CodeKubernetesDenied,
		Message: "the Kubernetes credentials may not: " + strings.Join(missing, ", "),
		Fix:     fixRights,
	}
}
