package kube

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/poll"
)

// passwordPatience is how long RKE2 and K3s get to delete the password of a Node that is gone.
const passwordPatience = 10 * time.Second

// passwordSecret names the Secret with which RKE2 and K3s turn away any other host of the node's name.
func passwordSecret(node plan.Member) string {
	if node.Installer != plan.ByRKE2 && node.Installer != plan.ByK3s {
		return ""
	}
	return node.Name + ".node-password." + string(node.Installer)
}

// awaitPasswordGone only reports. The right to read kube-system's Secrets is
// the right to everything, so it is used where it is given and never demanded.
func (l Leaver) awaitPasswordGone(ctx context.Context) ([]string, error) {
	name := passwordSecret(l.Node)
	if name == "" {
		return nil, nil
	}
	gone, err := poll.Until(ctx, min(l.Timeout, passwordPatience), func() (bool, error) {
		l.Progress("waiting for the node's password to go")
		err := l.api.CoreV1().RESTClient().Get().Namespace(metav1.NamespaceSystem).Resource("secrets").Name(name).
			SetHeader("Accept", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1").Do(ctx).Error()
		if isGone(err, name) {
			return true, nil
		}
		return false, err
	})
	state := "is still there"
	if apierrors.IsForbidden(err) {
		state = "could not be looked for"
	} else if gone || err != nil {
		return nil, l.problem(ctx, "look for the node's password", err)
	}
	return []string{fmt.Sprintf("the node's password %s, and would turn away a new node of this name: kubectl -n kube-system delete secret %s", state, name)}, nil
}
