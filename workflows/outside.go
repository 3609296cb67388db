package workflows

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// inspectOutside adds, to what is known of a cluster that is to go, what it made outside itself.
func inspectOutside(ctx workflow.Context, f *plan.Facts) {
	if f.Goal != plan.Teardown || f.Kubernetes.Facts.UID == "" {
		return
	}
	found := inspect[plan.Outside](ctx, "List load balancers and volumes", act.InspectOutside, activities.InspectOutsideInput{
		Route:            route(f.Spec, f.Rancher.Facts.Cluster),
		ReleaseBalancers: !f.Skips.Step(spec.StepBalancers),
		DeleteVolumes:    !f.Skips.Step(spec.StepReclaim) && f.Spec.Drain.DeleteVolumes,
	})
	if !f.Spec.Drain.DeleteVolumes {
		found.Facts.Volumes = found.Facts.Volumes.Spared("drain.deleteVolumes is not set")
	}
	f.Kubernetes.Facts.Outside = found.Facts
	f.Kubernetes.Problems = append(f.Kubernetes.Problems, found.Problems...)
}

// releaseBalancers comes before the cordon, while the controller that made them still has a node to run on.
func (r *run) releaseBalancers(ctx workflow.Context) (string, error) {
	left, err := call[plan.Externals](ctx, "Release the load balancers", act.ReleaseBalancers, r.outsideInput(nil))
	if err == nil {
		r.plan.Outside.Balancers = r.plan.Outside.Balancers.Leaving(left)
	}
	return "", err
}

// deleteVolumes comes after the drain, which frees the claims and spares the storage drivers.
func (r *run) deleteVolumes(ctx workflow.Context) (string, error) {
	left, err := call[plan.Externals](ctx, "Delete the volumes", act.DeleteVolumes, r.outsideInput(r.plan.Outside.VolumeUIDs))
	if err == nil {
		r.plan.Outside.Volumes = r.plan.Outside.Volumes.Leaving(left)
	}
	return "", err
}

func (r *run) outsideInput(volumes []string) activities.OutsideInput {
	p := r.plan
	return activities.OutsideInput{Route: route(p.Spec, p.Cluster), UID: p.KubernetesUID, Timeout: p.Spec.Drain.Timeout, Volumes: volumes}
}

// outsideReport is nil for a cluster that made nothing outside itself.
func (r *run) outsideReport() *spec.OutsideReport {
	report := &spec.OutsideReport{
		LoadBalancers: r.externals(spec.StepBalancers, r.plan.Outside.Balancers),
		Volumes:       r.externals(spec.StepReclaim, r.plan.Outside.Volumes),
	}
	if b, v := report.LoadBalancers, report.Volumes; b.RemovedTotal+b.KeptTotal+v.RemovedTotal+v.KeptTotal == 0 {
		return nil
	}
	return report
}

// externals counts as kept whatever a step that will not finish was to remove.
func (r *run) externals(step spec.Step, e plan.Externals) spec.Externals {
	reason := r.plan.Excuse(step, plan.Node{})
	if r.status == spec.StatusCancelled {
		reason = cmp.Or(reason, "the run was cancelled")
	}
	if reason != "" && r.journal.outcome(step, "") != spec.OutcomeDone {
		if r.journal.begun[step] {
			reason += ", before it was seen to go"
		}
		e = e.Spared(reason)
	}
	e.Removed, e.Kept = append([]spec.External{}, e.Removed...), append([]spec.External{}, e.Kept...)
	return spec.Externals(e)
}
