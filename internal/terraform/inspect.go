package terraform

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// Inspect says what Destroy would do, and changes nothing. With an error, it returns the facts that it got to.
// The targets and the other names that match nothing are among the facts, and are no error.
func Inspect(ctx context.Context, cfg spec.Terraform, others ...Name) (plan.Terraform, error) {
	sc, err := parseScope(cfg)
	targets := lists.Map(cfg.Targets, func(target string) Name { return Name{Address: target} })
	return inspectScope(ctx, cfg, sc, err, append(targets, others...))
}

// List returns the machines and clusters that the state records. It makes no plan.
func List(ctx context.Context, cfg spec.Terraform) (plan.Terraform, error) {
	return examineExisting(ctx, cfg, func(*module, *state, *plan.Terraform) error { return nil })
}

// InspectMachines is Inspect for these machines and their own resources, in place of cfg's targets.
func InspectMachines(ctx context.Context, cfg spec.Terraform, machines []string, others ...Name) (plan.Terraform, error) {
	sc, err := machineScope(cfg, machines)
	targets := lists.Map(machines, func(machine string) Name { return Name{Address: machine, Node: "that is to leave"} })
	facts, err := inspectScope(ctx, cfg, sc, err, slices.Concat(others, targets))
	if kept := lists.Filter(machines, func(m string) bool { return address.Covered(cfg.Keep, m) }); len(kept) > 0 {
		facts.Notes = append(facts.Notes, "terraform.keep spares "+few(kept)+", which will stay")
	}
	return facts, err
}

// inspectScope reads the state even for a faulty scope, so that every problem is reported at once.
func inspectScope(ctx context.Context, cfg spec.Terraform, sc scope, scopeErr error, names []Name) (plan.Terraform, error) {
	if scopeErr != nil {
		facts, err := List(ctx, cfg)
		return facts, errors.Join(scopeErr, err)
	}
	return examineExisting(ctx, cfg, func(m *module, st *state, facts *plan.Terraform) error {
		sc.outline = m.outline()
		return m.inspect(ctx, newSelection(sc, st), names, facts)
	})
}

// examineExisting is examine for a state that should be there. If it or its workspace is not, the facts say so.
func examineExisting(ctx context.Context, cfg spec.Terraform, body func(*module, *state, *plan.Terraform) error) (plan.Terraform, error) {
	facts, err := examine(ctx, cfg, func(m *module, st *state, facts *plan.Terraform) error {
		facts.Missing = m.missingState(ctx, st)
		return body(m, st, facts)
	})
	if none, ok := errors.AsType[noWorkspaceError](err); ok {
		return plan.Terraform{Workspace: none.Name, Missing: []plan.Missing{none.Missing}}, nil
	}
	return facts, err
}

// examine holds the module while body adds to the facts that its state gives.
func examine(ctx context.Context, cfg spec.Terraform, body func(*module, *state, *plan.Terraform) error) (facts plan.Terraform, err error) {
	m, err := locate(cfg, spec.CodeTerraformPlan, quiet)
	if err != nil {
		return facts, err
	}
	err = m.hold(ctx, claimSoon, func(st *state) error {
		facts = plan.Terraform{
			Lineage: st.lineage, Serial: st.serial, Workspace: m.workspace,
			Machines: machines(st.objects, st.sources), Clusters: clusters(st.objects),
		}
		err := body(m, st, &facts)
		if facts.Secrets = printsOf(st); len(facts.Changes) > 0 {
			facts.Configuration = m.configuration()
		}
		return err
	})
	facts, sizeErr := bounded(facts)
	return facts, errors.Join(err, sizeErr)
}

// maxChanges keeps an approval inside one payload.
const maxChanges = 5000

// bounded refuses facts that could not be handed over: long addresses, or a state with very many machines, can make them so.
func bounded(facts plan.Terraform) (plan.Terraform, error) {
	payload, err := json.Marshal(facts)
	if len(payload) <= plan.MaxPayload {
		return facts, err
	}
	return plan.Terraform{Lineage: facts.Lineage, Serial: facts.Serial, Workspace: facts.Workspace},
		problem(spec.CodeTerraformPlan, "take it in several smaller runs, or move other machines to a state of their own",
			"the plan's %d changes, %d spared resources and %d machines take %d KiB to list, and one run holds at most %d KiB",
			len(facts.Changes), len(facts.Kept), len(facts.Machines), len(payload)>>10, plan.MaxPayload>>10)
}

func (m *module) inspect(ctx context.Context, sel selection, names []Name, facts *plan.Terraform) error {
	t, err := m.try(ctx, sel, sel.broadTargets())
	facts.Changes, facts.Seeing = t.all(), providersOf(t.planned)
	facts.Kept, facts.Needed = sel.kept(), sel.neededAddresses()
	facts.Machines = machines(t.refreshed(), sel.state.sources)
	facts.Notes = t.notes(m.config)
	if ctx.Err() != nil || fault.Is(err, spec.CodeTerraformConfig) {
		return err // what is declared is not known for sure
	}
	m.checkNames(ctx, sel.scope, sel.state, names, facts)
	// A trial that failed lists no changes, which must not pass for machines that are gone.
	facts.TargetsMachines = facts.TargetsMachines && err == nil
	return errors.Join(m.checkScope(sel), err)
}

// checkScope has the checks that hold at every stage of a teardown.
func (m *module) checkScope(sel selection) error {
	err := sel.scope.checkKeep(sel.state, m.config)
	if sel.scope.all {
		return errors.Join(err, checkOneCluster(sel.state.objects))
	}
	return err
}
