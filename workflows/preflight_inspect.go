package workflows

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// readSource goes before every other check: the hosts need its answer, and a
// trial plan would wait for the same Terraform folder.
func readSource(ctx workflow.Context, f *plan.Findings) {
	if f.Spec.NodesFrom == "" {
		return
	}
	origin := facts.OriginOf(f.Spec, f.Spec.NodesFrom)
	origin.Planned = f.BeforeApply
	f.Source = inspect[facts.Source](ctx, "Read the nodes", act.ReadSource, origin)
	f.Source.Facts.From = f.Spec.NodesFrom
}

// inspectCluster asks for the rights of a whole teardown only. Those for single nodes are inspectLeaving's.
func inspectCluster(ctx workflow.Context, f *plan.Findings) {
	takes := func(step spec.Step) bool { return f.Goal.Runbook().DeletesCluster && !f.Skips.Step(step) }
	if f.Spec.Rancher != nil {
		f.Rancher = inspect[facts.Rancher](ctx, "Check Rancher", act.InspectRancher,
			activities.InspectRancherInput{Rancher: *f.Spec.Rancher, ToDelete: takes(spec.StepDelete)})
	}
	if f.AsksKubernetes() {
		f.Kubernetes = inspect[facts.Kubernetes](ctx, "Check Kubernetes", act.InspectKubernetes,
			activities.InspectKubernetesInput{Route: route(f.Spec, f.Rancher.Facts.Cluster), ToDrain: takes(spec.StepDrain)})
		inspectOutside(ctx, f)
	}
}

// inspectOutside adds, to what is known of a cluster that is to go, what it made outside itself.
func inspectOutside(ctx workflow.Context, f *plan.Findings) {
	if !f.Goal.Runbook().DeletesCluster || f.Kubernetes.Facts.UID == "" {
		return
	}
	found := inspect[facts.Outside](ctx, "List load balancers and volumes", act.InspectOutside, activities.InspectOutsideInput{
		Route:            route(f.Spec, f.Rancher.Facts.Cluster),
		ReleaseBalancers: !f.Skips.Step(spec.StepBalancers),
		DeleteVolumes:    !f.Skips.Step(spec.StepReclaim) && f.Spec.Drain.DeleteVolumes,
		RemoveMachines:   !f.Skips.Step(spec.StepKarpenter),
		Controllers:      f.Kubernetes.Facts.Controllers,
	})
	if !f.Spec.Drain.DeleteVolumes {
		found.Facts.Volumes = found.Facts.Volumes.AllKept("drain.deleteVolumes is not set")
	}
	f.Kubernetes.Facts.Outside = found.Facts
	f.Kubernetes.Problems = append(f.Kubernetes.Problems, found.Problems...)
}

// inspectLeaving checks the hosts that leave, and then that the cluster will let them go.
func inspectLeaving(ctx workflow.Context, f *plan.Findings) {
	inParallel(ctx,
		func(ctx workflow.Context) { inspectNodes(ctx, f) },
		func(ctx workflow.Context) { inspectStaying(ctx, f, f.Peers) },
	)
	if !f.Format1 {
		others := f.HostsThatMayHaveRoles()
		inspectStaying(ctx, f, others)
		f.AssignRoles(others)
	}
	draft := f.Draft()
	in := activities.InspectLeavingInput{ToDrain: !f.Skips.Step(spec.StepDrain), ToDelete: !f.Skips.Step(spec.StepDelete)}
	for _, n := range inLeavingOrder(f.Nodes) {
		if n.Member.Name != "" {
			// Skipping a step drops the checks that only it needs.
			n.Member.Etcd = n.Member.Etcd && !f.Skips.On(spec.StepEtcd, n)
			node := leaveInput(draft, n)
			node.Presumed = f.IsPresumed(n)
			in.Nodes = append(in.Nodes, node)
		}
	}
	// Local volumes go with their node whatever is skipped.
	forVolumes := f.Kubernetes.Facts.UID != "" && !f.Format1
	if len(in.Nodes) > 0 && !f.TooManyNodes() && (in.ToDrain || in.ToDelete || forVolumes) {
		f.Leaving = inspect[facts.Leaving](ctx, "Check that the nodes can leave", act.InspectLeaving, in)
		f.DropPresumptions()
	}
	if forVolumes && !f.TooManyNodes() {
		inspectFormerNodes(ctx, f, draft)
	}
}

// inspectFormerNodes finds the volumes that are still bound on hosts whose Nodes were deleted earlier.
func inspectFormerNodes(ctx workflow.Context, f *plan.Findings, draft plan.Plan) {
	var in activities.InspectLeavingInput
	for _, n := range f.Nodes {
		name := n.KubernetesName()
		if name != "" && n.Member.Name == "" && !slices.ContainsFunc(f.Kubernetes.Facts.Members, func(m facts.Member) bool { return m.Name == name }) {
			in.Nodes = append(in.Nodes, leaveInput(draft, plan.Node{Member: facts.Member{Name: name}}))
		}
	}
	if len(in.Nodes) > 0 {
		found := inspect[facts.Leaving](ctx, "Look for local volumes", act.InspectLeaving, in)
		f.Leaving.Facts.Volumes = append(f.Leaving.Facts.Volumes, found.Facts.Volumes...)
		f.Leaving.Problems = append(f.Leaving.Problems, found.Problems...)
	}
}

// inspectNodes scans the hosts that are to be purged.
func inspectNodes(ctx workflow.Context, f *plan.Findings) {
	draft := f.Draft()
	forEach(ctx, len(f.Nodes), func(ctx workflow.Context, i int) {
		if n := &f.Nodes[i]; !f.TooManyNodes() && draft.SkipReason(spec.StepPurge, *n) == "" {
			in := purgeInput(draft, *n)
			in.Rescue = f.Rescues()
			n.Scan = inspect[facts.Host](ctx, "Check "+n.Name, act.InspectHost, in)
		}
	})
}

// inspectStaying scans hosts that are only looked at.
func inspectStaying(ctx workflow.Context, f *plan.Findings, nodes []plan.Node) {
	forEach(ctx, len(nodes), func(ctx workflow.Context, i int) {
		if n := &nodes[i]; !f.TooManyNodes() {
			n.Scan = inspect[facts.Host](ctx, "Check "+n.Name, act.InspectHost, hostInput(*n))
		}
	})
}

// inspect runs a check. One that could not be made has found a problem too.
func inspect[T any](ctx workflow.Context, summary string, activity, input any) facts.Finding[T] {
	finding, err := call[facts.Finding[T]](ctx, summary, activity, input)
	finding.Problems = append(finding.Problems, activities.Problems(err)...)
	return finding
}
