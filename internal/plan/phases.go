package plan

import (
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// phases returns the steps that have something to work on, with the hooks before
// them. A skipped step is among them, so that the report records the skip.
func (f Findings) phases(p Plan) []spec.Step {
	var phases []spec.Step
	hooks := p.hooksByMoment()
	for _, step := range f.Order {
		phases = append(phases, hooks[step]...)
		if f.needs(p, step) {
			phases = append(phases, step)
		}
	}
	return phases
}

func (f Findings) needs(p Plan, step spec.Step) bool {
	whole := f.Goal == Teardown
	members := slices.ContainsFunc(p.Nodes, func(n Node) bool { return n.Member.Name != "" })
	switch step {
	case spec.StepRelease:
		return slices.ContainsFunc(p.Terraform.Changes, func(c facts.Change) bool { return c.InCluster })
	case spec.StepCordon, spec.StepDrain, spec.StepAttachments:
		return f.AsksKubernetes() && (whole || members)
	case spec.StepBalancers:
		return p.Outside.Balancers.RemovedTotal > 0
	case spec.StepReclaim:
		return p.Outside.Volumes.RemovedTotal > 0
	case spec.StepEtcd:
		return slices.ContainsFunc(p.Nodes, func(n Node) bool { return n.Member.Etcd })
	case spec.StepDelete, spec.StepForget:
		return whole && (p.Cluster.ID != "" || len(f.Rancher.Problems) > 0) || !whole && members
	case spec.StepPurge, spec.StepVerify:
		return len(p.Nodes) > 0
	case spec.StepDestroy:
		return f.Goal != Apply && f.Spec.Terraform != nil && (len(p.Terraform.Changes) > 0 || f.Skips.Step(step))
	case spec.StepCreate, spec.StepCheck:
		return len(p.Terraform.NewMachines) > 0 && len(plannedNodes(f.Spec, p.Terraform))+len(p.Terraform.Unknown) > 0
	}
	return len(p.Terraform.Changes) > 0
}
