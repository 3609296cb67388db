package kube

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/internal/facts"
)

func driverOf(volume *corev1.PersistentVolume) string {
	if csi := volume.Spec.CSI; csi != nil {
		return csi.Driver
	}
	if migrated := volume.Annotations[migratedTo]; migrated != "" {
		return migrated
	}
	return volume.Annotations[provisionedBy]
}

// claimedVolumeOf describes a volume, and reports whether it would be deleted with its claim or its driver.
func claimedVolumeOf(volume *corev1.PersistentVolume) (_ facts.ClaimedVolume, atStake bool) {
	v := facts.ClaimedVolume{
		Name: volume.Name, Detail: describeVolume(volume), Driver: driverOf(volume), Provisioned: metav1.HasAnnotation(volume.ObjectMeta, provisionedBy),
	}
	v.Reclaimable = v.Provisioned && reasonNotToReclaim(volume) == ""
	if claim := claimOf(volume); claim != nil {
		v.Claim = fullName(claim)
	}
	return v, v.Reclaimable || v.Driver == facts.LonghornDriver
}

// findClaimOwners says of each volume what would delete its claim.
func (c *Client) findClaimOwners(ctx context.Context, volumes []facts.ClaimedVolume) error {
	if !slices.ContainsFunc(volumes, func(v facts.ClaimedVolume) bool { return v.Reclaimable }) {
		return nil
	}
	byClaim := map[string]*facts.ClaimedVolume{}
	for i, v := range volumes {
		if v.Reclaimable {
			byClaim[v.Claim] = &volumes[i]
		}
	}
	err := each(ctx, c.api.CoreV1().PersistentVolumeClaims("").List, metav1.ListOptions{}, func(claim *corev1.PersistentVolumeClaim) {
		if v := byClaim[fullName(claim)]; v != nil {
			v.Release, v.Owned = releaseOf(claim), len(claim.OwnerReferences) > 0
			v.Ephemeral = slices.ContainsFunc(claim.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Kind == "Pod" })
		}
	})
	return c.problem(ctx, "list the volumes' claims", err)
}

// releaseOf returns the Helm release, as namespace/name, whose uninstall deletes the claim.
func releaseOf(claim *corev1.PersistentVolumeClaim) string {
	name := claim.Annotations["meta.helm.sh/release-name"]
	if name == "" || claim.Annotations["helm.sh/resource-policy"] == "keep" {
		return ""
	}
	return claim.Annotations["meta.helm.sh/release-namespace"] + "/" + name
}
