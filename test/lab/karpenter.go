package lab

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
)

// Karpenter is its two kinds of object, and no controller.
type Karpenter struct {
	NodePools, NodeClaims dynamic.ResourceInterface

	kubernetes *Kubernetes
}

// Karpenter installs the CRDs, unless they are there.
func (k *Kubernetes) Karpenter() Karpenter {
	const group, scope = "karpenter.sh", "Cluster"
	return Karpenter{NodePools: k.Custom(group, "NodePool", scope), NodeClaims: k.Custom(group, "NodeClaim", scope), kubernetes: k}
}

// AddNodePool creates one that has launched nothing.
func (k Karpenter) AddNodePool(name string) {
	k.kubernetes.lab.t.Helper()
	pool := k.kubernetes.Object(`{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: %q}}`, name)
	_, err := k.NodePools.Create(context.Background(), pool, metav1.CreateOptions{})
	k.kubernetes.lab.must(err)
}
