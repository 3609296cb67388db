package kube

import (
	"context"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/internal/facts"
)

// poolOf reads the labels that each platform gives its nodes. EKS Auto Mode and AKS run a Karpenter of their
// own, whose machines they delete with the cluster, so their labels count before Karpenter's.
func poolOf(node *corev1.Node) facts.Pool {
	switch labels := node.Labels; {
	case labels["eks.amazonaws.com/nodegroup"] != "":
		return facts.Pool{Platform: facts.EKS, Name: labels["eks.amazonaws.com/nodegroup"]}
	case slices.Contains([]string{"fargate", "auto"}, labels["eks.amazonaws.com/compute-type"]):
		return facts.Pool{Platform: facts.EKS}
	case labels["kubernetes.azure.com/cluster"] != "" && labels["kubernetes.azure.com/managed"] != "false":
		return facts.Pool{Platform: facts.AKS, Name: labels["kubernetes.azure.com/agentpool"]}
	case labels[nodePoolLabel] != "":
		return facts.Pool{Platform: facts.Karpenter, Name: labels[nodePoolLabel]}
	case labels["cloud.google.com/gke-nodepool"] != "":
		return facts.Pool{Platform: facts.GKE, Name: labels["cloud.google.com/gke-nodepool"]}
	case labels["machine-controller/owned-by"] != "":
		return facts.Pool{Platform: facts.MachineController}
	}
	return facts.Pool{}
}

func isTalos(node *corev1.Node) bool { return strings.HasPrefix(node.Status.NodeInfo.OSImage, "Talos") }

// runsImage reports whether the name of one of the pod's images, in any registry, has one of the words.
func runsImage(pod *corev1.Pod, words ...string) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(path.Base(c.Image), word) })
	})
}

func isAutoscaler(pod *corev1.Pod) bool { return runsImage(pod, "cluster-autoscaler") }

// isKarpenter goes by the chart's label, since the image is only called controller.
func isKarpenter(pod *corev1.Pod) bool { return pod.Labels["app.kubernetes.io/name"] == "karpenter" }

// isBalancerController is false for a static pod, which nothing can uninstall through the API server.
func isBalancerController(pod *corev1.Pod) bool {
	return !isMirror(pod) && runsImage(pod, "load-balancer-controller", "alb-controller", "cloud-controller-manager", "cloud-provider")
}

// controllers are those that run as pods, and make or release what is outside the cluster.
type controllers struct {
	balancers, autoscaler bool
	// karpenterNodes are the nodes that Karpenter runs on.
	karpenterNodes []string
}

func (c *controllers) add(pod *corev1.Pod) {
	if isFinished(pod) {
		return
	}
	c.balancers, c.autoscaler = c.balancers || isBalancerController(pod), c.autoscaler || isAutoscaler(pod)
	// A second replica often stays Pending for want of a node, and could not take over.
	if isKarpenter(pod) && pod.Status.Phase != corev1.PodPending {
		c.karpenterNodes = append(c.karpenterNodes, pod.Spec.NodeName)
	}
}

func (c *Client) findControllers(ctx context.Context) (found controllers, err error) {
	err = c.eachPodOn(ctx, nil, found.add)
	return found, c.problem(ctx, "list the pods", err)
}

// NodesBesides returns the cluster's nodes whose UIDs are not among these.
func (c *Client) NodesBesides(ctx context.Context, clusterUID string, known []string) ([]facts.Member, error) {
	if err := c.checkCluster(ctx, clusterUID); err != nil {
		return nil, err
	}
	var others []facts.Member
	err := each(ctx, c.api.CoreV1().Nodes().List, metav1.ListOptions{}, func(node *corev1.Node) {
		if !slices.Contains(known, string(node.UID)) {
			others = append(others, memberOf(node))
		}
	})
	return others, c.problem(ctx, "list the nodes", err)
}
