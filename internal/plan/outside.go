package plan

import (
	"slices"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// maxExternals caps each list of load balancers or volumes.
const maxExternals = 200

// Outside is what a cluster made outside itself.
type Outside struct {
	Balancers Externals `json:"balancers,omitzero"`
	Volumes   Externals `json:"volumes,omitzero"`
	// VolumeUIDs are those of all the volumes to delete. Load balancers hold no
	// data, and are approved by rule.
	VolumeUIDs []string `json:"volumeUIDs,omitempty"`
	// Local are the volumes on the disks of the plan's nodes.
	Local []LocalVolume `json:"local,omitempty"`
}

// Externals sorts things into those that go and those that stay.
type Externals spec.Externals

// Add counts a thing, which stays if it has a reason to.
func (e *Externals) Add(thing spec.External) {
	list, total := &e.Removed, &e.RemovedTotal
	if thing.Reason != "" {
		list, total = &e.Kept, &e.KeptTotal
	}
	if *total++; *total <= maxExternals {
		*list = append(*list, thing)
	}
}

// Spared returns the same things, of which none goes after all.
func (e Externals) Spared(reason string) Externals {
	spared := Externals{Kept: slices.Clone(e.Kept), KeptTotal: e.KeptTotal}
	for _, thing := range e.Removed {
		thing.Reason = reason
		spared.Add(thing)
	}
	spared.KeptTotal = e.KeptTotal + e.RemovedTotal
	return spared
}

// Leaving returns what was planned, corrected by what was found left afterwards.
func (e Externals) Leaving(left Externals) Externals {
	left.Removed = lists.Filter(e.Removed, func(planned spec.External) bool {
		return !slices.ContainsFunc(left.Kept, func(kept spec.External) bool { return kept.Name == planned.Name })
	})
	left.RemovedTotal = e.RemovedTotal - (len(e.Removed) - len(left.Removed))
	return left
}
