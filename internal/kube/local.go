package kube

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// LocalVolumes returns the bound volumes that the cluster loses with this node.
func (l LeavingNode) LocalVolumes(ctx context.Context) ([]facts.LocalVolume, error) {
	// The volumes of a host that has taken the name since are not at stake.
	if err := l.Check(ctx); fault.Is(err, spec.CodeIdentityChanged) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return l.volumesLostWith(ctx, []string{l.Node.Name})
}

// volumesLostWith returns the bound volumes that only these nodes hold.
func (c *Client) volumesLostWith(ctx context.Context, leaving []string) ([]facts.LocalVolume, error) {
	var lost []facts.LocalVolume
	err := c.eachLocalVolume(ctx, leaving, func(volume *corev1.PersistentVolume, found facts.LocalVolume) {
		held := lists.Filter(found.Nodes, func(node string) bool { return slices.Contains(leaving, node) })
		// A driver that names several nodes has a replica on each. A mere folder is another one on each node.
		replicated := volume.Spec.CSI != nil && len(held) < len(found.Nodes)
		if found.Claim != "" && len(held) > 0 && !replicated {
			lost = append(lost, facts.LocalVolume{Name: found.Name, Claim: found.Claim, Bytes: found.Bytes, Nodes: held})
		}
	})
	return lost, err
}

// eachLocalVolume visits the volumes that are on the disks of nodes. It looks at these names too, although their Nodes may be gone.
func (c *Client) eachLocalVolume(ctx context.Context, names []string, visit func(*corev1.PersistentVolume, facts.LocalVolume)) error {
	var volumes []*corev1.PersistentVolume
	err := each(ctx, c.api.CoreV1().PersistentVolumes().List, metav1.ListOptions{}, func(volume *corev1.PersistentVolume) {
		if isLocal(volume) {
			volumes = append(volumes, volume)
		}
	})
	if err != nil || len(volumes) == 0 {
		return c.problem(ctx, "list the volumes", err)
	}
	nodes := map[string]labels.Set{}
	err = each(ctx, c.api.CoreV1().Nodes().List, metav1.ListOptions{}, func(node *corev1.Node) { nodes[node.Name] = node.Labels })
	if err != nil {
		return c.problem(ctx, "list the nodes", err)
	}
	users, err := c.nodesOfClaims(ctx, volumes)
	for _, volume := range volumes {
		found := facts.LocalVolume{
			Name: volume.Name, Bytes: volume.Spec.Capacity.Storage().Value(), Provisioned: metav1.HasAnnotation(volume.ObjectMeta, provisionedBy),
		}
		found.Reclaimable = found.Provisioned && reasonNotToReclaim(volume) == ""
		if claim := claimOf(volume); claim != nil && volume.Status.Phase != corev1.VolumeReleased && volume.Status.Phase != corev1.VolumeFailed {
			found.Claim = fullName(claim)
		}
		if found.Nodes = nodesHolding(volume, nodes, names); len(terms(volume)) == 0 {
			found.Nodes = users[found.Claim]
		}
		if len(found.Nodes) > 0 {
			visit(volume, found)
		}
	}
	return err
}

// nodesOfClaims says where each claim is in use, which is all that places a hostPath volume without a node affinity.
func (c *Client) nodesOfClaims(ctx context.Context, volumes []*corev1.PersistentVolume) (map[string][]string, error) {
	if !slices.ContainsFunc(volumes, func(v *corev1.PersistentVolume) bool { return len(terms(v)) == 0 }) {
		return nil, nil
	}
	users := map[string][]string{}
	err := each(ctx, c.api.CoreV1().Pods("").List, metav1.ListOptions{}, func(pod *corev1.Pod) {
		for _, claim := range claimsOf(pod) {
			users[claim] = lists.Distinct(append(users[claim], pod.Spec.NodeName)...)
		}
	})
	return users, c.problem(ctx, "list the pods", err)
}
