package workflows

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// preflight checks every node and system, makes the plan, and returns every
// reason not to carry it out. New orders start it over.
func (r *run) preflight(ctx workflow.Context) ([]spec.Problem, error) {
	for ctx.Err() == nil {
		if problems := protection(r.plan.Spec); len(problems) > 0 && !r.request.DryRun {
			return problems, nil
		}
		r.plan, r.journal = plan.Plan{Spec: r.plan.Spec, Skips: r.plan.Skips}, journal{}
		r.journal.begin(ctx, spec.StepPreflight, "")

		attempt := r.interruptible(ctx, spec.StepPreflight)
		facts := plan.Facts{Spec: r.plan.Spec, Skips: r.plan.Skips, Live: r.request.Live, Expect: r.request.Expect, Gate: r.gate}
		gather(attempt, &facts)
		if attempt.Err() == nil {
			var problems []spec.Problem
			r.plan, problems = plan.Decide(facts)
			r.recordPreflight(ctx, problems)
			return problems, nil
		}
	}
	r.journal.end(ctx, spec.StepPreflight, "", spec.OutcomeCancelled, "")
	return nil, ctx.Err()
}

// gather looks at everything at once, as far as one look does not need another's answer.
func gather(ctx workflow.Context, f *plan.Facts) {
	readSource(ctx, f)
	listed := len(f.Listed()) > 0
	together(ctx,
		func(ctx workflow.Context) {
			inspectCluster(ctx, f)
			if !listed {
				inspectHosts(ctx, f, f.Discovered())
			}
		},
		func(ctx workflow.Context) {
			if listed {
				inspectHosts(ctx, f, f.Listed())
			}
		},
		func(ctx workflow.Context) {
			if f.TriesTerraform() {
				f.Terraform = inspect[plan.Terraform](ctx, "Make a trial destroy plan", act.InspectTerraform, *f.Spec.Terraform)
			}
		},
	)
}

func inspectCluster(ctx workflow.Context, f *plan.Facts) {
	if f.Spec.Rancher != nil {
		f.Rancher = inspect[plan.Rancher](ctx, "Check Rancher", act.InspectRancher,
			activities.InspectRancherInput{Rancher: *f.Spec.Rancher, ToDelete: !f.Skips.Step(spec.StepDelete)})
	}
	if f.AsksKubernetes() {
		f.Kubernetes = inspect[plan.Kubernetes](ctx, "Check Kubernetes", act.InspectKubernetes,
			activities.InspectKubernetesInput{Route: route(f.Spec, f.Rancher.Facts.Cluster), ToDrain: !f.Skips.Step(spec.StepDrain)})
	}
}

func inspectHosts(ctx workflow.Context, f *plan.Facts, nodes []plan.Node) {
	f.Nodes = nodes
	if len(nodes) > plan.MaxNodes {
		return
	}
	draft := plan.Plan{Spec: f.Spec, Skips: f.Skips, Nodes: nodes}
	each(ctx, len(nodes), func(ctx workflow.Context, i int) {
		if n := nodes[i]; draft.Excuse(spec.StepPurge, n) == "" {
			nodes[i].Scan = inspect[plan.Host](ctx, "Check "+n.Name, act.InspectHost, hostInput(draft, n))
		}
	})
}

// inspect runs a check. One that could not be made has found a problem too.
func inspect[T any](ctx workflow.Context, summary string, activity, input any) plan.Finding[T] {
	finding, err := call[plan.Finding[T]](ctx, summary, activity, input)
	finding.Problems = append(finding.Problems, activities.Problems(err)...)
	return finding
}

// recordPreflight waits for the plan, since only that knows the nodes' names.
func (r *run) recordPreflight(ctx workflow.Context, problems []spec.Problem) {
	outcome := func(failed bool) spec.Outcome {
		if failed {
			return spec.OutcomeFailed
		}
		return spec.OutcomeDone
	}
	r.journal.end(ctx, spec.StepPreflight, "", outcome(len(problems) > 0), "")
	started := r.journal.entry(ctx, spec.StepPreflight, "").StartedAt
	for _, n := range r.plan.On(spec.StepPurge) {
		failed := slices.ContainsFunc(problems, func(p spec.Problem) bool { return p.Node == n.Name })
		if failed || n.Scanned() {
			r.journal.entry(ctx, spec.StepPreflight, n.Name).StartedAt = started
			r.journal.end(ctx, spec.StepPreflight, n.Name, outcome(failed), "")
		}
	}
}
