package plan

import (
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
)

// resetsOf returns a function that finds the resources which reset a node when they are destroyed.
func resetsOf(t facts.Terraform) func(Node) []string {
	x := newIndex(t.TalosResets, func(r facts.TalosReset) []string { return []string{r.Node} })
	return func(n Node) []string {
		return lists.Map(pick(t.TalosResets, x.find(n.addresses())), func(r facts.TalosReset) string { return r.Address })
	}
}

// machinesAndResets returns the addresses of all that takes a host's data with it when it is destroyed.
func machinesAndResets(t facts.Terraform) []string {
	return slices.Concat(t.MachineAddresses(), lists.Map(t.TalosResets, func(r facts.TalosReset) string { return r.Address }))
}

// matchResets has the reset stand for the machine of a Talos node on bare metal.
func matchResets(t facts.Terraform, nodes []Node) {
	resets := resetsOf(t)
	for i, n := range nodes {
		if len(n.Machines) == 0 {
			nodes[i].Machines = resets(n)
		}
	}
}
