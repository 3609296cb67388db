package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// balancerFinalizer stays on a Service until its load balancer is gone, even after its type was changed.
const balancerFinalizer = "service.kubernetes.io/load-balancer-cleanup"

func (c *Client) eachBalancer(ctx context.Context, visit func(*corev1.Service, spec.External)) error {
	err := each(ctx, c.api.CoreV1().Services("").List, metav1.ListOptions{}, func(service *corev1.Service) {
		if service.Spec.Type != corev1.ServiceTypeLoadBalancer && !slices.Contains(service.Finalizers, balancerFinalizer) {
			return
		}
		var addresses []string
		for _, ingress := range service.Status.LoadBalancer.Ingress {
			addresses = append(addresses, cmp.Or(ingress.Hostname, ingress.IP))
		}
		external := spec.External{Name: fullName(service), Detail: cmp.Or(few(addresses), "no address yet")}
		if slices.Contains(addresses, c.serverHost()) || external.Name == "default/kubernetes" {
			external.Reason = "the API server is reached through it"
		}
		visit(service, external)
	})
	return c.problem(ctx, "list the Services", err)
}

// ReleaseBalancers deletes the LoadBalancer Services, waits until their
// controller has let them go, and returns those that are kept.
func (c *Client) ReleaseBalancers(ctx context.Context, clusterUID string, timeout time.Duration, progress func(string)) (left facts.Externals, err error) {
	if err := c.checkCluster(ctx, clusterUID); err != nil {
		return left, err
	}
	var pending []string
	seen := map[string]types.UID{}
	done, err := poll.Until(ctx, timeout, func() (bool, error) {
		left, pending = facts.Externals{}, nil
		var errs []error
		err := c.eachBalancer(ctx, func(service *corev1.Service, external spec.External) {
			if external.Reason != "" {
				left.Add(external)
				return
			}
			pending = append(pending, withFinalizers(external.Name, service))
			errs = append(errs, c.deleteService(ctx, service, seen))
		})
		progress("waiting for the load balancers of " + few(pending))
		return len(pending) == 0, oneOfEachCode(append(errs, err)...)
	})
	if done || err != nil {
		return left, err
	}
	return left, spec.Problem{
		Code:    spec.CodeNotReleased,
		Message: fmt.Sprintf("%s not released after %s: %s", prose.Count(len(pending), "load balancer"), timeout, few(pending)),
		Fix:     "check the controller that owns them and run again, or leave them with --skip balancers",
	}
}

// deleteService stops at a Service that comes back: each round would make and break one more load balancer.
func (c *Client) deleteService(ctx context.Context, service *corev1.Service, seen map[string]types.UID) error {
	name := fullName(service)
	if uid, ok := seen[name]; ok && uid != service.UID {
		return spec.Problem{
			Code:    spec.CodeNotReleased,
			Message: "the Service " + name + " was made again after it was deleted",
			Fix:     "pause the operator or GitOps tool that keeps it and run again, or leave it with --skip balancers",
		}
	}
	if seen[name] = service.UID; service.DeletionTimestamp != nil {
		return nil
	}
	return c.deleteByUID(ctx, "Service", service, c.api.CoreV1().Services(service.Namespace).Delete)
}

func withFinalizers(name string, object metav1.Object) string {
	if len(object.GetFinalizers()) == 0 {
		return name
	}
	return fmt.Sprintf("%s (finalizer %s)", name, few(object.GetFinalizers()))
}
