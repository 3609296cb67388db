package kube

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/internal/plan"
)

// members returns every Node, and the names of those that are not ready.
func (c *Client) members(ctx context.Context) (members []plan.Member, notReady []string, err error) {
	err = each(ctx, c.api.CoreV1().Nodes().List, metav1.ListOptions{}, func(node *corev1.Node) {
		members = append(members, memberOf(node))
		if !isReady(node) {
			notReady = append(notReady, node.Name)
		}
	})
	if err != nil {
		// Part of the list would pass for the whole cluster.
		return nil, nil, c.problem(ctx, "list the nodes", err)
	}
	return members, notReady, nil
}

// addressesOf puts first the address at which RKE itself logged in, and names
// last, since they often resolve only inside the cluster's network.
func addressesOf(node *corev1.Node) []string {
	var addresses []string
	add := func(address string) {
		if address != "" && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	add(node.Annotations["rke.cattle.io/external-ip"])
	for _, kind := range []corev1.NodeAddressType{
		corev1.NodeExternalIP, corev1.NodeInternalIP, corev1.NodeExternalDNS, corev1.NodeInternalDNS, corev1.NodeHostName,
	} {
		for _, address := range node.Status.Addresses {
			if address.Type == kind {
				add(address.Address)
			}
		}
	}
	add(node.Name)
	return addresses
}

func isReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

func notReadyNotes(nodes []string) []string {
	switch len(nodes) {
	case 0:
		return nil
	case 1:
		return []string{fmt.Sprintf("node %[1]s is not ready, so its pods may not end; if it is off for good, pass --dead %[1]s", nodes[0])}
	}
	return []string{fmt.Sprintf("nodes %s are not ready, so their pods may not end; pass --dead NODE for each that is off for good", few(nodes))}
}
