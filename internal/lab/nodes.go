package lab

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Nodes returns the sorted names of the cluster's Nodes.
func (k *Kubernetes) Nodes() []string {
	k.lab.t.Helper()
	nodes, err := k.Client.CoreV1().Nodes().List(context.Background(), metav1.ListOptions{})
	k.lab.must(err)
	return sortedNames(nodes.Items, func(n corev1.Node) string { return n.Name })
}

// DropNode deletes a Node, if it is there, as Rancher does for a node that it removes.
func (k *Kubernetes) DropNode(name string) error {
	err := k.Client.CoreV1().Nodes().Delete(context.Background(), name, metav1.DeleteOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
