package facts

import (
	"slices"

	"github.com/sundown/sundown/internal/lists"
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

// SortedData is Data. It makes do with the sample for a host that v0.1.0 scanned, which did not say what is in use.
func (h Host) SortedData() HostData {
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

// Has reports whether the sample names the item.
func (i Items) Has(it spec.Item) bool {
	return slices.ContainsFunc(i.Sample, func(own spec.Item) bool { return own.Kind == it.Kind && own.Name == it.Name })
}

// Without leaves out the items that others names too.
func (i Items) Without(others Items) Items {
	sample := lists.Filter(i.Sample, func(it spec.Item) bool { return !others.Has(it) })
	return Items{Total: i.Total - (len(i.Sample) - len(sample)), Sample: sample}
}

// Bystanders are what Rancher's node clean-up would delete on the host that is not the cluster's.
func (h Host) Bystanders() Items { return h.SortedData().Bystanders }

// Pin is what preflight saw of a host, and what it must still be when it is changed.
type Pin struct {
	ID     HostID     `json:"id,omitzero"`
	CAs    CAs        `json:"cas,omitempty"`
	Layout Layout     `json:"layout,omitzero"`
	Scope  spec.Scope `json:"scope,omitempty"`
}

// Removals is how far a purge has come.
type Removals struct {
	Removed Items `json:"removed,omitzero"`
	// Unsure is nil until the purge has looked at the host.
	Unsure *Unsure `json:"unsure,omitempty"`
}

// Unsure are the items that a purge may have removed without seeing them go.
// The next look at the host counts those that are no longer there.
type Unsure struct {
	// Keys stand for the items, of which a host can have thousands. Names has as many as a report can show.
	Keys  []uint64             `json:"keys,omitempty"`
	Names map[uint64]spec.Item `json:"names,omitempty"`
	// Seen is set if all were still there after the last try to remove them.
	Seen bool `json:"seen,omitempty"`
}

// Unconfirmed counts the items that nobody has looked for since.
func (u Unsure) Unconfirmed() int {
	if u.Seen {
		return 0
	}
	return len(u.Keys)
}
