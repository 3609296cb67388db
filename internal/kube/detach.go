package kube

import (
	"cmp"
	"context"
	"fmt"

	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// AwaitDetached waits until no volume is attached to a drained node. Some
// platforms delete a machine's attached disks with it.
func (l Leaver) AwaitDetached(ctx context.Context) (detail string, err error) {
	if err := l.checkCluster(ctx, l.ClusterUID); err != nil {
		return "", err
	}
	var left []string
	done, err := poll.Until(ctx, l.Timeout, func() (_ bool, err error) {
		if left, err = l.attached(ctx, l.Node); len(left) > 0 {
			detail = cmp.Or(detail, "waited for "+few(left))
			l.Progress("waiting for " + few(left) + " to detach")
		}
		return len(left) == 0, err
	})
	if done || err != nil {
		return detail, err
	}
	return "", spec.Problem{
		Code:    spec.CodeVolumesAttached,
		Message: fmt.Sprintf("node %s still has %s attached, which could be deleted with its machine: %s", l.Node.Name, prose.Count(len(left), "volume"), few(left)),
		Fix: fmt.Sprintf("stop what uses them, or mend their driver, and run again; if the node is off for good, "+
			"free them with kubectl taint node %s node.kubernetes.io/out-of-service=nodeshutdown:NoExecute; "+
			"to risk them, pass --skip volumes:%[1]s", l.Node.Name),
	}
}

// attached counts an attachment that is only being made or failing too: the disk may be there all the same.
func (c *Client) attached(ctx context.Context, member plan.Member) ([]string, error) {
	var volumes []string
	err := each(ctx, c.api.StorageV1().VolumeAttachments().List, metav1.ListOptions{}, func(a *storagev1.VolumeAttachment) {
		if a.Spec.NodeName == member.Name {
			volumes = append(volumes, describeAttachment(a))
		}
	})
	if err != nil || len(volumes) > 0 {
		return volumes, c.problem(ctx, "list the volume attachments", err)
	}
	// Drivers that are built into Kubernetes make no attachments, and show only here.
	node, err := c.node(ctx, member)
	if node == nil {
		return nil, err
	}
	for _, volume := range node.Status.VolumesAttached {
		volumes = append(volumes, string(volume.Name))
	}
	return volumes, nil
}

func describeAttachment(a *storagev1.VolumeAttachment) string {
	name := *cmp.Or(a.Spec.Source.PersistentVolumeName, &a.Name)
	if failure := a.Status.DetachError; failure != nil {
		return fmt.Sprintf("%s (%s: %s)", name, a.Spec.Attacher, brief(failure.Message))
	}
	return fmt.Sprintf("%s (%s)", name, a.Spec.Attacher)
}
