package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// protection is about the spec as the run last read it.
func protection(s spec.Spec) []spec.Problem {
	if !s.Protect {
		return nil
	}
	return []spec.Problem{{Code: spec.CodeProtected,
		Message: s.Name + " is protected",
		Fix:     "if it is to go, remove `protect: true` from its spec"}}
}

// checkUnprotected reads protect afresh, wherever it can be set, before a step that changes something.
func (r *run) checkUnprotected(ctx workflow.Context, step spec.Step) (unprotected bool, _ []spec.Problem) {
	p := r.plan
	if row, _ := p.Step(step); p.Spec.Protect || row.ReadOnly || !r.format.upgrade(ctx) {
		return !p.Spec.Protect, protection(p.Spec)
	}
	in := activities.ProtectionInput{Name: p.Spec.Name, File: r.request.File, Template: r.request.Template}
	if p.Spec.Rancher != nil {
		in.NamesInRancher = lists.Distinct(p.Spec.Rancher.Cluster, p.Cluster.ID)
	}
	// Once Rancher is removing the cluster, its records and the token's rights to them can go at any moment.
	if p.Cluster.ID != "" && !p.Removing {
		in.Rancher, in.Cluster, in.WithoutRancher = p.Spec.Rancher, p.Cluster, p.Skips.Step(spec.StepDelete)
	}
	ctx, updated := r.interruptible(ctx, step), r.updates.watch()
	err := do(ctx, "Check that the cluster is not protected", act.CheckUnprotected, in)
	if ctx.Err() != nil || updated() {
		return false, nil
	}
	return err == nil, activities.Problems(err)
}

// protectedFromTheStart reports whether protect stops a run that has changed nothing, and so need not stay open.
func (r *run) protectedFromTheStart(problems []spec.Problem) bool {
	return r.format.upgraded && len(problems) > 0 && problems[0].Code == spec.CodeProtected && len(r.journal.begun) == 1
}
