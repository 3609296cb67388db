package kube

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/internal/facts"
)

// Etcd returns the etcd of RKE2 or K3s, whose servers publish its members on
// their Nodes, and remove one when its Node is annotated.
func (l LeavingNode) Etcd() ManagedEtcd { return ManagedEtcd{l} }

// ManagedEtcd is the etcd of RKE2 or K3s, seen through the Nodes.
type ManagedEtcd struct{ LeavingNode }

func (e ManagedEtcd) annotation(name string) string {
	return fmt.Sprintf("etcd.%s.cattle.io/%s", e.Node.Installer, name)
}

// removed is false for a server that has joined again since: it has a new name in etcd, beside the one that was removed.
func (e ManagedEtcd) removed(node *corev1.Node) bool {
	removed, current := node.Annotations[e.annotation("removed-node-name")], node.Annotations[e.annotation("node-name")]
	return removed != "" && (current == "" || current == removed)
}

// Members returns one member for each etcd Node.
func (e ManagedEtcd) Members(ctx context.Context) ([]facts.EtcdMember, error) {
	var members []facts.EtcdMember
	err := each(ctx, e.api.CoreV1().Nodes().List, metav1.ListOptions{LabelSelector: rolePrefix + "etcd"}, func(node *corev1.Node) {
		if hasRole(node, "etcd") && !e.removed(node) {
			// Releases since 2023 also say whether etcd itself counts the node as a healthy voter.
			notVoter := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
				return c.Type == "EtcdIsVoter" && c.Status != corev1.ConditionTrue
			})
			leaving := node.Name != e.Node.Name && node.Annotations[e.annotation("remove")] == "true"
			members = append(members, facts.EtcdMember{Name: node.Name, Healthy: isReady(node) && !notVoter && !leaving})
		}
	})
	return members, e.problem(ctx, "list the nodes", err)
}

// Remove asks the servers to remove the leaving node's member.
func (e ManagedEtcd) Remove(ctx context.Context, _ facts.EtcdMember) error {
	_, err := e.patchNode(ctx, e.Node, func(node *corev1.Node) []byte {
		if e.removed(node) {
			return nil
		}
		// Beside the name of an earlier removal, the servers would drop the request.
		return fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"annotations":{%q:"true",%q:null}}}`,
			node.ResourceVersion, e.annotation("remove"), e.annotation("removed-node-name"))
	})
	return err
}
