package kube

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// ToRemove says which of the things that a cluster made outside itself are to go.
type ToRemove struct {
	Balancers, Volumes, Machines bool
	// Controllers are what Inspect found, if it listed the pods.
	Controllers *facts.Controllers
}

// InspectOutside lists what the cluster made outside itself. It proves the rights for each kind that is to go.
func (c *Client) InspectOutside(ctx context.Context, remove ToRemove) (found facts.Outside, err error) {
	balancers, rights, balancersErr := c.inspectBalancers(ctx, remove.Balancers)
	found.Balancers = balancers
	running, podsErr := c.findControllers(ctx, remove.Controllers)
	found.BalancerController, found.Autoscaler, found.Storage = running.Balancers, running.Autoscaler, running.Storage
	volumesErr := c.inspectVolumes(ctx, remove.Volumes, &found)
	if remove.Volumes && found.Volumes.RemovedTotal > 0 {
		rights = append(rights, volumeRights...)
	}
	k, karpenterErr := c.readKarpenter(ctx, customResource{})
	if k.addTo(&found); karpenterErr == nil && remove.Machines && len(found.NodePools) > 0 {
		rights, karpenterErr = append(rights, karpenterRights...), k.checkRunsElsewhere(running.KarpenterNodes)
		if karpenterErr == nil && len(found.VolumeUIDs) > 0 {
			karpenterErr = c.checkProvisionersOutlast(ctx, running.Provisioners, k.nodes())
		}
	}
	return found, oneOfEachCode(c.checkRights(ctx, slices.Concat(outsideRights, rights)), balancersErr, volumesErr, podsErr, karpenterErr)
}

// maxVolumes keeps an approval, which names each volume, inside Temporal's payload limit.
const maxVolumes = 10_000

func (c *Client) inspectVolumes(ctx context.Context, toDelete bool, found *facts.Outside) error {
	var local []spec.External
	claimedIn, drivers := sets.New[string](), sets.New[string]()
	err := c.eachVolume(ctx, func(volume *corev1.PersistentVolume) {
		if claim := claimOf(volume); claim != nil && needsCSI(volume) {
			claimedIn.Insert(claim.GetNamespace())
		}
		if driver := driverOf(volume); driver != "" && claimOf(volume) != nil {
			drivers.Insert(driver)
		}
		if claimed, atStake := claimedVolumeOf(volume); atStake {
			found.AddClaimed(claimed)
		}
		external, provisioned := externalOf(volume)
		if !provisioned {
			return
		}
		if isLocal(volume) {
			local = append(local, external)
		} else {
			found.Volumes.Add(external)
		}
		if toDelete && external.Reason == "" {
			found.VolumeUIDs = append(found.VolumeUIDs, string(volume.UID))
		}
	})
	found.Storage.Users = lists.Filter(found.Storage.Users, claimedIn.Has)
	found.VolumeDrivers = append(found.VolumeDrivers, sets.List(drivers)...)
	// These come last, since they leave the capped list again if their machines go.
	for _, external := range local {
		found.Volumes.Add(external)
	}
	localErr := c.eachLocalVolume(ctx, nil, func(_ *corev1.PersistentVolume, volume facts.LocalVolume) { found.AddLocal(volume) })
	if n := len(found.VolumeUIDs); n > maxVolumes {
		found.VolumeUIDs, err = nil, spec.Problem{
			Code:    spec.CodeNotReleased,
			Message: fmt.Sprintf("%d volumes would be deleted, and one run takes at most %d", n, maxVolumes),
			Fix:     "delete some of their claims with kubectl first, or leave them all with --skip reclaim",
		}
	}
	return oneOfEachCode(err, localErr, c.findClaimOwners(ctx, found.ClaimedVolumes))
}
