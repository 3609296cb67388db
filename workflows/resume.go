package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// compareTargets finds out whether a spec that resumes the run means the run's cluster. A newer
// one that has taken its very place is reported, and any other is refused.
func (r *run) compareTargets(ctx workflow.Context, s spec.Spec, orders spec.Request) (newer bool, err error) {
	// Whoever expects the run's UID means the old cluster, whatever has its name now.
	meansTheOld := orders.Expect == r.plan.UID()
	if !r.format.upgrade(ctx) {
		return isWhole(orders) && r.approved() && !meansTheOld && r.namesNewerClusterFormat1(ctx, s), nil
	}
	if len(r.plan.Phases) == 0 {
		return false, nil
	}
	now := r.findTargets(ctx, s, isWhole(orders) && (!meansTheOld || orders.Expect == ""))
	if r.plan.Replaced(s, now) {
		return r.approved(), nil
	}
	return false, r.plan.CheckSameCluster(s, now, r.approved())
}

// findTargets looks up each target that s names in another way than the plan does. With
// again it also asks whether the same name still means the same cluster.
func (r *run) findTargets(ctx workflow.Context, s spec.Spec, again bool) (now plan.Targets) {
	p := r.plan
	// What cannot be found out stays zero, and shows nothing.
	pinnedInRancher := p.Cluster.UID != "" && p.SameRancher(s)
	if pinnedInRancher && again {
		found, _ := look[activities.Identity](ctx, "Check which cluster has this name now", act.IdentifyCluster, activities.Route{Rancher: s.Rancher})
		if now.RancherUID = found.UID; found.Protected && found.UID == p.Cluster.UID && r.approved() && !p.Removing {
			r.interrupt() // the step in flight starts over, with its check of protect
		}
	}
	if s.Kubernetes != nil && (!p.SameKubeconfig(s) || again && !pinnedInRancher) {
		found, _ := look[activities.Identity](ctx, "Check which cluster the kubeconfig leads to now", act.IdentifyCluster, activities.Direct(s))
		now.KubernetesUID, now.Endpoint = found.UID, found.Endpoint
	}
	if s.Terraform != nil && p.Spec.Terraform != nil && !p.SameFolder(s) {
		found, _ := look[activities.StateIdentity](ctx, "Check which state the folder has", act.IdentifyState, *s.Terraform)
		now.Lineage, now.Workspace = found.Lineage, found.Workspace
	}
	return now
}

// olderCluster refuses to go on, which would end in "done" for someone who means a cluster that is still there.
func (r *run) olderCluster() error {
	name := r.plan.Spec.Name
	return rejection(spec.Problem{Code: spec.CodeRunInProgress,
		Message: "the unfinished run is for an older cluster called " + name,
		Fix:     fmt.Sprintf("finish that run with --expect %s, or end it with `sundown cancel %s`", r.plan.UID(), name)})
}
