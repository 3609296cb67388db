package kube

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

const (
	// balancerFinalizer stays on a Service until its load balancer is gone, even after its type was changed.
	balancerFinalizer = "service.kubernetes.io/load-balancer-cleanup"
	gatewayGroup      = "gateway.networking.k8s.io"
)

// cloudFinalizer matches those that the AWS Load Balancer Controller, EKS Auto Mode and GKE keep on an object until its load balancer is gone.
var cloudFinalizer = regexp.MustCompile(`^((service|ingress|group\.ingress|gateway)\.(k8s\.aws|eks\.amazonaws\.com)/|` +
	`gke\.networking\.io/l4-|networking\.gke\.io/ingress-finalizer|gateway\.finalizer\.networking\.gke\.io$)`)

// frontend is a Service, an Ingress or a Gateway.
type frontend struct {
	metav1.ObjectMeta
	kind      string
	addresses []string
	// hosts are the names that an Ingress answers to.
	hosts  []string
	delete deleteFunc
}

// String leaves out the kind of a Service, as reports always have.
func (f frontend) String() string { return strings.TrimPrefix(f.kind+" "+fullName(&f), "Service ") }

func (f frontend) hasCloudFinalizer() bool {
	return slices.ContainsFunc(f.Finalizers, cloudFinalizer.MatchString)
}

// mayHaveOwnBalancer goes by the finalizer, which is also all that could show the load balancer to be gone. That of
// an unknown controller counts once the object has an address.
func (f frontend) mayHaveOwnBalancer() bool {
	return f.hasCloudFinalizer() || len(f.addresses) > 0 && slices.ContainsFunc(f.Finalizers, func(name string) bool {
		return name != metav1.FinalizerDeleteDependents && name != metav1.FinalizerOrphanDependents
	})
}

// balancer is one load balancer, as the objects that must all go for it to be released. The first gives it its name.
type balancer []frontend

func (b balancer) isService() bool { return b[0].kind == "Service" }

// serves reports whether f's traffic goes through b. A Gateway's Service is known by its label before it has an address.
func (b balancer) serves(f frontend) bool {
	made := f.kind == "Gateway" && b[0].Namespace == f.Namespace && b[0].Labels[gatewayGroup+"/gateway-name"] == f.Name
	return made || slices.ContainsFunc(f.addresses, func(address string) bool { return slices.Contains(b[0].addresses, address) })
}

func (c *Client) describeBalancer(b balancer) spec.External {
	external := spec.External{Name: b[0].String(), Detail: cmp.Or(few(b[0].addresses), "no address yet")}
	if len(b) > 1 {
		external.Detail += ", with " + few(lists.Map(b[1:], frontend.String))
	}
	if external.Name == "default/kubernetes" || slices.ContainsFunc(b, func(f frontend) bool {
		return slices.Contains(f.addresses, c.serverHost()) || slices.Contains(f.hosts, c.serverHost())
	}) {
		external.Reason = "the API server is reached through it"
	} else if !b.isService() && !slices.ContainsFunc(b, frontend.hasCloudFinalizer) {
		external.Reason = "it may have a load balancer, but its finalizer is of no controller that Sundown knows: " + few(b[0].Finalizers)
	}
	return external
}

// balancers lists the cluster's load balancers.
func (c *Client) balancers(ctx context.Context, servicesOnly bool) ([]balancer, error) {
	all, err := c.serviceBalancers(ctx)
	if err != nil || servicesOnly {
		return all, err
	}
	ingresses, ingressErr := c.ingresses(ctx)
	gateways, gatewayErr := c.gateways(ctx)
	return c.withFrontends(all, slices.Concat(ingresses, gateways)), oneOfEachCode(ingressErr, gatewayErr)
}

// withFrontends adds the Ingresses and Gateways, each to the load balancer that serves it or as one of its own.
func (c *Client) withFrontends(all []balancer, frontends []frontend) []balancer {
	for _, f := range frontends {
		switch i := slices.IndexFunc(all, func(b balancer) bool { return b.serves(f) }); {
		case i < 0 && f.mayHaveOwnBalancer():
			all = append(all, balancer{f})
		case i < 0:
		// A Gateway's controller would make its Service again. An Ingress only uses its controller's Service,
		// but one that leads to the API server keeps that.
		case f.kind == "Gateway", f.hasCloudFinalizer(), slices.Contains(f.hosts, c.serverHost()):
			all[i] = append(all[i], f)
		}
	}
	return all
}

func (c *Client) serviceBalancers(ctx context.Context) (all []balancer, err error) {
	err = each(ctx, c.api.CoreV1().Services("").List, metav1.ListOptions{}, func(s *corev1.Service) {
		if s.Spec.Type == corev1.ServiceTypeLoadBalancer || slices.Contains(s.Finalizers, balancerFinalizer) || slices.ContainsFunc(s.Finalizers, cloudFinalizer.MatchString) {
			addresses := lists.Map(s.Status.LoadBalancer.Ingress, func(at corev1.LoadBalancerIngress) string { return cmp.Or(at.Hostname, at.IP) })
			all = append(all, balancer{{ObjectMeta: s.ObjectMeta, kind: "Service", addresses: addresses, delete: c.api.CoreV1().Services(s.Namespace).Delete}})
		}
	})
	return all, c.problem(ctx, "list the Services", err)
}

func (c *Client) ingresses(ctx context.Context) (all []frontend, err error) {
	err = each(ctx, c.api.NetworkingV1().Ingresses("").List, metav1.ListOptions{}, func(in *networkingv1.Ingress) {
		all = append(all, frontend{
			ObjectMeta: in.ObjectMeta, kind: "Ingress", delete: c.api.NetworkingV1().Ingresses(in.Namespace).Delete,
			addresses: lists.Map(in.Status.LoadBalancer.Ingress, func(at networkingv1.IngressLoadBalancerIngress) string { return cmp.Or(at.Hostname, at.IP) }),
			hosts:     lists.Map(in.Spec.Rules, func(rule networkingv1.IngressRule) string { return rule.Host }),
		})
	})
	if apierrors.IsNotFound(err) { // before Kubernetes 1.19
		return nil, nil
	}
	return all, c.problem(ctx, "list the Ingresses", err)
}

// gateway has the fields of Gateway API's Gateway that matter here.
type gateway struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Status   struct {
		Addresses []gatewayAddress `json:"addresses"`
	} `json:"status"`
}

type gatewayAddress struct {
	Value string `json:"value"`
}

func (c *Client) gateways(ctx context.Context) ([]frontend, error) {
	resource, err := c.discover(ctx, gatewayGroup, "gateways")
	if err != nil {
		return nil, err
	}
	all, err := listCustom[gateway](ctx, c, resource)
	return lists.Map(all, func(g gateway) frontend {
		return frontend{ObjectMeta: g.Metadata, kind: "Gateway", delete: c.customDeleter(resource, g.Metadata.Namespace),
			addresses: lists.Map(g.Status.Addresses, func(a gatewayAddress) string { return a.Value })}
	}), err
}
