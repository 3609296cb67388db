package kube

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// checkProvisionersOutlast refuses a storage driver whose controller would end with Karpenter's
// machines. Those must go before the drain, and the volumes can be deleted only after it.
func (c *Client) checkProvisionersOutlast(ctx context.Context, provisioners []facts.Provisioner, going []string) error {
	settled := map[string]bool{}
	for _, p := range provisioners {
		settled[p.Owner] = settled[p.Owner] || !slices.Contains(going, p.Node)
	}
	if provisioners = lists.Filter(provisioners, func(p facts.Provisioner) bool { return !settled[p.Owner] }); len(provisioners) == 0 {
		return nil
	}
	var staying []*corev1.Node
	if err := c.eachNode(ctx, func(node *corev1.Node) {
		if !slices.Contains(going, node.Name) && isReady(node) && !node.Spec.Unschedulable {
			staying = append(staying, node)
		}
	}); err != nil {
		return err
	}
	var stuck []string
	names := lists.Map(provisioners, func(p facts.Provisioner) string { return p.Pod })
	if err := c.eachPodOn(ctx, lists.Distinct(lists.Map(provisioners, func(p facts.Provisioner) string { return p.Node })...), func(pod *corev1.Pod) {
		if slices.Contains(names, fullName(pod)) && !movesTo(pod, staying) {
			stuck = append(stuck, fullName(pod))
		}
	}); err != nil || len(stuck) == 0 {
		return c.problem(ctx, "list the pods", err)
	}
	return spec.Problem{
		Code: spec.CodeNotReleased,
		Message: "a storage driver runs only on Karpenter's nodes, which go before the volumes are deleted, " +
			"and no other node is sure to take it: " + few(stuck),
		Fix: "move one of its pods to a node group or to Fargate, or leave the volumes with --skip reclaim",
	}
}

// movesTo reports whether the pod's replacement is sure of a place on one of the nodes.
// All that Karpenter evicts competes for those, so it needs the priority to displace the others.
func movesTo(pod *corev1.Pod, nodes []*corev1.Node) bool {
	critical := pod.Spec.PriorityClassName == "system-cluster-critical" || pod.Spec.PriorityClassName == "system-node-critical"
	return critical && !isOwnerless(pod) && slices.ContainsFunc(nodes, func(node *corev1.Node) bool {
		selected, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node) // an invalid term selects no node
		_, repelled := scheduling.FindMatchingUntoleratedTaint(klog.Background(), node.Spec.Taints, pod.Spec.Tolerations,
			func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }, false)
		return selected && !repelled
	})
}
