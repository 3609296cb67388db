// Package eks stands in for what runs in an EKS cluster: its nodes' kubelets, the AWS Load Balancer Controller, the EBS CSI driver and Karpenter.
// They act on a real API server and on moto. Each controller acts only while its pod runs.
package eks

import (
	"context"
	"encoding/xml"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/moto"
)

// Cluster is an API server with the stand-ins.
type Cluster struct {
	*lab.Kubernetes
	lab.Karpenter

	t      *testing.T
	aws    *moto.Server
	region string
	nodes  int
}

// Start installs Karpenter's CRDs, and starts the stand-ins beside one node of a managed node group. Moto makes no instance for that.
func Start(t *testing.T, k *lab.Kubernetes, aws *moto.Server, region, nodeGroup string) *Cluster {
	c := &Cluster{Kubernetes: k, Karpenter: k.Karpenter(), t: t, aws: aws, region: region}
	_, err := c.register(t.Context(), "i-0123456789abcdef0", "eks.amazonaws.com/nodegroup", nodeGroup)
	require.NoError(t, err)
	c.run()
	return c
}

// run has the stand-ins act until the test ends. Like the real ones, they meet an error of the API server by trying again on their next round.
func (c *Cluster) run() {
	var loop sync.WaitGroup
	c.t.Cleanup(loop.Wait)
	loop.Go(func() {
		for ctx := c.t.Context(); ctx.Err() == nil; time.Sleep(250 * time.Millisecond) {
			pods, err := c.Client.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
			if err != nil {
				continue
			}
			running := c.runKubelets(ctx, pods.Items)
			if running["aws-load-balancer-controller"] {
				c.reconcileIngresses(ctx)
			}
			if running[csiDriver] {
				c.reconcileVolumes(ctx)
			}
			if running["karpenter"] {
				c.reconcileMachines(ctx, pods.Items)
			}
		}
	})
}

// runKubelets starts and ends the pods that have a node, and returns the app.kubernetes.io/name of those that run.
func (c *Cluster) runKubelets(ctx context.Context, pods []corev1.Pod) map[string]bool {
	running := map[string]bool{}
	for _, pod := range pods {
		if pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning {
			running[pod.Labels["app.kubernetes.io/name"]] = true
		}
	}
	for _, pod := range pods {
		switch client := c.Client.CoreV1().Pods(pod.Namespace); {
		case pod.Spec.NodeName == "":
		// A kubelet lets a pod go only once its volumes are unmounted.
		case pod.DeletionTimestamp != nil && !running[csiDriver] && slices.ContainsFunc(pod.Spec.Volumes, mountsClaim):
		case pod.DeletionTimestamp != nil:
			_ = client.Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))
		case pod.Status.Phase != corev1.PodRunning:
			pod.Status.Phase, pod.Status.Conditions = corev1.PodRunning, []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
			_, _ = client.UpdateStatus(ctx, &pod, metav1.UpdateOptions{})
		}
	}
	return running
}

// subnets finds those for load balancers by their tag, as the real controller does. The machines go there too.
func (c *Cluster) subnets() []string {
	var found struct {
		IDs []string `xml:"subnetSet>item>subnetId"`
	}
	assert.NoError(c.t, xml.Unmarshal(c.aws.Query(c.region, "ec2", "Action=DescribeSubnets&Filter.1.Name=tag:kubernetes.io/role/elb&Filter.1.Value.1=1"), &found))
	return found.IDs
}

func (c *Cluster) providerID(instance string) string { return "aws:///" + c.region + "a/" + instance }

// register posts a Node, whose address leads nowhere.
func (c *Cluster) register(ctx context.Context, instance, poolLabel, pool string) (*corev1.Node, error) {
	c.nodes++
	capacity := corev1.ResourceList{"cpu": resource.MustParse("4"), "memory": resource.MustParse("8Gi"), "pods": resource.MustParse("110")}
	return c.Client.CoreV1().Nodes().Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("ip-192-0-2-%d.ec2.internal", c.nodes), Labels: map[string]string{poolLabel: pool}},
		Spec:       corev1.NodeSpec{ProviderID: c.providerID(instance)},
		Status: corev1.NodeStatus{
			Capacity: capacity, Allocatable: capacity,
			Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: fmt.Sprint("192.0.2.", c.nodes)}},
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.Now()}},
		},
	}, metav1.CreateOptions{})
}
