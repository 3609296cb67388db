package workflows

import (
	"fmt"
	"strings"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/spec"
)

// endCancelled ends a run that was cancelled or superseded, and says what it leaves.
func (r *run) endCancelled(ctx workflow.Context) {
	var problems []spec.Problem
	if r.state == superseded {
		problems = append(problems, spec.Problem{Code: spec.CodeIdentityChanged,
			Message: fmt.Sprintf("this run was for an older cluster called %s, with UID %s", r.plan.Spec.Name, r.plan.UID()),
			Fix:     "clean up what it left behind"})
	} else if r.clusterSurvives() {
		problems = r.uncordon(ctx)
	}
	if r.approved() {
		r.plan.Notes = r.leftovers()
	}
	r.setStatus(ctx, spec.StatusCancelled, problems)
}

// clusterSurvives reports whether nodes were cordoned in a cluster that can still be reached and used.
func (r *run) clusterSurvives() bool {
	reachable := r.plan.Spec.Kubernetes != nil || r.plan.Spec.Rancher != nil && !r.plan.Removing
	begun := r.journal.begun
	left := r.plan.Goal.Runbook().NodesLeave && (r.mayHaveLeftEtcd() || begun[spec.StepDelete])
	return begun[spec.StepCordon] && reachable && !left && !begun[spec.StepPurge] && !begun[spec.StepDestroy] && !begun[spec.StepApply]
}

func (r *run) uncordon(ctx workflow.Context) []spec.Problem {
	r.setStatus(ctx, spec.StatusRunning, nil)
	ctx = r.begin(ctx, spec.StepUncordon, "")
	if err := do(ctx, "Uncordon the nodes", act.UncordonNodes, r.cordonInput(r.plan.Nodes)); err != nil {
		recorderOf(ctx).failed(ctx, err)
		r.journal.end(ctx, spec.StepUncordon, "", spec.OutcomeFailed, "")
		problem := activities.Problems(err)[0]
		problem.Message, problem.Fix = "the nodes are still cordoned: "+problem.Message, "run `kubectl uncordon` on them"
		return []spec.Problem{problem}
	}
	r.journal.end(ctx, spec.StepUncordon, "", spec.OutcomeDone, "")
	return nil
}

func (r *run) leftovers() []string {
	unfinished := func(step spec.Step, node string) bool {
		return r.plan.Includes(step) && !r.journal.done(step, node)
	}
	var notes, hosts []string
	if r.plan.Goal.Runbook().DeletesCluster && unfinished(spec.StepDelete, "") {
		state := "was not deleted in Rancher"
		if r.plan.Removing {
			state = "was deleted in Rancher, which had not finished removing it"
		} else if r.journal.begun[spec.StepDelete] {
			state = "may have been deleted in Rancher, although it was not seen to accept the request"
		}
		notes = append(notes, fmt.Sprintf("the cluster %s %s", r.plan.Cluster.ID, state))
	}
	for _, n := range r.plan.Nodes {
		if unfinished(spec.StepVerify, n.Name) {
			hosts = append(hosts, n.Access.Address)
		}
	}
	if len(hosts) > 0 {
		notes = append(notes, "these hosts are not known to be clean: "+strings.Join(hosts, " "))
	}
	if unfinished(spec.StepDestroy, "") {
		notes = append(notes, "Terraform's resources were not destroyed, or not all of them")
	}
	if unfinished(spec.StepApply, "") {
		notes = append(notes, "Terraform's plan was not applied, or not all of it")
	}
	return notes
}
