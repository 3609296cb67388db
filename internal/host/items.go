package host

import (
	"cmp"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host/cri"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// item is one thing on a host.
type item struct {
	spec.Item
	// id identifies it for removal. Unlike a name, it cannot be reused by something else.
	id   string
	rank rank
	// removal is how root removes it, unless Docker or the runtime of its pod does.
	removal remote.Call
	pod     cri.Pod
	// wantsSIGTERM is set for the running containers of Docker's pods.
	wantsSIGTERM bool
	// backup is a file's name, and the command that prints what a rollback of the firewall restores.
	backup remote.Call
}

func (it item) inDocker() bool { return it.removal == nil && it.rank != rankCRIPods }

func newItem(kind spec.ItemKind, name string, r rank, removal ...string) item {
	return item{Item: spec.Item{Kind: kind, Name: name}, id: string(kind) + " " + name, rank: r, removal: removal}
}

func keptItem(kind spec.ItemKind, name, reason string) item {
	return item{Item: spec.Item{Kind: kind, Name: name, Reason: reason}}
}

// displayOrder decides what a short sample names: data first, and last what a host has by the hundred.
var displayOrder = []spec.ItemKind{
	spec.ItemUnit, spec.ItemProcess, spec.ItemPath, spec.ItemContainer, spec.ItemVolume, spec.ItemPod, spec.ItemAddress, spec.ItemSysctl,
	spec.ItemCgroup, spec.ItemFirewall, spec.ItemLink, spec.ItemMount, spec.ItemIPSet, spec.ItemRoute, spec.ItemNamespace, spec.ItemIPVS,
}

func displayPosition(it spec.Item) int {
	order := slices.Index(displayOrder, it.Kind)
	if it.Reason == facts.OutOfScope {
		order += len(displayOrder)
	}
	return order
}

func summarise(items []item, sample int) facts.Items {
	if len(items) == 0 || sample <= 0 {
		return facts.Items{Total: len(items)}
	}
	all := lists.Map(items, func(it item) spec.Item { return it.Item })
	slices.SortFunc(all, func(a, b spec.Item) int {
		return cmp.Or(cmp.Compare(displayPosition(a), displayPosition(b)), cmp.Compare(a.Name, b.Name))
	})
	return facts.Items{}.Plus(facts.Items{Total: len(all), Sample: all}, sample)
}

// names lists the first few items for a message.
func names(items []item) string {
	return prose.Few(lists.Map(items, func(it item) string { return it.Name }), 3)
}
