package kube

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Created returns the UID and the creation time of the kube-system namespace, which stand for the cluster's.
func (c *Client) Created(ctx context.Context) (uid string, at time.Time, err error) {
	short, cancel := context.WithTimeout(ctx, c.answerTimeout)
	defer cancel()
	namespace, err := c.api.CoreV1().Namespaces().Get(short, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return "", time.Time{}, c.problem(ctx, "read the kube-system namespace", err)
	}
	return string(namespace.UID), namespace.CreationTimestamp.Time, nil
}
