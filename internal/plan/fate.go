package plan

import (
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// Fate sorts what a purge leaves on a node: kept if it is still there when the run ends, and otherwise lost.
type Fate struct {
	Kept facts.Items
	Lost facts.Data
	// MachineStays says why, and is empty for a machine that goes.
	MachineStays string
}

// Progress is what a run has learnt since its plan was made. The zero value is a plan that will be carried out.
type Progress struct {
	Cancelled bool
	// Verified is what each purged host was seen to hold.
	Verified map[string]facts.Items
	// Rescued are the nodes whose snapshots and tokens have been copied.
	Rescued map[string]facts.Rescued
	// Left are the nodes that are known to have been taken out of a cluster that stays.
	Left map[string]bool
}

const (
	prunedByRancher = "Rancher's node clean-up deletes it"
	filesStay       = "its node leaves the cluster; the files stay on the host, where no pod can reach them"
)

// Fates returns the fate of each of the plan's nodes, in their order.
func (p Plan) Fates(run Progress) []Fate {
	machineOf, volumesOn := p.machineFates(run.Cancelled), map[string][]facts.LocalVolume{}
	for _, v := range p.lostVolumes(run) {
		for _, node := range v.Nodes {
			volumesOn[node] = append(volumesOn[node], v)
		}
	}
	rescued := p.rescuedByTheEnd(run)
	return lists.Map(p.Nodes, func(n Node) Fate {
		machine, why := machineOf(n), filesStay
		if machine.goes {
			why = machine.why
		}
		fate := p.hostFate(n, machine, run)
		if rescued(n) {
			fate.Lost.Items = fate.Lost.Without(n.Scan.Facts.Backups.Facts.Found)
		}
		volumes := lists.Map(volumesOn[n.KubernetesName()], func(v facts.LocalVolume) spec.Item { return volumeItem(v, why) })
		fate.Lost.Sample = slices.Concat(volumes, fate.Lost.Sample)
		for _, v := range volumesOn[n.KubernetesName()] {
			fate.Lost.Total += 1 + v.More
		}
		return fate
	})
}

func (p Plan) hostFate(n Node, machine machineFate, run Progress) Fate {
	data := n.Scan.Facts.SortedData()
	seen, verified := run.Verified[n.Name]
	if !verified {
		seen = n.Scan.Facts.Keep
	}
	switch {
	case len(p.Steps) == 0:
		return Fate{Kept: seen}
	case machine.goes && !n.Scanned():
		return Fate{Lost: unexamined(n, "all that it holds "+machine.why)}
	case machine.goes:
		return Fate{Lost: lostBecause(data.All, machine.why)}
	case !p.cleanedUp(n, run.Cancelled):
		return Fate{Kept: seen, MachineStays: machine.why}
	case !n.Scanned():
		return Fate{Lost: unexamined(n, "Rancher's node clean-up deletes its stopped containers, unused volumes and etcd snapshots"), MachineStays: machine.why}
	case verified:
		// The purge has removed the clean-up's own container, so what is there now has escaped it.
		data.Pruned.Items = data.Pruned.Without(seen)
		return Fate{Kept: seen, Lost: lostBecause(data.Pruned, prunedByRancher), MachineStays: machine.why}
	case n.Scan.Facts.Data == nil:
		return Fate{Lost: lostBecause(data.Pruned, "Rancher's node clean-up may delete it"), MachineStays: machine.why}
	}
	return Fate{Kept: data.Unpruned, Lost: lostBecause(data.Pruned, prunedByRancher), MachineStays: machine.why}
}

// unexamined stands for the data of a host that nobody has looked at, so that it does not seem to have none.
func unexamined(n Node, why string) facts.Data {
	return facts.Data{Items: facts.Items{Total: 1, Sample: []spec.Item{{Kind: spec.ItemHost, Name: n.Name, Reason: "not examined: " + why}}}}
}

// lostBecause adds why the items are lost to what they are.
func lostBecause(d facts.Data, why string) facts.Data {
	d.Sample = lists.Map(d.Sample, func(it spec.Item) spec.Item {
		if it.Reason != "" {
			it.Reason += ": "
		}
		it.Reason += why
		return it
	})
	return d
}

// lostVolumes returns the local volumes that the run takes from their last node, without deleting them itself.
func (p Plan) lostVolumes(run Progress) []facts.LocalVolume {
	if len(p.Outside.Local) == 0 {
		return nil
	}
	machineOf, goes := p.machineFates(run.Cancelled), map[string]bool{}
	for _, n := range p.Nodes {
		goes[n.KubernetesName()] = machineOf(n).goes || run.Left[n.Name] || !run.Cancelled && p.leaves(n)
	}
	reclaims := p.Spec.Drain.DeleteVolumes && p.takes(spec.StepReclaim, Node{})
	kept := memberOf(lists.Map(p.Outside.Volumes.Kept, func(e spec.External) string { return e.Name }))
	return lists.Filter(p.Outside.Local, func(v facts.LocalVolume) bool {
		deleted := reclaims && v.Reclaimable && !kept(v.Name)
		return !deleted && !slices.ContainsFunc(v.Nodes, func(node string) bool { return !goes[node] })
	})
}

// leaves reports whether a cluster that stays can no longer run pods on the node.
func (p Plan) leaves(n Node) bool {
	return p.Goal.Runbook().NodesLeave && n.isMember() && (p.takes(spec.StepDelete, n) || p.takes(spec.StepPurge, n))
}

// WithoutLost takes the volumes that go with their machines out of those that are kept.
func (p Plan) WithoutLost(volumes spec.Externals, run Progress) spec.Externals {
	lost := map[string]bool{}
	for _, v := range p.lostVolumes(run) {
		if v.Provisioned {
			lost[v.Name], volumes.KeptTotal = true, volumes.KeptTotal-1-v.More
		}
	}
	return withoutKept(volumes, lost)
}

// withoutKept takes the named volumes out of the sample. The caller has lowered the total, since a name may stand for many.
func withoutKept(volumes spec.Externals, names map[string]bool) spec.Externals {
	volumes.Kept = slices.DeleteFunc(slices.Clone(volumes.Kept), func(e spec.External) bool { return names[e.Name] })
	volumes.KeptTotal = max(volumes.KeptTotal, len(volumes.Kept))
	return volumes
}

// lossGrants name the data that was found and is to be lost. What v0.1.0 planned has none, and so keeps its digest.
func (p Plan) lossGrants() []grant {
	grants := p.takenVolumeGrants()
	for i, fate := range p.Fates(Progress{}) {
		n := p.Nodes[i]
		for _, it := range fate.Lost.Sample {
			if n.Scan.Facts.Data != nil || it.Kind == spec.ItemPersistentVolume {
				grants = append(grants, grant{what: fmt.Sprintf("lose the %s %s on %s", it.Kind, it.Name, n.Name)})
			}
		}
		if fate.Lost.Rest != "" {
			grants = append(grants, grant{"lose more data on " + n.Name, fate.Lost.Rest})
		}
	}
	return grants
}

func volumeItem(v facts.LocalVolume, why string) spec.Item {
	if v.Claim != "" {
		why = fmt.Sprintf("of the claim %s: %s", v.Claim, why)
	}
	return spec.Item{Kind: spec.ItemPersistentVolume, Name: andMore(v.Name, v.More), Bytes: v.Bytes, Reason: why}
}

// andMore names a volume that may stand for more of its kind.
func andMore(name string, more int) string { return prose.FewOf([]string{name}, 1+more, 1) }
