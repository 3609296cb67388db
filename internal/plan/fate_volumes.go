package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Terraform deletes a claim with its namespace or its release, or the drain with its pod, and the storage driver then deletes the volume.

// volumesWithTakers returns the volumes that Terraform's changes or the drain take along. The changes still have their roles, and already their order.
func (p Plan) volumesWithTakers() (taken []facts.ClaimedVolume) {
	takers := lists.Filter(p.Terraform.Changes, func(c facts.Change) bool { return c.Takes != facts.Takes{} && c.Status != facts.ChangeNotFound })
	// A driver that goes in the same step may not live to delete the disk.
	driverGoes := slices.ContainsFunc(p.Terraform.Changes, func(c facts.Change) bool {
		return c.DueBy(facts.OrderUsual) && slices.Contains(p.Outside.Storage.Drivers, c.EndsPodsIn)
	})
	for _, v := range p.Outside.ClaimedVolumes {
		var sure, unsure []facts.Taker
		namespace, _, _ := strings.Cut(v.Claim, "/")
		for _, c := range takers {
			t := c.Takes
			withDriver := t.Driver != "" && t.Driver == v.Driver
			withClaim := v.Reclaimable && v.Claim != "" && (t.Namespace == namespace || t.Claim == v.Claim || v.Release != "" && t.Release == v.Release)
			mayGo := v.Claim == "" || t.AnyIn == namespace || t.AnyIn == facts.AnyNamespace || v.Owned && t.OwnerIn == namespace
			switch {
			case withDriver && c.UninstallJob, withClaim && c.DueBy(facts.OrderUsual) && !driverGoes:
				sure = append(sure, facts.Taker{Address: c.Address})
			case withDriver, withClaim, v.Reclaimable && mayGo:
				unsure = append(unsure, facts.Taker{Address: c.Address, Unsure: true})
			}
		}
		if all := slices.Concat(sure, unsure); len(all) > 0 || v.Ephemeral {
			v.Takers = all[:min(len(all), maxTakers)]
			taken = append(taken, v)
		}
	}
	return taken
}

// maxTakers keeps the plan inside one payload. A volume that has this many may have more.
const maxTakers = 4

// takersLeft returns a function that gives a volume's takers that are still among the changes, with those changes.
func (p Plan) takersLeft() func(facts.ClaimedVolume) []takerChange {
	changes := map[string]facts.Change{}
	for _, c := range p.Terraform.Changes {
		changes[c.Address] = c
	}
	return func(v facts.ClaimedVolume) (left []takerChange) {
		for _, t := range v.Takers {
			if c, planned := changes[t.Address]; planned {
				left = append(left, takerChange{c, t.Unsure})
			}
		}
		return left
	}
}

type takerChange struct {
	facts.Change
	unsure bool
}

// recordVolumeAttempt marks the volumes that the drain or a part of the release puts at stake. A namespace that Terraform gave up waiting for has lost its claims all the same.
func (p *Plan) recordVolumeAttempt(step spec.Step) {
	row := StepNamed(step)
	if !row.Releases && step != spec.StepDrain || len(p.Outside.ClaimedVolumes) == 0 {
		return
	}
	takersOf := p.takersLeft()
	p.Outside.ClaimedVolumes = lists.Map(p.Outside.ClaimedVolumes, func(v facts.ClaimedVolume) facts.ClaimedVolume {
		due := func(t takerChange) bool { return t.DueBy(row.Due) }
		v.Attempted = v.Attempted || row.Releases && slices.ContainsFunc(takersOf(v), due) || !row.Releases && v.Ephemeral
		return v
	})
}

// takenVolumes returns a function that says why the run takes a volume along, or returns "" for one that it leaves.
func (p Plan) takenVolumes(cancelled bool) func(facts.ClaimedVolume) string {
	takersOf, destroys := p.takersLeft(), !cancelled && p.takes(spec.StepDestroy, Node{})
	drains := !cancelled && p.takes(spec.StepDrain, Node{})
	return func(v facts.ClaimedVolume) string {
		going := lists.Filter(takersOf(v), func(t takerChange) bool { return destroys || t.Status == facts.ChangeDestroyed })
		switch {
		case len(going) > 0 && !going[0].unsure:
			return "goes with " + going[0].Address + ", which Terraform destroys"
		case len(going) > 0:
			return "may be lost with " + few(lists.Map(going, func(t takerChange) string { return t.Address })) + ", which Terraform destroys"
		case v.Ephemeral && (drains || v.Attempted):
			return "may be lost: it is ephemeral, and is deleted when its pod is"
		case v.Attempted:
			return "may be lost: Terraform had begun to destroy what it goes with"
		case destroys && len(v.Takers) == maxTakers:
			return "may be lost with what Terraform destroys in the cluster"
		}
		return ""
	}
}

// SplitTaken takes the volumes that go with Terraform's resources out of those that are kept, and returns them as lost, with their number.
// Those that the reclaim deletes stay among the removed, and those that go with a machine are their node's.
func (p Plan) SplitTaken(volumes spec.Externals, run Progress) (_ spec.Externals, lost []spec.External, total int) {
	if len(p.Outside.ClaimedVolumes) == 0 {
		return volumes, nil, 0
	}
	why, taken := p.takenVolumes(run.Cancelled), map[string]bool{}
	kept := memberOf(lists.Map(volumes.Kept, func(e spec.External) string { return e.Name }))
	withMachine := memberOf(lists.Map(p.lostVolumes(run), func(v facts.LocalVolume) string { return v.Name }))
	for _, v := range p.Outside.ClaimedVolumes {
		reason, removed := why(v), volumes.RemovedTotal > 0 && v.Reclaimable && !kept(v.Name)
		if reason == "" || removed || withMachine(v.Name) {
			continue
		}
		lost, total = append(lost, spec.External{Name: andMore(v.Name, v.More), Detail: v.Detail, Reason: reason}), total+1+v.More
		if v.Provisioned {
			taken[v.Name], volumes.KeptTotal = true, volumes.KeptTotal-1-v.More
		}
	}
	return withoutKept(volumes, taken), lost, total
}

// takenVolumeGrants cover the volumes that the reclaim would delete too, since skipping that step does not save them.
// Ephemeral ones come and go with their pods, and are approved by rule as those are.
func (p Plan) takenVolumeGrants() []grant {
	if len(p.Outside.ClaimedVolumes) == 0 {
		return nil
	}
	why := p.takenVolumes(false)
	taken := lists.Filter(p.Outside.ClaimedVolumes, func(v facts.ClaimedVolume) bool { return !v.Ephemeral && why(v) != "" })
	return lists.Map(taken, func(v facts.ClaimedVolume) grant {
		return grant{"lose the volume " + andMore(v.Name, v.More), fmt.Sprint(p.KubernetesUID, " ", v.Claim, " ", v.Rest)}
	})
}
