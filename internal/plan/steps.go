package plan

import (
	"cmp"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Step is one row of the table of steps.
type Step struct {
	// Name shows in the report. That of a new step must be one that no hook can have, such as sundown.rescue.
	Name  spec.Step
	Title string
	Runs  []Goal
	Scope Scope
	// Activity names the activity that does the work. A workflows/step_*.go file calls it, and is in tasks under Name.
	Activity string
	// ReadOnly is set for a step that changes nothing, and so needs no check of protect.
	ReadOnly bool
	// OverSSH is set for a step that does nothing but log in to hosts.
	OverSSH bool
	// Releases is set for a step in which Terraform destroys only a part, while the cluster answers. Due says which.
	Releases bool
	Due      facts.Order
	// Skippable says whether --skip takes its name. PartOf is the step whose skip rules hold for this one too.
	Skippable bool
	PartOf    spec.Step

	// needed reports whether the step has anything to work on. The rescue has none, since that follows from the other steps.
	needed func(Findings, Plan) bool
	// inSpec, if set, reports whether a spec that was read again still asks for the step.
	inSpec func(spec.Spec) bool
	// skipsNode, if set, says why the step is not taken on a node, or returns "".
	skipsNode func(Plan, Node) string
}

// RunsTerraform reports whether the step changes anything with Terraform.
func (s Step) RunsTerraform() bool {
	return s.Activity == "DestroyResources" || s.Activity == "ApplyChanges"
}

// Scope says what a step is taken on.
type Scope int

// The scopes.
const (
	Once Scope = iota
	// EachNode is all nodes at once.
	EachNode
	// EachEtcdNode is one etcd node at a time, so that the quorum is checked after each.
	EachEtcdNode
)

var (
	everyRun     = []Goal{Teardown, RemoveNode, Apply}
	wholeCluster = []Goal{Teardown}
	singleNodes  = []Goal{RemoveNode, Apply}
)

// Steps are in the order in which they are taken. The drain comes before the delete, since Rancher's proxy
// goes with the cluster. Karpenter's machines go before the cordon, so that the controllers on them can move to other nodes.
// A node leaves etcd before its purge, while it still counts towards the quorum.
var Steps = []Step{
	{Name: spec.StepRescue, Title: "Copy the snapshots and tokens from", Runs: everyRun, Scope: EachNode, Activity: "RescueHost",
		ReadOnly: true, OverSSH: true, Skippable: true, skipsNode: declaredDead},
	{Name: spec.StepServices, Title: "Destroy what Terraform put into the cluster's services", Runs: wholeCluster, Activity: "DestroyResources",
		Releases: true, Due: facts.OrderFirst, PartOf: spec.StepDestroy, needed: hasResourcesInServices},
	{Name: spec.StepRelease, Title: "Destroy what Terraform put into the cluster", Runs: wholeCluster, Activity: "DestroyResources",
		Releases: true, Due: facts.OrderUsual, PartOf: spec.StepDestroy, needed: hasResourcesInCluster},
	{Name: spec.StepBalancers, Title: "Release the load balancers", Runs: wholeCluster, Activity: "ReleaseBalancers",
		Skippable: true, PartOf: spec.StepDrain, needed: hasBalancers},
	{Name: spec.StepKarpenter, Title: "Remove Karpenter's machines", Runs: wholeCluster, Activity: "RemoveKarpenterMachines",
		Skippable: true, PartOf: spec.StepDrain, needed: hasNodePools},
	{Name: spec.StepCordon, Title: "Cordon the nodes", Runs: everyRun, Activity: "CordonNodes",
		PartOf: spec.StepDrain, needed: canDrain},
	{Name: spec.StepDrain, Title: "Drain", Runs: everyRun, Scope: EachNode, Activity: "DrainNode",
		Skippable: true, needed: canDrain, inSpec: namesCluster, skipsNode: withoutNodeObject},
	{Name: spec.StepReclaim, Title: "Delete the volumes", Runs: wholeCluster, Activity: "DeleteVolumes",
		Skippable: true, PartOf: spec.StepDrain, needed: hasVolumes, inSpec: deletesVolumes},
	{Name: spec.StepStorage, Title: "Destroy what Terraform installed for the storage drivers", Runs: wholeCluster, Activity: "DestroyResources",
		Releases: true, Due: facts.OrderStorage, PartOf: spec.StepDestroy, needed: hasStorageDrivers},
	{Name: spec.StepNewNodes, Title: "Look for nodes that joined after the plan", Runs: wholeCluster, Activity: "FindNewNodes",
		ReadOnly: true, Skippable: true, PartOf: spec.StepDrain, needed: mayGainNodes},
	{Name: spec.StepAttachments, Title: "Wait for volumes to detach from", Runs: singleNodes, Scope: EachNode, Activity: "AwaitVolumesDetached",
		ReadOnly: true, Skippable: true, PartOf: spec.StepDrain, needed: canDrain},
	{Name: spec.StepEtcd, Title: "Take the nodes out of etcd", Runs: singleNodes, Scope: EachEtcdNode, Activity: "LeaveEtcd",
		Skippable: true, PartOf: spec.StepDelete, needed: hasEtcdNodes},
	{Name: spec.StepDelete, Title: "Delete the cluster in Rancher", Runs: wholeCluster, Activity: "DeleteCluster",
		Skippable: true, needed: isInRancher, inSpec: namesRancher},
	{Name: spec.StepDelete, Title: "Delete from the cluster", Runs: singleNodes, Scope: EachNode, Activity: "DeleteNode",
		Skippable: true, needed: hasMembers, inSpec: namesCluster, skipsNode: notAMember},
	{Name: spec.StepPurge, Title: "Purge", Runs: everyRun, Scope: EachNode, Activity: "PurgeHost",
		OverSSH: true, Skippable: true, needed: hasNodes, skipsNode: deadOrOwned},
	{Name: spec.StepVerify, Title: "Verify that nothing is left on", Runs: everyRun, Scope: EachNode, Activity: "VerifyHost",
		ReadOnly: true, OverSSH: true, PartOf: spec.StepPurge, needed: hasNodes},
	{Name: spec.StepForget, Title: "Verify that the cluster keeps nothing of", Runs: singleNodes, Scope: EachNode, Activity: "ForgetNode",
		PartOf: spec.StepDelete, needed: hasMembers},
	{Name: spec.StepDestroy, Title: "Destroy with Terraform", Runs: []Goal{Teardown, RemoveNode}, Activity: "DestroyResources",
		Skippable: true, needed: hasDestroy, inSpec: namesTerraform},
	{Name: spec.StepCreate, Title: "Create the new machines with Terraform", Runs: []Goal{Apply}, Activity: "ApplyChanges",
		needed: createsNodes},
	{Name: spec.StepCheck, Title: "Check Docker on the planned nodes", Runs: []Goal{Apply}, Activity: "AwaitHostReady",
		ReadOnly: true, OverSSH: true, needed: createsNodes, skipsNode: declaredDead},
	{Name: spec.StepApply, Title: "Apply the plan with Terraform", Runs: []Goal{Apply}, Activity: "ApplyChanges",
		needed: hasChanges},
}

// Step returns the row of one of this run's built-in steps.
func (g Goal) Step(name spec.Step) (Step, bool) {
	for i := range Steps {
		if Steps[i].Name == name && slices.Contains(Steps[i].Runs, g) {
			return Steps[i], true
		}
	}
	return Step{}, false
}

// StepNamed returns the first row of this name, whatever run it is for, or else the zero Step.
func StepNamed(name spec.Step) Step {
	return lists.Find(Steps, func(s Step) bool { return s.Name == name })
}

// parentOf returns the step that this one is part of, or else the step itself.
func parentOf(name spec.Step) spec.Step { return cmp.Or(StepNamed(name).PartOf, name) }

// steps returns the steps that have something to work on, with the hooks around
// them. A skipped step is among them, so that the report records the skip.
func (f Findings) steps(p Plan) []spec.Step {
	needed := lists.Filter(f.Goal.Runbook().order(p), func(step Step) bool {
		return slices.Contains(step.Runs, f.Goal) && step.needed != nil && step.needed(f, p)
	})
	p.Steps = lists.Map(needed, func(step Step) spec.Step { return step.Name })
	// The rescue and some hooks depend on which machines go, and that follows from the other steps.
	if len(p.nodesToRescue()) > 0 {
		p.Steps = slices.Insert(p.Steps, 0, spec.StepRescue)
	}
	return f.withHooks(p)
}

func hasNodes(_ Findings, p Plan) bool     { return len(p.Nodes) > 0 }
func hasChanges(_ Findings, p Plan) bool   { return len(p.Terraform.Changes) > 0 }
func hasBalancers(_ Findings, p Plan) bool { return p.Outside.Balancers.RemovedTotal > 0 }
func hasVolumes(_ Findings, p Plan) bool   { return p.Outside.Volumes.RemovedTotal > 0 }
func isInRancher(f Findings, p Plan) bool  { return p.Cluster.ID != "" || len(f.Rancher.Problems) > 0 }

func hasMembers(_ Findings, p Plan) bool { return slices.ContainsFunc(p.Nodes, Node.isMember) }

func hasEtcdNodes(_ Findings, p Plan) bool {
	return slices.ContainsFunc(p.Nodes, func(n Node) bool { return n.Member.Etcd })
}

func hasResourcesInCluster(_ Findings, p Plan) bool {
	return slices.ContainsFunc(p.Terraform.Changes, facts.Change.BeforeDrain)
}

// canDrain cannot ask the runbook, which refers to the table that refers to this.
func canDrain(f Findings, p Plan) bool {
	return f.AsksKubernetes() && (slices.Contains(wholeCluster, f.Goal) || hasMembers(f, p))
}

// A skipped destroy has made no plan, and is listed all the same.
func hasDestroy(f Findings, p Plan) bool {
	return f.Spec.Terraform != nil && (hasChanges(f, p) || slices.Contains(f.Skips.Steps, Skip{Step: spec.StepDestroy}))
}

func createsNodes(f Findings, p Plan) bool {
	return len(p.Terraform.NewMachines) > 0 && len(plannedNodes(f.Spec, p.Terraform))+len(p.Terraform.Unknown) > 0
}

func namesRancher(s spec.Spec) bool   { return s.Rancher != nil }
func namesCluster(s spec.Spec) bool   { return s.Rancher != nil || s.Kubernetes != nil }
func namesTerraform(s spec.Spec) bool { return s.Terraform != nil }
func deletesVolumes(s spec.Spec) bool { return s.Drain.DeleteVolumes }

func withoutNodeObject(_ Plan, n Node) string { return when(n.Member.UID == "", notInCluster) }
func notAMember(_ Plan, n Node) string        { return when(!n.isMember(), notInCluster) }
func declaredDead(p Plan, n Node) string      { return when(p.Skips.Dead(n), "declared dead") }

func deadOrOwned(p Plan, n Node) string {
	return cmp.Or(when(p.Skips.Dead(n), "declared dead: not purged"), when(n.Member.Owned, "Rancher owns its machine, and deletes it with the cluster"),
		when(n.ofKarpenter(), "Karpenter owns its machine"))
}

const notInCluster = "not a node of the cluster"

func when(condition bool, reason string) string {
	if condition {
		return reason
	}
	return ""
}
