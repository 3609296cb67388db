package kube

import (
	"context"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sundown/sundown/internal/facts"
)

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

func isProvisioner(pod *corev1.Pod) bool {
	return runsImage(pod, "csi-provisioner", "external-provisioner", "local-path-provisioner")
}

// controllers gathers facts.Controllers from a listing of the pods.
type controllers facts.Controllers

func (c *controllers) add(pod *corev1.Pod) {
	if isFinished(pod) {
		return
	}
	c.Balancers, c.Autoscaler = c.Balancers || isBalancerController(pod), c.Autoscaler || isAutoscaler(pod)
	note := func(namespaces *[]string, has bool) {
		if !has {
			return
		}
		if i, found := slices.BinarySearch(*namespaces, pod.Namespace); !found {
			*namespaces = slices.Insert(*namespaces, i, pod.Namespace)
		}
	}
	note(&c.Storage.Drivers, isStorageDriver(pod))
	note(&c.Storage.System, isSystem(pod))
	note(&c.Storage.Users, len(claimsOf(pod)) > 0)
	// A second replica often stays Pending for want of a node, and could not take over.
	switch {
	case pod.Status.Phase == corev1.PodPending:
	case isKarpenter(pod):
		c.KarpenterNodes = append(c.KarpenterNodes, pod.Spec.NodeName)
	// A DaemonSet's provisioner looks after its own node's disks, which go with that node.
	case isProvisioner(pod) && !isDaemon(pod):
		c.Provisioners = append(c.Provisioners, facts.Provisioner{Pod: fullName(pod), Owner: ownerOf(pod), Node: pod.Spec.NodeName})
	}
}

// findControllers lists the pods, unless the preview of a drain has done so.
func (c *Client) findControllers(ctx context.Context, known *facts.Controllers) (facts.Controllers, error) {
	if known != nil {
		return *known, nil
	}
	var found controllers
	err := c.eachPodOn(ctx, nil, found.add)
	return facts.Controllers(found), c.problem(ctx, "list the pods", err)
}
