package kube

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// AwaitDetached waits until no volume is attached to a drained node. Some
// platforms delete a machine's attached disks with it.
func (l LeavingNode) AwaitDetached(ctx context.Context) (detail string, err error) {
	if err := l.checkCluster(ctx, l.ClusterUID); err != nil {
		return "", err
	}
	var left []string
	var attachment string
	done, err := poll.Until(ctx, l.Timeout, func() (_ bool, err error) {
		// No selector finds a node's attachments, so the cluster's are listed again only when a known one has gone.
		if still, err := l.hasAttachment(ctx, attachment); still || err != nil {
			return false, err
		}
		if left, attachment, err = l.attached(ctx); len(left) > 0 {
			detail = cmp.Or(detail, "waited for "+few(left))
			l.Progress("waiting for " + few(left) + " to detach")
		}
		return len(left) == 0, err
	})
	if done || err != nil {
		return detail, err
	}
	// The driver may have said since why it cannot detach.
	if left, _, err = l.attached(ctx); len(left) == 0 || err != nil {
		return detail, err
	}
	return "", spec.Problem{
		Code:    spec.CodeVolumesAttached,
		Message: fmt.Sprintf("node %s still has %s attached, which could be deleted with its machine: %s", l.Node.Name, prose.Count(len(left), "volume"), few(left)),
		Fix: fmt.Sprintf("stop what uses them, or repair their driver, and run again; if the node is off for good, "+
			"free them with kubectl taint node %s node.kubernetes.io/out-of-service=nodeshutdown:NoExecute; "+
			"to risk them, pass --skip attachments:%[1]s", l.Node.Name),
	}
}

func (c *Client) hasAttachment(ctx context.Context, name string) (found bool, err error) {
	if name == "" {
		return false, nil
	}
	err = each(ctx, c.api.StorageV1().VolumeAttachments().List, named(name), func(*storagev1.VolumeAttachment) { found = true })
	return found, c.problem(ctx, "list the volume attachments", err)
}

// attached describes the node's volumes, and names one of their attachments. One that is only
// being made or is failing counts too: the disk may be there all the same.
func (l LeavingNode) attached(ctx context.Context) (volumes []string, attachment string, err error) {
	err = each(ctx, l.api.StorageV1().VolumeAttachments().List, metav1.ListOptions{}, func(a *storagev1.VolumeAttachment) {
		if a.Spec.NodeName == l.Node.Name {
			volumes, attachment = append(volumes, describeAttachment(a)), a.Name
		}
	})
	if err != nil || len(volumes) > 0 {
		return volumes, attachment, l.problem(ctx, "list the volume attachments", err)
	}
	// Drivers that are built into Kubernetes make no attachments, and show only here.
	node, err := l.node(ctx, l.Node)
	if node == nil {
		return nil, "", err
	}
	return lists.Map(node.Status.VolumesAttached, func(v corev1.AttachedVolume) string { return string(v.Name) }), "", nil
}

func describeAttachment(a *storagev1.VolumeAttachment) string {
	name := *cmp.Or(a.Spec.Source.PersistentVolumeName, &a.Name)
	if failure := a.Status.DetachError; failure != nil {
		return fmt.Sprintf("%s (%s: %s)", name, a.Spec.Attacher, prose.Brief(failure.Message))
	}
	return fmt.Sprintf("%s (%s)", name, a.Spec.Attacher)
}
