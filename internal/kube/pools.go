package kube

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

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
