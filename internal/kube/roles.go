package kube

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/internal/plan"
)

func memberOf(node *corev1.Node) plan.Member {
	m := plan.Member{
		Name: node.Name, UID: string(node.UID), Addresses: addressesOf(node), ProviderID: node.Spec.ProviderID,
		Installer:    installerOf(node),
		ControlPlane: hasRole(node, "control-plane", "controlplane", "master"),
		Ready:        isReady(node),
	}
	// kubeadm has no label for etcd, which it stacks on the control plane.
	m.Etcd = hasRole(node, "etcd") || m.Installer == plan.ByKubeadm
	return m
}

// installerOf is empty for a plain worker, which could be anyone's.
func installerOf(node *corev1.Node) plan.Installer {
	switch version := node.Status.NodeInfo.KubeletVersion; {
	case strings.Contains(version, "+rke2"):
		return plan.ByRKE2
	case strings.Contains(version, "+k3s"):
		return plan.ByK3s
	case hasRole(node, "controlplane", "etcd"):
		return plan.ByRKE
	case hasRole(node, "control-plane", "master"):
		return plan.ByKubeadm
	}
	return ""
}

func hasRole(node *corev1.Node, roles ...string) bool {
	return slices.ContainsFunc(roles, func(role string) bool {
		label := "node-role.kubernetes.io/" + role
		return metav1.HasLabel(node.ObjectMeta, label) && node.Labels[label] != "false"
	})
}
