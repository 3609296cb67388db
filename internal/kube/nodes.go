package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

func (c *Client) eachNode(ctx context.Context, visit func(*corev1.Node)) error {
	return c.problem(ctx, "list the nodes", each(ctx, c.api.CoreV1().Nodes().List, metav1.ListOptions{}, visit))
}

func (c *Client) members(ctx context.Context) ([]facts.Member, error) {
	var members []facts.Member
	err := c.eachNode(ctx, func(node *corev1.Node) { members = append(members, memberOf(node)) })
	if err != nil {
		// Part of the list would pass for the whole cluster.
		return nil, err
	}
	return members, nil
}

// nodeNamed returns whichever Node has that name now, or nil.
func (c *Client) nodeNamed(ctx context.Context, name string) (*corev1.Node, error) {
	node, err := c.api.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	switch {
	case isGone(err, name):
		return nil, nil
	case err != nil:
		return nil, c.problem(ctx, "read node "+name, err)
	}
	return node, nil
}

// node returns the approved Node, or nil if it is gone.
func (c *Client) node(ctx context.Context, member facts.Member) (*corev1.Node, error) {
	node, err := c.nodeNamed(ctx, member.Name)
	if node == nil || string(node.UID) == member.UID {
		return node, err
	}
	return nil, spec.Problem{
		Code:    spec.CodeIdentityChanged,
		Message: fmt.Sprintf("node %s was registered anew since the plan: its UID is %s, not %s", member.Name, node.UID, member.UID),
		Fix:     "cancel this run and plan again, or leave that node undrained: --skip drain:" + member.Name,
	}
}

func memberOf(node *corev1.Node) facts.Member {
	m := facts.Member{
		Name: node.Name, UID: string(node.UID), Addresses: addressesOf(node), ProviderID: node.Spec.ProviderID,
		Installer:    installerOf(node),
		ControlPlane: hasRole(node, "control-plane", "controlplane", "master") || node.Labels["node.k0sproject.io/role"] == "control-plane",
		Ready:        isReady(node),
		Docker:       strings.HasPrefix(node.Status.NodeInfo.ContainerRuntimeVersion, "docker://"),
		Pool:         poolOf(node),
		Talos:        isTalos(node),
	}
	// kubeadm and k0s have no label for etcd, which they usually stack on the control plane.
	m.Etcd = hasRole(node, "etcd") || m.Installer == facts.ByKubeadm || m.Installer == facts.ByK0s && m.ControlPlane
	return m
}

// installerOf is empty for a plain worker, which could be anyone's.
func installerOf(node *corev1.Node) facts.Installer {
	switch version := node.Status.NodeInfo.KubeletVersion; {
	case strings.Contains(version, "+rke2"):
		return facts.ByRKE2
	case strings.Contains(version, "+k3s"):
		return facts.ByK3s
	case strings.Contains(version, "+k0s"):
		return facts.ByK0s
	case hasRole(node, "controlplane", "etcd"):
		return facts.ByRKE
	case hasRole(node, "control-plane", "master"):
		return facts.ByKubeadm
	}
	return ""
}

const rolePrefix = "node-role.kubernetes.io/"

func hasRole(node *corev1.Node, roles ...string) bool {
	return slices.ContainsFunc(roles, func(role string) bool {
		label := rolePrefix + role
		return metav1.HasLabel(node.ObjectMeta, label) && node.Labels[label] != "false"
	})
}

// addressesOf puts first the address at which RKE itself logged in, and names
// last, since they often resolve only inside the cluster's network.
func addressesOf(node *corev1.Node) []string {
	addresses := []string{node.Annotations["rke.cattle.io/external-ip"]}
	for _, kind := range []corev1.NodeAddressType{
		corev1.NodeExternalIP, corev1.NodeInternalIP, corev1.NodeExternalDNS, corev1.NodeInternalDNS, corev1.NodeHostName,
	} {
		for _, address := range node.Status.Addresses {
			if address.Type == kind {
				addresses = append(addresses, address.Address)
			}
		}
	}
	return lists.Distinct(append(addresses, node.Name)...)
}

func isReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// patchNode applies the patch, if any, that change asks for, and reports whether the Node exists.
func (c *Client) patchNode(ctx context.Context, member facts.Member, change func(*corev1.Node) []byte) (exists bool, err error) {
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		node, err := c.node(ctx, member)
		if exists = node != nil; !exists || change(node) == nil {
			return err
		}
		_, err = c.api.CoreV1().Nodes().Patch(ctx, member.Name, types.MergePatchType, change(node), metav1.PatchOptions{})
		switch {
		case apierrors.IsConflict(err):
			return err
		case isGone(err, member.Name):
			exists = false
			return nil
		}
		return c.problem(ctx, "change node "+member.Name, err)
	})
	return exists, err
}

// NodesBesides returns the cluster's nodes whose UIDs are not among these.
func (c *Client) NodesBesides(ctx context.Context, clusterUID string, known []string) ([]facts.Member, error) {
	if err := c.checkCluster(ctx, clusterUID); err != nil {
		return nil, err
	}
	var others []facts.Member
	err := c.eachNode(ctx, func(node *corev1.Node) {
		if !slices.Contains(known, string(node.UID)) {
			others = append(others, memberOf(node))
		}
	})
	return others, err
}

func names(members []facts.Member) []string {
	return lists.Map(members, func(m facts.Member) string { return m.Name })
}
