package kube

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/internal/facts"
)

// cordonAnnotation is the annotation that tells Sundown's cordon from an operator's.
const cordonAnnotation = "sundown/cordoned"

// Cordon makes the nodes unschedulable. It changes none unless all are the
// ones that were approved. A Node that is gone needs no cordon.
func (c *Client) Cordon(ctx context.Context, clusterUID string, nodes []facts.Member) error {
	if err := c.checkCluster(ctx, clusterUID); err != nil {
		return err
	}
	if err := inParallel(ctx, c.inFlight, nodes, func(m facts.Member) error { _, err := c.node(ctx, m); return err }); err != nil {
		return err
	}
	return inParallel(ctx, c.inFlight, nodes, func(m facts.Member) error { _, err := c.patchNode(ctx, m, cordon); return err })
}

// Uncordon undoes Cordon. A node that someone else had cordoned stays so.
func (c *Client) Uncordon(ctx context.Context, clusterUID string, nodes []facts.Member) error {
	if err := c.checkCluster(ctx, clusterUID); err != nil {
		return err
	}
	return inParallel(ctx, c.inFlight, nodes, func(m facts.Member) error { _, err := c.patchNode(ctx, m, uncordon); return err })
}

// The resourceVersion makes a patch fail unless the Node is still as it was read, UID included.
const nodePatch = `{"metadata":{"resourceVersion":%q,"annotations":{%q:%s}},"spec":{"unschedulable":%t}}`

func cordon(node *corev1.Node) []byte {
	if node.Spec.Unschedulable {
		return nil
	}
	return fmt.Appendf(nil, nodePatch, node.ResourceVersion, cordonAnnotation, `"true"`, true)
}

func uncordon(node *corev1.Node) []byte {
	if !metav1.HasAnnotation(node.ObjectMeta, cordonAnnotation) {
		return nil
	}
	return fmt.Appendf(nil, nodePatch, node.ResourceVersion, cordonAnnotation, "null", false)
}
