package kube

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// These annotations name a volume's provisioner, and the CSI driver that has taken over from a built-in one.
const (
	provisionedBy = "pv.kubernetes.io/provisioned-by"
	migratedTo    = "pv.kubernetes.io/migrated-to"
)

func (c *Client) eachVolume(ctx context.Context, visit func(*corev1.PersistentVolume)) error {
	return c.problem(ctx, "list the volumes", each(ctx, c.api.CoreV1().PersistentVolumes().List, metav1.ListOptions{}, visit))
}

// externalOf describes a volume that a provisioner made. One made by hand has an owner elsewhere.
func externalOf(volume *corev1.PersistentVolume) (_ spec.External, provisioned bool) {
	if !metav1.HasAnnotation(volume.ObjectMeta, provisionedBy) {
		return spec.External{}, false
	}
	return spec.External{Name: volume.Name, Detail: describeVolume(volume), Reason: reasonNotToReclaim(volume)}, true
}

// needsCSI reports whether a kubelet needs a driver's pod to unmount the volume.
func needsCSI(volume *corev1.PersistentVolume) bool {
	return volume.Spec.CSI != nil || metav1.HasAnnotation(volume.ObjectMeta, migratedTo)
}

func reasonNotToReclaim(volume *corev1.PersistentVolume) string {
	if policy := volume.Spec.PersistentVolumeReclaimPolicy; policy != corev1.PersistentVolumeReclaimDelete {
		return "its reclaim policy is " + string(policy)
	}
	if claimOf(volume) == nil {
		return "it is bound to no claim"
	}
	return ""
}

// claimsOf returns the claims that a pod mounts, as namespace/name.
func claimsOf(pod *corev1.Pod) (claims []string) {
	for _, volume := range pod.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil {
			claims = append(claims, pod.Namespace+"/"+claim.ClaimName)
		} else if volume.Ephemeral != nil {
			claims = append(claims, fullName(pod)+"-"+volume.Name)
		}
	}
	return claims
}

func claimOf(volume *corev1.PersistentVolume) metav1.Object {
	claim := volume.Spec.ClaimRef
	if claim == nil || claim.UID == "" {
		return nil
	}
	return &metav1.ObjectMeta{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
}

func describeVolume(volume *corev1.PersistentVolume) string {
	parts := []string{volume.Spec.Capacity.Storage().String(), volume.Annotations[provisionedBy]}
	if csi := volume.Spec.CSI; csi != nil {
		parts[1] += " " + csi.VolumeHandle
	}
	if claim := claimOf(volume); claim != nil {
		parts = append(parts, "claim "+fullName(claim))
	}
	return prose.Brief(strings.Join(parts, ", "))
}

// DeleteVolumes deletes the claims of the approved volumes, waits until their
// provisioner has deleted the volumes, and returns those that are kept. Deleting
// a PersistentVolume itself could leave its disk behind.
func (c *Client) DeleteVolumes(ctx context.Context, clusterUID string, approved []string, timeout time.Duration, progress func(string)) (facts.Externals, error) {
	if err := c.checkCluster(ctx, clusterUID); err != nil {
		return facts.Externals{}, err
	}
	d := &volumeDeletion{Client: c, asked: map[string]bool{}}
	for _, uid := range approved {
		d.asked[uid] = false
	}
	if err := d.findUsers(ctx); err != nil {
		return facts.Externals{}, err
	}
	done, err := poll.Until(ctx, timeout, func() (bool, error) {
		err := d.step(ctx)
		progress("waiting for the volumes " + few(d.pending) + " to be deleted")
		return len(d.pending) == 0, err
	})
	if done || err != nil {
		return d.left, err
	}
	return d.left, spec.Problem{
		Code:    spec.CodeNotReleased,
		Message: fmt.Sprintf("%s not deleted after %s: %s", prose.Count(len(d.pending), "volume"), timeout, few(d.pending)),
		Fix:     "check their provisioner and run again, or leave them with --skip reclaim",
	}
}

// volumeDeletion is one attempt at deleting volumes.
type volumeDeletion struct {
	*Client
	// asked has the UIDs of the approved volumes, and says whose claim was deleted.
	asked map[string]bool
	// users names, for a claim, a pod that the drain left with it.
	users map[string]string

	left    facts.Externals
	pending []string
}

func (d *volumeDeletion) findUsers(ctx context.Context) error {
	d.users = map[string]string{}
	err := d.eachPodOn(ctx, nil, func(pod *corev1.Pod) {
		for _, claim := range claimsOf(pod) {
			d.users[claim] = fullName(pod)
		}
	})
	return d.problem(ctx, "list the pods", err)
}

func (d *volumeDeletion) step(ctx context.Context) error {
	d.left, d.pending = facts.Externals{}, nil
	var errs []error
	err := d.eachVolume(ctx, func(volume *corev1.PersistentVolume) {
		external, provisioned := externalOf(volume)
		if !provisioned {
			return
		}
		if external.Reason == "" {
			external.Reason = d.reasonToKeep(volume)
		}
		if external.Reason != "" {
			d.left.Add(external)
			return
		}
		d.pending = append(d.pending, fmt.Sprintf("%s (%s)", volume.Name, external.Detail))
		if claim := claimOf(volume); !d.asked[string(volume.UID)] {
			d.asked[string(volume.UID)] = true
			errs = append(errs, d.deleteByUID(ctx, "claim", claim, d.api.CoreV1().PersistentVolumeClaims(claim.GetNamespace()).Delete))
		}
	})
	return oneOfEachCode(append(errs, err)...)
}

func (d *volumeDeletion) reasonToKeep(volume *corev1.PersistentVolume) string {
	if _, approved := d.asked[string(volume.UID)]; !approved {
		return "it was not in the plan"
	}
	if pod := d.users[fullName(claimOf(volume))]; pod != "" {
		return "pod " + pod + " still uses it"
	}
	return ""
}
