package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

func init() { tasks[spec.StepRescue] = (*run).rescue }

func inspectRescueDir(ctx workflow.Context, f *plan.Findings) {
	if f.Rescues() {
		f.RescueDir = inspect[facts.RescueDir](ctx, "Check the folder for the snapshots", act.InspectRescueDir, *f.Spec.Rescue)
	}
}

func (r *run) rescue(ctx workflow.Context, n plan.Node) (string, error) {
	folder := r.plan.Spec.Name + "-" + r.record.StartedAt.UTC().Format("20060102T150405Z")
	rescued, err := call[facts.Rescued](ctx, "Copy the snapshots and tokens of "+n.Name, act.RescueHost,
		activities.RescueInput{Host: purgeInput(r.plan, n), Dir: r.plan.Spec.Rescue.Dir, Run: folder})
	if err != nil {
		return "", err
	}
	r.results.rescued[n.Name] = rescued
	// It is the last of the etcd hosts that fails, and that a retry looks at again.
	if problems := r.plan.CheckCopy(n, r.results.rescued); len(problems) > 0 {
		delete(r.results.rescued, n.Name)
		return "", rejection(problems[0])
	}
	return prose.Count(rescued.Files.Total, "file") + " copied", nil
}

// rescueAgain returns a host to copy from once more, if the rescue would otherwise end with no snapshot because the last
// etcd host was skipped. That copy finds one, or blocks the run.
func (r *run) rescueAgain() []plan.Node {
	if r.finished(spec.StepRescue) {
		return nil
	}
	owing := r.plan.OwingASnapshot(r.results.rescued)
	return owing[max(len(owing)-1, 0):]
}
