package workflows

import (
	"fmt"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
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
	route := activities.KubeconfigRoute(s)
	if r.plan.Cluster.UID != "" {
		// Another server or name is a changed spec, which amend refuses.
		if !r.plan.SameRancher(s) {
			return false
		}
		route = activities.Route{Rancher: s.Rancher}
	} else if r.plan.KubernetesUID == "" || !r.plan.SameKubeconfig(s) {
		return false
	}
	now, err := callLocal[activities.Identity](ctx, "Check which cluster has this name now", act.IdentifyCluster, route)
	return err == nil && now.UID != "" && now.UID != r.plan.UID()
}

// catchUpBeforeTerraform makes up for two things that v0.1.0 left out of a run that it planned: the look for local
// volumes, and the fingerprints of the state's secrets. This is the last moment at which both can be had.
func (r *run) catchUpBeforeTerraform(ctx workflow.Context) error {
	p := r.plan
	if p.Format > 0 || !r.format.upgrade(ctx) {
		return nil
	}
	nodes := lists.Filter(p.Nodes, func(n plan.Node) bool { return n.Member.UID != "" && !p.Skips.On(spec.StepDelete, n) })
	if p.Goal.Runbook().NodesLeave && len(nodes) > 0 && !r.journal.done(spec.StepCreate, "") {
		found := inspect[facts.Leaving](ctx, "Look for local volumes", act.InspectLeaving, activities.InspectLeavingInput{
			Nodes: lists.Map(nodes, func(n plan.Node) activities.LeaveInput { return leaveInput(p, n) }),
		})
		if problems := slices.Concat(found.Problems, r.plan.CheckVolumes(found.Facts.Volumes, r.request.Lose)); len(problems) > 0 {
			return failure(problems)
		}
		r.plan.RecordLosses(facts.Losses{Volumes: found.Facts.Volumes})
	}
	if p.Terraform.Secrets.Salt == "" {
		r.plan.Terraform.Secrets = inspect[facts.Terraform](ctx, "Read the state", act.ListMachines, *p.Spec.Terraform).Facts.Secrets
	}
	return nil
}
