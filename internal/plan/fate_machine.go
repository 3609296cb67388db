package plan

import (
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Attempts are the steps that have begun on a node, and that no skip or cancellation takes back.
type Attempts struct {
	// Delete is set once Rancher may have accepted the delete of the node or its cluster.
	Delete bool `json:"delete,omitempty"`
	// Destroy is set once Terraform has begun on a plan that removes the node's machine.
	Destroy bool `json:"destroy,omitempty"`
	// Terminate is set once Karpenter may have been asked to terminate it.
	Terminate bool `json:"terminate,omitempty"`
}

// RecordAttempt records which machines and volumes a step puts at stake, since the plan may be narrowed after it has failed half-way.
func (p *Plan) RecordAttempt(step spec.Step) {
	p.recordVolumeAttempt(step)
	if step == spec.StepKarpenter {
		claimed := memberOf(p.Outside.Claimed)
		for i, n := range p.Nodes {
			p.Nodes[i].Attempts.Terminate = claimed(n.Member.ProviderID)
		}
	}
	if step != spec.StepDestroy && step != spec.StepCreate && step != spec.StepApply {
		return
	}
	removes, replaced := p.removesMachine(), address.NewIndex(p.Terraform.NewMachines)
	resets, groups := resetsOf(p.Terraform), removedInstanceGroups(p.Terraform)
	owners := p.possibleOwners()
	for i, n := range p.Nodes {
		atStake := removes(n.Machines) || removes(resets(n)) || n.mayBeInAny(groups) || n.mayBelongToAny(owners)
		if atStake && (step != spec.StepCreate || len(replaced.Under(n.Machines...)) > 0) {
			p.Nodes[i].Attempts.Destroy = true
		}
	}
}

// machineFate says whether a node's machine outlasts the run, and why.
type machineFate struct {
	goes bool
	// unsure is set along with goes: what may be gone is not called kept.
	unsure bool
	why    string
}

func (m machineFate) surelyGoes() bool { return m.goes && !m.unsure }

// machineFates returns a function that says whether a node's machine goes. It builds its indexes once.
func (p Plan) machineFates(cancelled bool) func(Node) machineFate {
	removes := p.removesMachine()
	destroys := !cancelled && (p.takes(spec.StepDestroy, Node{}) || p.takes(spec.StepApply, Node{}))
	deletes := p.Removing || !cancelled && p.takes(spec.StepDelete, Node{}) || destroys && p.destroysCluster()
	terminates, claimed := !cancelled && p.takes(spec.StepKarpenter, Node{}), memberOf(p.Outside.Claimed)
	resets, groups := resetsOf(p.Terraform), removedInstanceGroups(p.Terraform)
	owners := p.possibleOwners()
	return func(n Node) machineFate {
		owned := n.Member.Owned && p.Goal.Runbook().DeletesCluster
		switch {
		case owned && deletes:
			return machineFate{goes: true, why: "goes with the machine, which Rancher deletes"}
		case terminates && claimed(n.Member.ProviderID):
			return machineFate{goes: true, why: "goes with the machine, which Karpenter terminates"}
		case destroys && removes(n.Machines) && !slices.Equal(n.Machines, resets(n)):
			return machineFate{goes: true, why: "goes with the machine, which Terraform destroys"}
		case destroys && removes(resets(n)):
			return machineFate{goes: true, unsure: true, why: "goes in Terraform's reset of Talos, unless it is on a partition of your own"}
		case destroys && n.mayBeInAny(groups):
			return machineFate{goes: true, unsure: true, why: "may go with the machine: Terraform destroys " + few(groups) + ", which could have it"}
		case n.Attempts.Terminate:
			return machineFate{goes: true, unsure: true, why: "may have gone with the machine: Karpenter was asked to terminate it"}
		case owned && n.Attempts.Delete:
			return machineFate{goes: true, unsure: true, why: "may have gone with the machine: Rancher was asked to delete it"}
		case n.Attempts.Destroy:
			return machineFate{goes: true, unsure: true, why: "may have gone with the machine: Terraform had begun to destroy it"}
		case cancelled:
			return machineFate{why: "the run was cancelled"}
		case owned:
			return machineFate{why: "the delete in Rancher is skipped"}
		case claimed(n.Member.ProviderID):
			return machineFate{why: "the step " + string(spec.StepKarpenter) + " is skipped"}
		case destroys && len(n.Machines) == 0 && !n.inPool() && len(p.Unmatched) > 0:
			return machineFate{goes: true, unsure: true, why: "may go with the machine: Terraform destroys one that matches no node, and could be this one's"}
		case destroys && n.mayBelongToAny(owners):
			return machineFate{goes: true, unsure: true, why: "may go with the machine: Terraform destroys " + few(owners) + ", which could have it"}
		}
		return machineFate{why: p.whyTerraformKeeps(n)}
	}
}

// possibleOwners returns what Terraform destroys that could take machines along, with nothing to show which.
func (p Plan) possibleOwners() []string {
	isGroup := memberOf(lists.Map(p.Terraform.NodeGroups, func(g facts.NodeGroup) string { return g.Address }))
	// Only Rancher can say which machines it deletes with a cluster.
	unasked := lists.Filter(p.Terraform.Clusters, func(c facts.ClusterResource) bool { return c.RancherID != "" && p.Spec.Rancher == nil })
	isUnasked := memberOf(lists.Map(unasked, func(c facts.ClusterResource) string { return c.Address }))
	return lists.Map(lists.Filter(p.Terraform.Changes, func(c facts.Change) bool {
		return p.destroys(c) && (c.MayHaveMachines && !isGroup(c.Address) || isUnasked(c.Address))
	}), facts.AddressOfChange)
}

// mayBelongToAny reports whether one of the possible owners could have the node's machine, which nothing else accounts for.
func (n Node) mayBelongToAny(owners []string) bool {
	return len(owners) > 0 && len(n.Machines) == 0 && !n.Member.Owned && !n.ofKarpenter()
}

func (p Plan) destroysCluster() bool {
	return slices.ContainsFunc(p.Terraform.Clusters, func(c facts.ClusterResource) bool {
		return c.RancherID != "" && c.RancherID == p.Cluster.ID && slices.Contains(p.Destroys(), c.Address)
	})
}

func (p Plan) whyTerraformKeeps(n Node) string {
	switch t := p.Spec.Terraform; {
	case t == nil:
		return "this run does not use Terraform"
	case p.Skips.Step(spec.StepDestroy) || p.Skips.Step(spec.StepApply):
		return "the destroy is skipped"
	case len(n.Machines) == 0:
		return "no machine in Terraform's state matches the node"
	case len(address.NewIndex(n.Machines).Under(t.Keep...)) > 0:
		return "terraform.keep covers it"
	case p.Goal.Runbook().DeletesCluster && !t.All:
		return "it is not among terraform.targets"
	}
	return "Terraform's plan does not remove it"
}

// cleanedUp reports whether Rancher runs its clean-up on the node's host by the end of the run.
func (p Plan) cleanedUp(n Node, cancelled bool) bool {
	deleted := p.takes(spec.StepDelete, n)
	if p.Goal.Runbook().DeletesCluster {
		deleted = p.takes(spec.StepDelete, Node{})
	}
	return n.Member.IsRKE1Custom() && !n.Member.NoCleanUp && !p.Skips.Dead(n) && (p.Removing || n.Attempts.Delete || deleted && !cancelled)
}
