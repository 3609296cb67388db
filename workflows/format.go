package workflows

import (
	"fmt"
	"reflect"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/spec"
)

// format tells the part of a history that v0.1.0 wrote, in format 1, from the rest.
// A run replays that part as it was, and has today's behaviour from there on.
type format struct {
	// upgraded is false while the run replays what v0.1.0 wrote.
	upgraded bool
	asked    int
}

// upgrade reports whether the run has come past what v0.1.0 wrote. Each call has a
// change id of its own, since one id would hold a run to the old behaviour for good.
func (f *format) upgrade(ctx workflow.Context) bool {
	if !f.upgraded {
		f.asked++
		f.upgraded = workflow.GetVersion(ctx, fmt.Sprint("format-2-from-", f.asked), workflow.DefaultVersion, 1) == 1
	}
	return f.upgraded
}

// namesNewerClusterFormat1 reports whether s now means another cluster than the run's.
func (r *run) namesNewerClusterFormat1(ctx workflow.Context, s spec.Spec) bool {
	route := activities.Direct(s)
	if r.plan.Cluster.UID != "" {
		// Another server or name is a changed spec, which amend refuses.
		if was := r.plan.Spec.Rancher; was == nil || s.Rancher == nil || was.URL != s.Rancher.URL || was.Cluster != s.Rancher.Cluster {
			return false
		}
		route = activities.Route{Rancher: s.Rancher}
	} else if r.plan.KubernetesUID == "" || s.Kubernetes == nil || !reflect.DeepEqual(s.Kubernetes, r.plan.Spec.Kubernetes) {
		return false
	}
	now, err := look[activities.Identity](ctx, "Check which cluster has this name now", act.IdentifyCluster, route)
	return err == nil && now.UID != "" && now.UID != r.plan.UID()
}
