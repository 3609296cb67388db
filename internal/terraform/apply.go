package terraform

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// InspectApply says what Apply would do to the whole configuration, and changes nothing.
// The plan that it returns beside the facts holds secrets, and is nil if none could be made.
func InspectApply(ctx context.Context, cfg spec.Terraform, names ...facts.ResourceName) (found facts.Terraform, saved *tfjson.Plan, err error) {
	found, err = withFacts(ctx, cfg, cli.ToApply, func(tf *cli.Runner, st *state.State, found *facts.Terraform) error {
		p, err := planApply(ctx, tf, st)
		if err != nil {
			return err
		}
		saved = p.saved
		found.Missing = describeMissing(tf, absentNames(st, names), st, p.declared(), nil)
		lost := p.notFound(st)
		prior := slices.Concat(p.found(), lost)
		found.NotFound, found.SeeingProviders = state.Addresses(lost), providersOf(p.found())
		found.NotFoundProviders = map[string]string{}
		for _, o := range lists.Filter(lost, func(o *state.Instance) bool { return o.Provider != "" }) {
			found.NotFoundProviders[o.Address] = o.Provider
		}
		found.Holders = state.PossibleMachines(p.removedOrNotFound(st))
		found.Machines, found.Clusters = state.Machines(prior, st.DataSources), state.Clusters(prior)
		found.NodeGroups, found.TalosResets = state.NodeGroups(prior), state.TalosResets(prior)
		found.NewMachines = state.Addresses(p.where(plannedChange.createsMachine))
		if changes := p.changes(); len(changes) <= maxChanges {
			found.Changes = changes
		}
		return checkApplyPlan(tf, p, st)
	})
	return found, saved, err
}

// Pass limits what one call of Apply may do.
type Pass struct {
	// MachinesOnly limits it to the new machines and what they need. A machine that needs a change to
	// a cluster resource is left for later.
	MachinesOnly bool
	// Repeated says that an earlier call may have been cut off, and that nobody has looked since.
	Repeated bool
}

// Apply makes a new plan, and applies it if the job approves all of it. It returns only when Terraform has ended.
func Apply(ctx context.Context, cfg spec.Terraform, job facts.TerraformJob, pass Pass, progress func(string)) (facts.TerraformResult, error) {
	// A plan that fails is not retried, or the next attempt could not be told from one after a crash.
	tf, err := cli.New(cfg, cli.ToApply, spec.CodeTerraformPlan, progress)
	if err != nil {
		return facts.TerraformResult{}, err
	}
	return withJobState(ctx, tf, job, func(st *state.State) (facts.TerraformResult, error) { return apply(ctx, tf, st, job, pass) })
}

func apply(ctx context.Context, tf *cli.Runner, st *state.State, job facts.TerraformJob, pass Pass) (facts.TerraformResult, error) {
	if !createdByJob(job, st) {
		if err := st.CheckLineage(job.Lineage); err != nil {
			return facts.TerraformResult{}, err
		}
	}
	// This comes before a lock or a changed plan can block the run, after which the next call would be a first one.
	if pending := pendingCreates(job, st); pass.Repeated && len(pending) > 0 {
		return facts.TerraformResult{}, fault.New(spec.CodeTerraformPartial, fixPartial(tf),
			"an earlier apply was cut off, and may have begun to create %s", few(pending))
	}
	p, err := planApply(ctx, tf, st, triggeredReplacements(job, st, tf.Config)...)
	if err != nil {
		return facts.TerraformResult{}, err
	}
	if notFound := unconfirmedNotFound(job, p.notFound(st), pass); len(notFound) > 0 {
		return facts.TerraformResult{NotFound: notFound, Seeing: providersOf(p.found())}, nil
	}
	// The whole plan is checked first, so that no machine is made for a plan that could not go on.
	unapproved, err := unapprovedChanges(tf, p, st, job)
	if err == nil && len(unapproved) == 0 && pass.MachinesOnly {
		if p, err = planNewMachines(ctx, tf, st, p); err == nil {
			unapproved, err = unapprovedChanges(tf, p, st, job)
		}
	}
	if err != nil {
		return facts.TerraformResult{}, err
	}
	result := facts.TerraformResult{Unapproved: unapproved}
	if len(p.changes()) > 0 {
		result.Reconfigured = changedDigest(tf, job.Configuration)
	}
	if result.NeedsApproval() {
		return result, nil
	}
	if pass.Repeated && len(p.changes()) == 0 && st.Serial > job.Serial {
		return result, tf.CheckHooksRan()
	}
	return applyChanges(ctx, tf, p)
}

