package eks

import (
	"context"
	"path"
	"regexp"
	"slices"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/sundown/sundown/internal/lists"
)

const nodeClaim = `
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  generateName: %[1]s-
  labels: {karpenter.sh/nodepool: %[1]s}
  finalizers: [karpenter.sh/termination]
  ownerReferences: [{apiVersion: karpenter.sh/v1, kind: NodePool, name: %[1]s, uid: %[2]s, blockOwnerDeletion: true}]
spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}}
status: {nodeName: %[3]s, providerID: %[4]q}
`

// reconcileMachines terminates the machines of deleted NodeClaims. It launches one for a pod that has no
// node, if there is a NodePool and every machine that it has is closed to pods.
func (c *Cluster) reconcileMachines(ctx context.Context, pods []corev1.Pod) {
	claims, claimsErr := c.NodeClaims.List(ctx, metav1.ListOptions{})
	pools, poolsErr := c.NodePools.List(ctx, metav1.ListOptions{})
	open, nodesErr := c.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: "karpenter.sh/nodepool", FieldSelector: "spec.unschedulable=false"})
	if claimsErr != nil || poolsErr != nil || nodesErr != nil {
		return
	}
	for _, claim := range claims.Items {
		if claim.GetDeletionTimestamp() != nil {
			c.finalize(ctx, claim, pods)
		}
	}
	if len(pools.Items) > 0 && len(open.Items) == 0 && slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName == "" }) {
		c.launch(ctx, pools.Items[0])
	}
}

var instanceID = regexp.MustCompile(`<instanceId>([^<]+)`)

func (c *Cluster) launch(ctx context.Context, pool unstructured.Unstructured) {
	launched := c.aws.Query(c.region, "ec2", "Action=RunInstances&ImageId=ami-12345678&MinCount=1&MaxCount=1&SubnetId="+c.subnets()[0])
	node, err := c.register(ctx, string(instanceID.FindSubmatch(launched)[1]), "karpenter.sh/nodepool", pool.GetName())
	if assert.NoError(c.t, err) {
		_, err = c.NodeClaims.Create(ctx, c.Object(nodeClaim, pool.GetName(), pool.GetUID(), node.Name, node.Spec.ProviderID), metav1.CreateOptions{})
		assert.NoError(c.t, err)
	}
}

// finalize keeps Karpenter's order: it taints the node, evicts its pods,
// terminates the instance, and only then lets the Node and the NodeClaim go.
func (c *Cluster) finalize(ctx context.Context, claim unstructured.Unstructured, pods []corev1.Pod) {
	name, _, _ := unstructured.NestedString(claim.Object, "status", "nodeName")
	nodes := c.Client.CoreV1().Nodes()
	if node, err := nodes.Get(ctx, name, metav1.GetOptions{}); err == nil {
		taint := corev1.Taint{Key: "karpenter.sh/disrupted", Effect: corev1.TaintEffectNoSchedule}
		if !slices.Contains(node.Spec.Taints, taint) {
			node.Spec.Taints = append(node.Spec.Taints, taint)
			_, _ = nodes.Update(ctx, node, metav1.UpdateOptions{})
			return
		}
		left := lists.Filter(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName == name })
		for _, pod := range left {
			_ = c.Client.CoreV1().Pods(pod.Namespace).EvictV1(ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}})
		}
		if len(left) == 0 {
			c.aws.Query(c.region, "ec2", "Action=TerminateInstances&InstanceId.1="+path.Base(node.Spec.ProviderID))
			_ = nodes.Delete(ctx, name, metav1.DeleteOptions{})
		}
		return
	}
	claim.SetFinalizers(nil)
	_, _ = c.NodeClaims.Update(ctx, &claim, metav1.UpdateOptions{})
}
