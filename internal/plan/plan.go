package plan

import (
	"cmp"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// Plan is what a run will remove, pinned by identity. Once it is approved, Amend can narrow
// it or replace the means of access, and only WithChanges widens it, for another approval.
type Plan struct {
	Goal  Goal      `json:"goal,omitzero"`
	Spec  spec.Spec `json:"spec,omitzero"`
	Skips Skips     `json:"skips,omitzero"`
	// Format is zero for a plan that v0.1.0 made.
	Format int `json:"format,omitzero"`
	// Source is frozen: a retry does not read nodesFrom again.
	Source facts.Source `json:"source,omitzero"`

	Cluster facts.ClusterID `json:"cluster,omitzero"`
	// Removing is set once Rancher has accepted the cluster's deletion, from anyone.
	Removing      bool           `json:"removing,omitzero"`
	KubernetesUID string         `json:"kubernetesUID,omitzero"`
	Endpoint      facts.Endpoint `json:"endpoint,omitzero"`
	// CAs are the cluster's, as Rancher and Kubernetes gave them.
	CAs facts.CAs `json:"cas,omitzero"`
	// Nodes are those that go.
	Nodes []Node `json:"nodes,omitzero"`
	// Peers are etcd nodes that stay, through which another can be taken out.
	Peers []Node `json:"peers,omitzero"`
	// Planned are the nodes that an apply checks, and otherwise leaves alone.
	Planned   []Node          `json:"planned,omitzero"`
	Pods      []spec.PodRule  `json:"pods,omitzero"`
	Outside   facts.Outside   `json:"outside,omitzero"`
	Terraform facts.Terraform `json:"terraform,omitzero"`
	// JoinsRKE is set when the planned nodes are those of an RKE1 cluster that exists.
	JoinsRKE bool `json:"joinsRKE,omitzero"`
	// Grown is set once Terraform's changes are no longer those that preflight checked.
	Grown bool `json:"grown,omitzero"`
	// Unmatched are the machines to be destroyed that belong to no node.
	Unmatched []string `json:"unmatched,omitzero"`

	// Steps is empty when nothing is left to do.
	Steps []spec.Step `json:"phases,omitzero"`
	Notes []string    `json:"notes,omitzero"`
	// ApprovedHooks is set while an edited hook awaits approval, and holds the hooks as they were.
	ApprovedHooks []spec.Hook `json:"approvedHooks,omitzero"`
	// Unproven is set when something that is missing could be explained by an earlier run.
	Unproven bool `json:"unproven,omitzero"`
	// NotChecked says what missingOk took to be gone.
	NotChecked []string `json:"notChecked,omitzero"`

	cache *machineCache
}

// UID tells the cluster from any other of its name.
func (p Plan) UID() string { return cmp.Or(p.Cluster.UID, p.KubernetesUID) }

// Includes reports whether the step has anything to work on.
func (p Plan) Includes(step spec.Step) bool { return slices.Contains(p.Steps, step) }

// takes reports whether the plan includes the step, and does not skip it on the node.
func (p Plan) takes(step spec.Step, n Node) bool {
	return p.Includes(step) && p.SkipReason(step, n) == ""
}

// NodesOf returns the nodes that a step is for, with those on which it is skipped.
func (p Plan) NodesOf(step spec.Step) []Node {
	if step == spec.StepRescue {
		return p.nodesToRescue()
	}
	if h, isHook := p.Hook(step); isHook {
		return p.hookNodes(h)
	}
	return p.Nodes
}

// NodesFor returns the nodes on which a step is taken.
func (p Plan) NodesFor(step spec.Step) []Node {
	// A Node is large, and each report asks: a list that grew node by node would be a seventh of a large run's garbage.
	return slices.DeleteFunc(slices.Clone(p.NodesOf(step)), func(n Node) bool { return p.SkipReason(step, n) != "" })
}

// SkipReason says why the step is not taken on the node, or returns "" if it is.
// The zero Node means the cluster as a whole.
func (p Plan) SkipReason(name spec.Step, n Node) string {
	step, _ := p.Goal.Step(name)
	parent, _ := p.Goal.Step(parentOf(name))
	switch {
	case p.Skips.On(name, n):
		return "skipped on request"
	case step.OverSSH && !contactsHosts(p.Spec):
		return noHostContacted
	case n.Dropped, step.inSpec != nil && !step.inSpec(p.Spec), parent.inSpec != nil && !parent.inSpec(p.Spec):
		return noLongerInSpec
	case step.Name == "" && name.IsHook():
		return p.hookSkipReason(name, n)
	case n.Name == "" || parent.skipsNode == nil:
		return ""
	}
	return parent.skipsNode(p, n)
}

const noLongerInSpec = "no longer in the spec"

// Skipped lists where a step will not be taken, and why.
func (p Plan) Skipped() []spec.Skip {
	var skips []spec.Skip
	for _, step := range p.Steps {
		// A step that goes along with another is not listed again.
		reasonFor := func(n Node) string {
			if parentOf(step) != step && p.SkipReason(parentOf(step), n) != "" {
				return ""
			}
			return p.SkipReason(step, n)
		}
		if reason := reasonFor(Node{}); reason != "" {
			skips = append(skips, spec.Skip{Step: step, Reason: reason})
			continue
		}
		if h, _ := p.Hook(step); !isNodeByNode(h) {
			continue
		}
		for _, n := range p.NodesOf(step) {
			if reason := reasonFor(n); reason != "" {
				skips = append(skips, spec.Skip{Step: step, Node: n.Name, Reason: reason})
			}
		}
	}
	return skips
}