// unconfirmedNotFound returns those of the instances whose absence the run has not accepted yet.
func unconfirmedNotFound(j facts.TerraformJob, notFound []*state.Instance, pass Pass) []facts.Change {
	var changes []facts.Change
	approved := state.ApprovedByKey(j)
	for _, o := range notFound {
		c := approved[o.Key]
		if c.Status == facts.ChangeDestroyed || slices.Contains(j.NotFound, o.Address) {
			continue
		}
		if pass.Repeated && c.Action.Removes() {
			c.Status = facts.ChangeDestroying
		}
		changes = append(changes, facts.Change{Address: o.Address, Provider: o.Provider, InCluster: o.InCluster(), Status: c.Status})
	}
	return changes
}

func unapprovedChanges(tf *cli.Runner, p *applyPlan, st *state.State, job facts.TerraformJob) ([]facts.Change, error) {
	if err := checkApplyPlan(tf, p, st); err != nil {
		return nil, err
	}
	return compareWithApproved(job, p.changes())
}

// planNewMachines narrows the whole plan to its new machines.
func planNewMachines(ctx context.Context, tf *cli.Runner, st *state.State, whole *applyPlan) (*applyPlan, error) {
	made := whole.where(plannedChange.createsMachine)
	p, err := planTargets(ctx, tf, st, whole, made)
	if err != nil || !slices.ContainsFunc(p.instances, plannedChange.changesCluster) {
		return p, err
	}
	// Some need the cluster first, as when they boot with its registration command.
	var free []*state.Instance
	for _, block := range lists.Distinct(lists.Map(made, func(o *state.Instance) string { return o.Block })...) {
		siblings := lists.Filter(made, func(o *state.Instance) bool { return o.Block == block })
		if p, err = planTargets(ctx, tf, st, whole, siblings); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(p.instances, plannedChange.changesCluster) {
			free = append(free, siblings...)
		}
	}
	return planTargets(ctx, tf, st, whole, free)
}

// planTargets plans for the machines. It targets every pending move too, or Terraform would refuse the targets.
func planTargets(ctx context.Context, tf *cli.Runner, st *state.State, whole *applyPlan, machines []*state.Instance) (*applyPlan, error) {
	if len(machines) == 0 {
		return &applyPlan{}, nil
	}
	var opts []tfexec.PlanOption
	for _, e := range whole.instances {
		wanted := slices.Contains(machines, e.Instance)
		if wanted || e.stateKey != e.Key {
			opts = append(opts, tfexec.Target(e.Address))
		}
		if e.stateKey != e.Key {
			opts = append(opts, tfexec.Target(e.stateKey.Address))
		}
		if wanted && e.triggered {
			opts = append(opts, tfexec.Replace(e.Address))
		}
	}
	return planApply(ctx, tf, st, opts...)
}

// applyChanges applies the saved plan. What Terraform was creating when it was cut off, or when a call
// to the provider timed out, may exist without a record, and would be made twice.
func applyChanges(ctx context.Context, tf *cli.Runner, p *applyPlan) (facts.TerraformResult, error) {
	changes := p.changes()
	if len(changes) == 0 {
		return facts.TerraformResult{}, nil
	}
	creating := state.Addresses(p.where(func(e plannedChange) bool { return e.action.Creates() }))
	err := tf.Apply(ctx)
	if failed, ok := errors.AsType[spec.Problem](err); ok && failed.Code == spec.CodeTerraformFailed && len(creating) > 0 {
		err = fault.New(spec.CodeTerraformPartial, "fix that; "+fixPartial(tf), "%s; the plan was to create %s", failed.Message, few(creating))
	}
	if err != nil {
		return facts.TerraformResult{}, err
	}
	st, err := tf.Pull(ctx)
	if err != nil {
		return facts.TerraformResult{}, err
	}
	return facts.TerraformResult{Applied: len(changes), Serial: st.Serial}, nil
}

func fixPartial(tf *cli.Runner) string {
	return fmt.Sprintf("look at the provider for any of these that exists but that `%s` lacks, and import or delete it, "+
		"or it will be created twice; untaint any that is tainted but sound; then run the same command again", tf.CommandLine("state list"))
}
