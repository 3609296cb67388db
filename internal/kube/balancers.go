package kube

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// inspectBalancers lists the load balancers and, if they are to go, the rights which that takes.
func (c *Client) inspectBalancers(ctx context.Context, toRelease bool) (found facts.Externals, rights []right, err error) {
	all, err := c.balancers(ctx, false)
	var protected []string
	for _, b := range all {
		external := c.describeBalancer(b)
		if found.Add(external); external.Reason != "" || !toRelease {
			continue
		}
		for _, f := range b {
			if needed := balancerRights[f.kind]; !slices.Contains(rights, needed) {
				rights = append(rights, needed)
			}
			if f.protected() {
				protected = append(protected, f.String())
			}
		}
	}
	if err == nil && len(protected) > 0 {
		err = spec.Problem{
			Code:    spec.CodeNotReleased,
			Message: "the AWS Load Balancer Controller will not delete a load balancer that has deletion protection: " + few(protected),
			Fix:     "if it is to go, set deletion_protection.enabled=false in the annotation that ends in load-balancer-attributes",
		}
	}
	return found, rights, err
}

var deletionProtection = regexp.MustCompile(`(^|,)\s*deletion_protection\.enabled\s*=\s*(?i:1|t|true)\s*(,|$)`)

func (f frontend) protected() bool {
	return f.hasCloudFinalizer() &&
		(deletionProtection.MatchString(f.Annotations["alb.ingress.kubernetes.io/load-balancer-attributes"]) ||
			deletionProtection.MatchString(f.Annotations["service.beta.kubernetes.io/aws-load-balancer-attributes"]))
}

// ReleaseOptions tune the release of the load balancers.
type ReleaseOptions struct {
	Timeout time.Duration
	// ServicesOnly leaves Ingresses and Gateways alone, for a run whose approval did not cover them.
	ServicesOnly bool
}

// ReleaseBalancers deletes the Services, Ingresses and Gateways that have a load balancer, waits
// until their controllers have let them go, and returns the load balancers that are kept.
func (c *Client) ReleaseBalancers(ctx context.Context, clusterUID string, o ReleaseOptions, progress func(string)) (left facts.Externals, err error) {
	if err := c.checkCluster(ctx, clusterUID); err != nil {
		return left, err
	}
	var pending []string
	released := sets.New[string]()
	deleted := deletions{client: c, step: spec.StepBalancers, uids: map[string]types.UID{}}
	done, err := poll.Until(ctx, o.Timeout, func() (bool, error) {
		left, pending = facts.Externals{}, nil
		all, err := c.balancers(ctx, o.ServicesOnly)
		if err != nil {
			return false, err
		}
		var errs []error
		for _, b := range all {
			if external := c.describeBalancer(b); external.Reason != "" {
				// An Ingress keeps the address of a Service that has gone.
				if b.isService() || !slices.ContainsFunc(b[0].addresses, released.Has) {
					left.Add(external)
				}
				continue
			}
			released.Insert(b[0].addresses...)
			due := b
			if b.isService() && len(b) > 1 {
				due = b[1:] // its Gateways go first
			}
			pending = append(pending, withFinalizers(due[0].String(), &due[0]))
			errs = append(errs, lists.Map(due, func(f frontend) error { return deleted.once(ctx, f.kind, &f, f.delete) })...)
		}
		progress("waiting for the load balancers of " + few(pending))
		return len(pending) == 0, oneOfEachCode(errs...)
	})
	if done || err != nil {
		return left, err
	}
	return left, spec.Problem{
		Code:    spec.CodeNotReleased,
		Message: fmt.Sprintf("%s not released after %s: %s", prose.Count(len(pending), "load balancer"), o.Timeout, few(pending)),
		Fix:     "check the controller that owns them and run again, or leave them with --skip balancers",
	}
}
