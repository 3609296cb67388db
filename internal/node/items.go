package node

import (
	"cmp"
	"slices"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// item is one thing on a host.
type item struct {
	spec.Item
	// id is what its source removes it by. Unlike a name, it cannot pass to something else.
	id   string
	rank rank
	// removal is how root removes it. Docker's containers have none.
	removal call
}

func newItem(kind spec.ItemKind, name string, r rank, removal ...string) item {
	return item{Item: spec.Item{Kind: kind, Name: name}, id: string(kind) + " " + name, rank: r, removal: removal}
}

func keptItem(kind spec.ItemKind, name, reason string) item {
	return item{Item: spec.Item{Kind: kind, Name: name, Reason: reason}}
}

// byInterest decides what a short sample names: data first, and last what a host has by the hundred.
var byInterest = []spec.ItemKind{
	spec.ItemUnit, spec.ItemProcess, spec.ItemPath, spec.ItemContainer, spec.ItemVolume, spec.ItemFirewall,
	spec.ItemLink, spec.ItemMount, spec.ItemIPSet, spec.ItemRoute, spec.ItemNamespace, spec.ItemIPVS,
}

func interest(it spec.Item) int {
	order := slices.Index(byInterest, it.Kind)
	if it.Reason == outOfScope {
		order += len(byInterest)
	}
	return order
}

func summarise(items []item, sample int) plan.Items {
	if len(items) == 0 || sample <= 0 {
		return plan.Items{Total: len(items)}
	}
	all := make([]spec.Item, len(items))
	for i, it := range items {
		all[i] = it.Item
	}
	slices.SortFunc(all, func(a, b spec.Item) int {
		return cmp.Or(cmp.Compare(interest(a), interest(b)), cmp.Compare(a.Name, b.Name))
	})
	return plan.Items{Total: len(all), Sample: all[:min(sample, len(all))]}
}

// names lists the first few items for a message.
func names(items []item) string {
	all := make([]string, len(items))
	for i, it := range items {
		all[i] = it.Name
	}
	return prose.Few(all, 3)
}
