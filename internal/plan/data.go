package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// OutOfScope is the reason given for residue of the cluster's that a purge leaves. It is nobody's data.
const OutOfScope = "only scope host removes it"

// HostData sorts what a purge leaves on a host by what else could take it.
type HostData struct {
	// All is the data, which goes if the machine does.
	All Data `json:"all,omitzero"`
	// Pruned is the data that Rancher's node clean-up deletes, and Unpruned is all that it leaves.
	Pruned   Data  `json:"pruned,omitzero"`
	Unpruned Items `json:"unpruned,omitzero"`
	// Bystanders are those of Pruned that are not the cluster's.
	Bystanders Items `json:"bystanders,omitzero"`
}

// Data is items that hold data.
type Data struct {
	Items
	// Rest is a digest of the names that the sample leaves out, so that an approval covers them too.
	Rest string `json:"rest,omitempty"`
}

// data makes do with the sample for a host that v0.1.0 scanned, which did not say what is in use.
func (h Host) data() HostData {
	if h.Data != nil {
		return *h.Data
	}
	sample := lists.Filter(h.Keep.Sample, func(it spec.Item) bool {
		return it.Reason != OutOfScope && (it.Kind == spec.ItemPath || it.Kind == spec.ItemContainer || it.Kind == spec.ItemVolume)
	})
	all := Data{Items: Items{Total: len(sample), Sample: sample}}
	// Data sorts first, so there can be more of it only if the sample ends in it.
	if n := len(sample); n > 0 && sample[n-1] == h.Keep.Sample[len(h.Keep.Sample)-1] {
		all.Total += h.Keep.Total - len(h.Keep.Sample)
	}
	return HostData{All: all, Pruned: all}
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

func (v LocalVolume) item(why string) spec.Item {
	if v.Claim != "" {
		why = fmt.Sprintf("of the claim %s: %s", v.Claim, why)
	}
	return spec.Item{Kind: spec.ItemPersistentVolume, Name: prose.FewOf([]string{v.Name}, 1+v.More, 1), Bytes: v.Bytes, Reason: why}
}

// KubernetesName is the name by which a volume would know the node, even if its Node has been deleted.
func (n Node) KubernetesName() string {
	return cmp.Or(n.Member.Name, n.Listed.Name, strings.ToLower(n.Scan.Facts.Hostname))
}

// Losses is what a step found, just before it acted, and was allowed to lose.
type Losses struct {
	Volumes []LocalVolume `json:"volumes,omitempty"`
	// Pruned is by node.
	Pruned map[string][]spec.Item `json:"pruned,omitempty"`
}

// Losing records losses, of which preflight may not have known.
func (p *Plan) Losing(found Losses) {
	for _, v := range found.Volumes {
		if !slices.ContainsFunc(p.Outside.Local, func(known LocalVolume) bool { return known.Name == v.Name }) {
			p.Outside.Local = append(p.Outside.Local, v)
		}
	}
	for i := range p.Nodes {
		n := &p.Nodes[i]
		if pruned := found.Pruned[n.Name]; len(pruned) > 0 {
			data := n.Scan.Facts.data()
			late := lists.Filter(pruned, func(it spec.Item) bool { return !data.Pruned.has(it) && !data.Bystanders.has(it) })
			data.Pruned.Items = Items{Total: data.Pruned.Total + len(late), Sample: slices.Concat(late, data.Pruned.Sample)}
			data.Unpruned = data.Unpruned.less(Items{Sample: pruned})
			n.Scan.Facts.Data, n.Member.NoCleanUp = &data, false
		}
	}
}

func (i Items) has(it spec.Item) bool {
	return slices.ContainsFunc(i.Sample, func(own spec.Item) bool { return own.Kind == it.Kind && own.Name == it.Name })
}

// less leaves out the items that others names too.
func (i Items) less(others Items) Items {
	sample := lists.Filter(i.Sample, func(it spec.Item) bool { return !others.has(it) })
	return Items{Total: i.Total - (len(i.Sample) - len(sample)), Sample: sample}
}
