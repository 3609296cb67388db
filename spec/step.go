package spec

import "slices"

// Step is a step of a run: one of those below, or the name of a hook.
type Step string

// The steps.
const (
	// StepPreflight checks every node and system, and changes nothing.
	StepPreflight Step = "preflight"
	// StepRescue copies the snapshots and tokens that would be lost off a host.
	StepRescue Step = "sundown.rescue"
	// StepServices destroys the Terraform resources that live in the cluster's services, where the release has to wait for a controller.
	StepServices Step = "sundown.services"
	// StepRelease destroys the Terraform resources that live inside the cluster.
	StepRelease Step = "release"
	// StepBalancers releases the load balancers of a cluster that goes.
	StepBalancers Step = "balancers"
	// StepKarpenter has Karpenter terminate its machines, in a cluster that goes.
	StepKarpenter Step = "sundown.karpenter"
	// StepCordon closes the nodes to new pods.
	StepCordon Step = "cordon"
	// StepDrain evicts a node's pods.
	StepDrain Step = "drain"
	// StepReclaim deletes the volumes of a cluster that goes, if the spec asks for that.
	StepReclaim Step = "reclaim"
	// StepStorage destroys the Terraform resources that a storage driver needed until then.
	StepStorage Step = "sundown.storage"
	// StepNewNodes looks for nodes that an autoscaler has added to a cluster that goes.
	StepNewNodes Step = "sundown.new-nodes"
	// StepAttachments waits until a leaving node holds no volume.
	StepAttachments Step = "attachments"
	// StepEtcd takes a leaving node out of etcd.
	StepEtcd Step = "etcd"
	// StepDelete deletes the cluster in Rancher, or a leaving node in Rancher and Kubernetes.
	StepDelete Step = "delete"
	// StepPurge removes what the cluster left on a host.
	StepPurge Step = "purge"
	// StepVerify looks at a purged host again.
	StepVerify Step = "verify"
	// StepForget checks that the cluster keeps nothing of a node that has left.
	StepForget Step = "forget"
	// StepDestroy destroys the approved Terraform resources.
	StepDestroy Step = "destroy"
	// StepCreate creates an apply's new machines, ahead of the rest.
	StepCreate Step = "create"
	// StepCheck checks Docker on the planned nodes, once their machines exist.
	StepCheck Step = "check"
	// StepApply applies the rest of an approved Terraform plan.
	StepApply Step = "apply"
	// StepUncordon undoes the cordon of a run that is cancelled before it deletes anything.
	StepUncordon Step = "uncordon"
)

// IsHook reports whether a hook can have this name. The list is closed, so that no valid spec ever
// becomes invalid: a later step of Sundown's gets a name that no hook can have, such as sundown.rescue.
func (s Step) IsHook() bool {
	return hookName.MatchString(string(s)) && !slices.Contains([]Step{
		StepPreflight, StepRelease, StepBalancers, StepCordon, StepDrain, StepReclaim, StepAttachments, StepEtcd, StepDelete,
		StepPurge, StepVerify, StepForget, StepDestroy, StepCreate, StepCheck, StepApply, StepUncordon,
	}, s)
}
