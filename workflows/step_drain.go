package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

func init() {
	tasks[spec.StepCordon] = (*run).cordon
	tasks[spec.StepDrain] = (*run).drain
}

// cordon closes every node before any is drained, or pods would hop from one to the next.
func (r *run) cordon(ctx workflow.Context, _ plan.Node) (string, error) {
	return "", do(ctx, r.currentRow().Title, act.CordonNodes, r.cordonInput(r.plan.NodesFor(spec.StepDrain)))
}

func (r *run) drain(ctx workflow.Context, n plan.Node) (string, error) {
	in := activities.DrainInput{
		Route:   route(r.plan.Spec, r.plan.Cluster),
		UID:     r.plan.KubernetesUID,
		Node:    facts.Member{Name: n.Member.Name, UID: n.Member.UID},
		Timeout: r.plan.Spec.Drain.Timeout,
		Dead:    r.plan.Skips.Dead(n),
		Leaving: r.plan.Goal.Runbook().NodesLeave,
	}
	return callWithLossCheck(ctx, r, "Drain "+n.Name, act.DrainNode, func() activities.DrainInput {
		if in.Leaving {
			in.Volumes = r.plan.VolumeGuard(n, r.request.Lose)
		}
		return in
	})
}

func (r *run) cordonInput(nodes []plan.Node) activities.CordonInput {
	in := activities.CordonInput{Route: route(r.plan.Spec, r.plan.Cluster), UID: r.plan.KubernetesUID}
	for _, n := range nodes {
		if n.Member.UID != "" {
			in.Nodes = append(in.Nodes, facts.Member{Name: n.Member.Name, UID: n.Member.UID})
		}
	}
	return in
}

func route(s spec.Spec, cluster facts.ClusterID) activities.Route {
	if s.Kubernetes != nil {
		return activities.KubeconfigRoute(s)
	}
	return activities.Route{Rancher: s.Rancher, Cluster: cluster}
}
