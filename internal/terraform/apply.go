package terraform

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// InspectApply says what Apply would do to the whole configuration, and changes nothing.
// The plan that it returns beside the facts holds secrets, and is nil if none could be made.
func InspectApply(ctx context.Context, cfg spec.Terraform, names ...facts.ResourceName) (found facts.Terraform, saved *tfjson.Plan, err error) {
	found, err = examine(ctx, cfg, func(m *module, st *state, found *facts.Terraform) error {
		p, err := m.propose(ctx)
		if err != nil {
			return err
		}
		saved = p.saved
		found.Missing = m.missing(st.absent(names), st, p.declared(), nil)
		lost := p.notFound(st)
		prior := slices.Concat(p.found(), lost)
		found.NotFound, found.Seeing = addresses(lost), providersOf(p.found())
		found.Holders = holders(p.takenAway(st))
		found.Machines, found.Clusters = machines(prior, st.sources), clusters(prior)
		found.NewMachines = addresses(p.where(entry.makesMachine))
		if changes := p.changes(); len(changes) <= maxChanges {
			found.Changes = changes
		}
		return m.checkProposal(p, st)
	})
	return found, saved, err
}

// Pass is how far one call of Apply may go.
type Pass struct {
	// MachinesOnly limits it to the new machines and what they need. A machine that needs a change to
	// a cluster resource is left for later.
	MachinesOnly bool
	// Repeated says that an earlier call may have been cut off, and that nobody has looked since.
	Repeated bool
}

// Apply plans afresh, and applies that plan if the job covers it. It returns only when Terraform has ended.
func Apply(ctx context.Context, cfg spec.Terraform, job facts.TerraformJob, pass Pass, progress func(string)) (facts.TerraformResult, error) {
	// A plan that fails is not retried, or the next attempt could not be told from one after a crash.
	m, err := locate(cfg, spec.CodeTerraformPlan, progress)
	if err != nil {
		return facts.TerraformResult{}, err
	}
	return m.perform(ctx, job, func(st *state) (facts.TerraformResult, error) { return m.apply(ctx, st, job, pass) })
}

func (m *module) apply(ctx context.Context, st *state, job facts.TerraformJob, pass Pass) (facts.TerraformResult, error) {
	if !startedByJob(job, st) {
		if err := checkLineage(st, job.Lineage); err != nil {
			return facts.TerraformResult{}, err
		}
	}
	// This comes before a lock or a changed plan can block the run, after which the next call would be a first one.
	if pending := uncreated(job, st); pass.Repeated && len(pending) > 0 {
		return facts.TerraformResult{}, problem(spec.CodeTerraformPartial, m.fixPartial(),
			"an earlier apply was cut off, and may have begun to create %s", few(pending))
	}
	p, err := m.propose(ctx, triggeredReplacements(job, st, m.config)...)
	if err != nil {
		return facts.TerraformResult{}, err
	}
	if notFound := unexplainedAbsences(job, p.notFound(st), pass); len(notFound) > 0 {
		return facts.TerraformResult{NotFound: notFound, Seeing: providersOf(p.found())}, nil
	}
	// The whole plan is checked first, so that no machine is made for a plan that could not go on.
	unapproved, err := m.vet(p, st, job)
	if err == nil && len(unapproved) == 0 && pass.MachinesOnly {
		if p, err = m.proposeMachines(ctx, p); err == nil {
			unapproved, err = m.vet(p, st, job)
		}
	}
	if err != nil {
		return facts.TerraformResult{}, err
	}
	asking := facts.TerraformResult{Unapproved: unapproved}
	if len(p.changes()) > 0 {
		asking.Reconfigured = m.reconfigured(job.Configuration)
	}
	if asking.NeedsApproval() {
		return asking, nil
	}
	return m.carryOut(ctx, p)
}

// unexplainedAbsences returns those of the objects that the run has yet to take for gone.
func unexplainedAbsences(j facts.TerraformJob, notFound []*object, pass Pass) []facts.Change {
	var changes []facts.Change
	approved := approvedByKey(j)
	for _, o := range notFound {
		c := approved[o.key]
		if c.Status == facts.ChangeDestroyed || slices.Contains(j.NotFound, o.address) {
			continue
		}
		if pass.Repeated && c.Action.Removes() {
			c.Status = facts.ChangeDestroying
		}
		changes = append(changes, facts.Change{Address: o.address, InCluster: o.inCluster(), Status: c.Status})
	}
	return changes
}

func (m *module) vet(p *proposal, st *state, job facts.TerraformJob) ([]facts.Change, error) {
	if err := m.checkProposal(p, st); err != nil {
		return nil, err
	}
	return compareWithApproved(job, p.changes())
}

// proposeMachines narrows the whole plan to its new machines.
func (m *module) proposeMachines(ctx context.Context, whole *proposal) (*proposal, error) {
	made := whole.where(entry.makesMachine)
	p, err := m.proposeFor(ctx, whole, made)
	if err != nil || !slices.ContainsFunc(p.entries, entry.changesCluster) {
		return p, err
	}
	// Some need the cluster first, as when they boot with its registration command.
	var free []*object
	for _, block := range lists.Distinct(lists.Map(made, func(o *object) string { return o.block })...) {
		siblings := lists.Filter(made, func(o *object) bool { return o.block == block })
		if p, err = m.proposeFor(ctx, whole, siblings); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(p.entries, entry.changesCluster) {
			free = append(free, siblings...)
		}
	}
	return m.proposeFor(ctx, whole, free)
}

// proposeFor plans for the machines, and for every move, without which Terraform takes no target.
func (m *module) proposeFor(ctx context.Context, whole *proposal, machines []*object) (*proposal, error) {
	if len(machines) == 0 {
		return &proposal{}, nil
	}
	var opts []tfexec.PlanOption
	for _, e := range whole.entries {
		wanted := slices.Contains(machines, e.object)
		if wanted || e.recorded != e.key {
			opts = append(opts, tfexec.Target(e.address))
		}
		if e.recorded != e.key {
			opts = append(opts, tfexec.Target(e.recorded.address))
		}
		if wanted && e.triggered {
			opts = append(opts, tfexec.Replace(e.address))
		}
	}
	return m.propose(ctx, opts...)
}

// carryOut applies the saved plan. What Terraform was creating when it was cut off, or when a call
// to the provider timed out, may exist without a record, and would be made twice.
func (m *module) carryOut(ctx context.Context, p *proposal) (facts.TerraformResult, error) {
	changes := p.changes()
	if len(changes) == 0 {
		return facts.TerraformResult{}, nil
	}
	creating := addresses(p.where(func(e entry) bool { return e.action.Creates() }))
	m.failure = spec.CodeTerraformFailed
	err := m.applyPlan(ctx, m.home.data)
	if failed, ok := errors.AsType[spec.Problem](err); ok && failed.Code == m.failure && len(creating) > 0 {
		err = problem(spec.CodeTerraformPartial, "put that right; "+m.fixPartial(), "%s; the plan was to create %s", failed.Message, few(creating))
	}
	if err != nil {
		return facts.TerraformResult{}, err
	}
	st, err := m.pull(ctx)
	if err != nil {
		return facts.TerraformResult{}, err
	}
	return facts.TerraformResult{Applied: len(changes), Serial: st.serial}, nil
}

func (m *module) fixPartial() string {
	return fmt.Sprintf("look at the provider for any of these that exists but that `%s` lacks, and import or delete it, "+
		"or it will be created twice; untaint any that is tainted but sound; then run the same command again", m.command("state list"))
}
