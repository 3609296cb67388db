package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

func volumeItem(v facts.LocalVolume, why string) spec.Item {
	if v.Claim != "" {
		why = fmt.Sprintf("of the claim %s: %s", v.Claim, why)
	}
	return spec.Item{Kind: spec.ItemPersistentVolume, Name: prose.FewOf([]string{v.Name}, 1+v.More, 1), Bytes: v.Bytes, Reason: why}
}

// KubernetesName is the name by which a volume would know the node, even if its Node has been deleted.
func (n Node) KubernetesName() string {
	return cmp.Or(n.Member.Name, n.Listed.Name, strings.ToLower(n.Scan.Facts.Hostname))
}

// Losing records losses, of which preflight may not have known.
func (p *Plan) Losing(found facts.Losses) {
	for _, v := range found.Volumes {
		if !slices.ContainsFunc(p.Outside.Local, func(known facts.LocalVolume) bool { return known.Name == v.Name }) {
			p.Outside.Local = append(p.Outside.Local, v)
		}
	}
	for i := range p.Nodes {
		n := &p.Nodes[i]
		if pruned := found.Pruned[n.Name]; len(pruned) > 0 {
			data := n.Scan.Facts.SortedData()
			late := lists.Filter(pruned, func(it spec.Item) bool { return !data.Pruned.Has(it) && !data.Bystanders.Has(it) })
			data.Pruned.Items = facts.Items{Total: data.Pruned.Total + len(late), Sample: slices.Concat(late, data.Pruned.Sample)}
			data.Unpruned = data.Unpruned.Without(facts.Items{Sample: pruned})
			n.Scan.Facts.Data, n.Member.NoCleanUp = &data, false
		}
	}
}
