package eks

import (
	"context"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// csiDriver is the name of the one pod that stands for the EBS CSI driver, both on the nodes and as the controller.
const csiDriver = "csi-provisioner"

var volumeID = regexp.MustCompile(`<volumeId>([^<]+)`)

// Disk makes an EBS volume, with its PersistentVolume and its claim.
func (c *Cluster) Disk(namespace, claim string) {
	created := c.aws.Query(c.region, "ec2", "Action=CreateVolume&Size=8&AvailabilityZone="+c.region+"a")
	c.Volume(namespace, claim, func(v *corev1.PersistentVolume) { v.Spec.CSI.VolumeHandle = string(volumeID.FindSubmatch(created)[1]) })
}

// reconcileVolumes deletes the disk of a volume whose claim is gone, and then the PersistentVolume.
func (c *Cluster) reconcileVolumes(ctx context.Context) {
	volumes, err := c.Client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	for _, v := range volumes.Items {
		claim := v.Spec.ClaimRef
		if _, err := c.Client.CoreV1().PersistentVolumeClaims(claim.Namespace).Get(ctx, claim.Name, metav1.GetOptions{}); apierrors.IsNotFound(err) && v.DeletionTimestamp == nil {
			c.aws.Query(c.region, "ec2", "Action=DeleteVolume&VolumeId="+v.Spec.CSI.VolumeHandle)
			c.ReclaimVolume(claim.Namespace, claim.Name)
		}
	}
}

func mountsClaim(volume corev1.Volume) bool { return volume.PersistentVolumeClaim != nil }
