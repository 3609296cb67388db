package plan

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Holder is a resource that an apply takes away, and that could be a machine of a type that Sundown does not know.
type Holder struct {
	Address string `json:"address"`
	// IDs are digests of its own id and UUID, and Holds of every address, name and id in it.
	IDs   []string `json:"ids,omitempty"`
	Holds []string `json:"holds,omitempty"`
}

// DigestOf stands for an address, a name or an id in the facts, which must hold no attribute's value.
func DigestOf(text string) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(canonical(text))))
}

// machineID is the end of the node's provider id, unless that is only its name, as K3s has it.
func (n Node) machineID() []string {
	if id := path.Base(n.Member.ProviderID); n.Member.ProviderID != "" && !n.Called(id) {
		return []string{id}
	}
	return nil
}

func (n Node) addresses() []string {
	return lists.Distinct(append([]string{n.Access.Address}, n.Member.Addresses...)...)
}

// holding returns a function that finds the holders with any of some texts among the digests.
func (t Terraform) holding(digests func(Holder) []string) func(texts []string) []string {
	x := newIndex(t.Holders, digests)
	return func(texts []string) []string {
		return lists.Map(pick(t.Holders, x.find(lists.Map(texts, DigestOf))), func(h Holder) string { return h.Address })
	}
}

func (h Holder) ids() []string   { return h.IDs }
func (h Holder) holds() []string { return h.Holds }

// matchHolders gives a node with no machine the one resource that has both its provider id, as its
// own id, and its address. Either alone could be that of something which only refers to the node.
func (t Terraform) matchHolders(nodes []Node) {
	is, has := t.holding(Holder.ids), t.holding(Holder.holds)
	for i, n := range nodes {
		if found := lists.Filter(is(n.machineID()), among(has(n.addresses()))); len(n.Machines) == 0 && len(found) == 1 {
			nodes[i].Machines = found
		}
	}
}

// checkHolders refuses to take away what could be the machine of a node that stays.
// Where the node's machine is known, whatever else holds its address only refers to it.
func (f Facts) checkHolders() []spec.Problem {
	is, has := f.Terraform.Facts.holding(Holder.ids), f.Terraform.Facts.holding(Holder.holds)
	var problems []spec.Problem
	for _, n := range f.staying {
		if n.Member.Name == "" && f.AsksKubernetes() || f.Skips.On(spec.StepDrain, n) || f.Skips.Dead(n) {
			continue
		}
		suspects := has(slices.Concat(n.addresses(), n.machineID()))
		if len(n.Machines) > 0 {
			suspects = lists.Filter(is(n.machineID()), among(has(n.addresses())))
		}
		if len(suspects) > 0 {
			problems = append(problems, spec.Problem{Node: n.Name, Code: spec.CodeAmbiguous,
				Message: "the plan takes away what holds this node's address or provider id, and could be its machine: " + few(suspects),
				Fix:     "name its machine in the spec, under the node's resources; if it has none in this state, use --skip drain:" + n.Name})
		}
	}
	return problems
}
