package facts

import (
	"slices"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// maxExternals caps each list of load balancers, volumes or machines.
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
	// ClaimedVolumes would be deleted with their claim or their driver. A plan keeps only those that Terraform takes along.
	ClaimedVolumes []ClaimedVolume `json:"claimedVolumes,omitempty"`
	// Machines are Karpenter's. Claimed has all their provider ids, and NodePools the names of its pools.
	Machines  Externals `json:"machines,omitzero"`
	Claimed   []string  `json:"claimed,omitempty"`
	NodePools []string  `json:"nodePools,omitempty"`
	// BalancerController and Autoscaler are set when a controller of load balancers, or the Cluster Autoscaler, runs as a pod.
	BalancerController bool `json:"balancerController,omitempty"`
	Autoscaler         bool `json:"autoscaler,omitempty"`
	// Storage says where the storage drivers run, and the pods that need them.
	Storage Storage `json:"storage,omitzero"`
	// VolumeDrivers name the CSI drivers and provisioners of the claimed volumes.
	VolumeDrivers []string `json:"volumeDrivers,omitempty"`
	// NewNodes are those that were found after the drain, and are not in the plan.
	NewNodes []Member `json:"newNodes,omitempty"`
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

// AllKept returns the same things, of which none goes after all.
func (e Externals) AllKept(reason string) Externals {
	kept := Externals{Kept: slices.Clone(e.Kept), KeptTotal: e.KeptTotal}
	for _, thing := range e.Removed {
		thing.Reason = reason
		kept.Add(thing)
	}
	kept.KeptTotal = e.KeptTotal + e.RemovedTotal
	return kept
}

// CorrectedBy returns what was planned, corrected by what was found left afterwards.
func (e Externals) CorrectedBy(left Externals) Externals {
	left.Removed = lists.Filter(e.Removed, func(planned spec.External) bool {
		return !slices.ContainsFunc(left.Kept, func(kept spec.External) bool { return kept.Name == planned.Name })
	})
	left.RemovedTotal = e.RemovedTotal - (len(e.Removed) - len(left.Removed))
	return left
}

// LocalVolume is a PersistentVolume whose data is on the disks of nodes.
type LocalVolume struct {
	Name string `json:"name"`
	// Claim is namespace/name, or empty if the volume is not bound.
	Claim string `json:"claim,omitempty"`
	// Bytes is its capacity.
	Bytes int64 `json:"bytes,omitempty"`
	// Nodes are those that hold it.
	Nodes []string `json:"nodes"`
	// Provisioned says that it is counted in Outside.Volumes, and Reclaimable that it is among those that can be deleted.
	Provisioned bool `json:"provisioned,omitempty"`
	Reclaimable bool `json:"reclaimable,omitempty"`
	// More counts the further volumes, on the same nodes, that this one stands for.
	More int `json:"more,omitempty"`
}

// maxLocalVolumes is as many as one payload can name beside all else.
const maxLocalVolumes = 2000

// AddLocal lists a volume or, once the list is long, counts it with others that share its fate.
func (o *Outside) AddLocal(v LocalVolume) {
	for i := maxLocalVolumes; i < len(o.Local); i++ {
		if like := &o.Local[i]; slices.Equal(like.Nodes, v.Nodes) && like.Provisioned == v.Provisioned && like.Reclaimable == v.Reclaimable {
			like.More, like.Bytes, like.Claim = like.More+1, like.Bytes+v.Bytes, ""
			return
		}
	}
	o.Local = append(o.Local, v)
}

// Losses is what a step found, just before it acted, and was allowed to lose.
type Losses struct {
	Volumes []LocalVolume `json:"volumes,omitempty"`
	// Pruned is by node.
	Pruned map[string][]spec.Item `json:"pruned,omitempty"`
}
