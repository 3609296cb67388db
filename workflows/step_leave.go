package workflows

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

func init() {
	tasks[spec.StepAttachments] = (*run).detach
	tasks[spec.StepEtcd] = (*run).leaveEtcd
	tasks[spec.StepForget] = (*run).forget
}

// detach waits for the node's volumes, which a cloud may delete along with a machine that still holds them.
func (r *run) detach(ctx workflow.Context, n plan.Node) (string, error) {
	return callWithLossCheck(ctx, r, "Wait for the volumes of "+n.Name, act.AwaitVolumesDetached, r.leaveInputFor(n))
}

// inLeavingOrder puts first the nodes that are down: each of them raises etcd's quorum and gives it no vote.
func inLeavingOrder(nodes []plan.Node) []plan.Node {
	var down, up []plan.Node
	for _, n := range nodes {
		if n.Member.Ready {
			up = append(up, n)
		} else {
			down = append(down, n)
		}
	}
	return append(down, up...)
}

// leaveEtcd takes the node's member out. Where Rancher manages the node, that is done by deleting it there.
func (r *run) leaveEtcd(ctx workflow.Context, n plan.Node) (string, error) {
	detail, err := callWithLossCheck(ctx, r, "Take "+n.Name+" out of etcd", act.LeaveEtcd, r.leaveInputFor(n, n))
	if n.Member.RancherID != "" {
		r.recordDelete(ctx, n, err)
	}
	return detail, err
}

// mayHaveLeftEtcd is false for a run that is blocked because removing its first member would lose the quorum.
func (r *run) mayHaveLeftEtcd() bool {
	refused := len(r.problems) > 0 && r.problems[0].Code == spec.CodeQuorum
	done := slices.ContainsFunc(r.plan.Nodes, func(n plan.Node) bool { return r.journal.done(spec.StepEtcd, n.Name) })
	return done || r.journal.begun[spec.StepEtcd] && !refused
}

// forget comes after the purge, since a kubelet that still ran could register its Node again.
func (r *run) forget(ctx workflow.Context, n plan.Node) (string, error) {
	n.Member.Etcd = n.Member.Etcd && !r.plan.Skips.On(spec.StepEtcd, n)
	return callWithLossCheck(ctx, r, "Check that "+n.Name+" stays gone", act.ForgetNode, r.leaveInputFor(n))
}

// leaveInputFor makes the input of a step that n takes, and that may delete those nodes in Rancher.
func (r *run) leaveInputFor(n plan.Node, deleted ...plan.Node) func() activities.LeaveInput {
	return func() activities.LeaveInput {
		in := leaveInput(r.plan, n)
		in.Volumes, in.CleanUp = r.plan.VolumeGuard(n, r.request.Lose), r.cleanUpGuard(deleted...)
		return in
	}
}

func leaveInput(p plan.Plan, n plan.Node) activities.LeaveInput {
	in := activities.LeaveInput{
		Route: route(p.Spec, p.Cluster), UID: p.KubernetesUID,
		Rancher: p.Spec.Rancher, Cluster: p.Cluster,
		Node: n.Member, Dead: p.Skips.Dead(n), Timeout: p.Spec.Drain.Timeout,
	}
	if n.Member.Etcd && n.Scanned() && p.SkipReason(spec.StepPurge, n) == "" {
		in.Host = new(hostInput(n))
	}
	for _, peer := range p.Peers {
		if n.Member.Etcd || n.Member.ControlPlane {
			in.Peers, in.Events = append(in.Peers, hostInput(peer)), in.Events || peer.Scan.Facts.Role.Events
		}
	}
	return in
}
