package eks

import (
	"context"
	"fmt"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/test/lab/moto"
)

const ingressFinalizer = "ingress.k8s.aws/resources"

// reconcileIngresses keeps the order of the AWS Load Balancer Controller's group reconciler: the finalizer,
// the load balancer and the status; or, for an Ingress that is deleted, the load balancer and then the finalizer.
func (c *Cluster) reconcileIngresses(ctx context.Context) {
	list, err := c.Client.NetworkingV1().Ingresses("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	for _, in := range list.Items {
		client, name := c.Client.NetworkingV1().Ingresses(in.Namespace), fmt.Sprintf("k8s-%s-%s", in.Namespace, in.Name)
		own := func() moto.LoadBalancer {
			return lists.Find(c.aws.LoadBalancers(c.region), func(b moto.LoadBalancer) bool { return b.Name == name })
		}
		switch {
		case in.Spec.IngressClassName == nil || *in.Spec.IngressClassName != "alb":
		case in.DeletionTimestamp != nil:
			if arn := own().ARN; arn != "" {
				c.aws.ELB(c.region, "Action=DeleteLoadBalancer&LoadBalancerArn="+arn)
			}
			in.Finalizers = lists.Filter(in.Finalizers, func(f string) bool { return f != ingressFinalizer })
			_, _ = client.Update(ctx, &in, metav1.UpdateOptions{})
		case !slices.Contains(in.Finalizers, ingressFinalizer):
			in.Finalizers = append(in.Finalizers, ingressFinalizer)
			_, _ = client.Update(ctx, &in, metav1.UpdateOptions{})
		case len(in.Status.LoadBalancer.Ingress) == 0:
			if subnets := c.subnets(); own().ARN == "" {
				c.aws.ELB(c.region, fmt.Sprintf("Action=CreateLoadBalancer&Name=%s&Subnets.member.1=%s&Subnets.member.2=%s", name, subnets[0], subnets[1]))
			}
			in.Status.LoadBalancer.Ingress = []networkingv1.IngressLoadBalancerIngress{{Hostname: own().DNSName}}
			_, _ = client.UpdateStatus(ctx, &in, metav1.UpdateOptions{})
		}
	}
}
