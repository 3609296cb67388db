package terraform

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Inspect says what Destroy would do, and changes nothing. With an error, it returns the facts that it got to.
// The targets and the other names that match nothing are among the facts, and are no error.
func Inspect(ctx context.Context, cfg spec.Terraform, others ...facts.ResourceName) (facts.Terraform, error) {
	sc, err := parseScope(cfg)
	targets := lists.Map(cfg.Targets, func(target string) facts.ResourceName { return facts.ResourceName{Address: target} })
	return inspectScope(ctx, cfg, sc, err, append(targets, others...))
}

// List returns the machines and clusters that the state records. It makes no plan.
func List(ctx context.Context, cfg spec.Terraform) (facts.Terraform, error) {
	return examineExisting(ctx, cfg, func(*module, *state, *facts.Terraform) error { return nil })
}

// InspectMachines is Inspect for these machines and their own resources, in place of cfg's targets.
func InspectMachines(ctx context.Context, cfg spec.Terraform, machines []string, others ...facts.ResourceName) (facts.Terraform, error) {
	sc, err := machineScope(cfg, machines)
	targets := lists.Map(machines, func(machine string) facts.ResourceName {
		return facts.ResourceName{Address: machine, Node: "that is to leave"}
	})
	found, err := inspectScope(ctx, cfg, sc, err, slices.Concat(others, targets))
	if kept := lists.Filter(machines, func(m string) bool { return address.Covered(cfg.Keep, m) }); len(kept) > 0 {
		found.Notes = append(found.Notes, "terraform.keep spares "+few(kept)+", which will stay")
	}
	return found, err
}

// inspectScope reads the state even for a faulty scope, so that every problem is reported at once.
func inspectScope(ctx context.Context, cfg spec.Terraform, sc scope, scopeErr error, names []facts.ResourceName) (facts.Terraform, error) {
	if scopeErr != nil {
		found, err := List(ctx, cfg)
		return found, errors.Join(scopeErr, err)
	}
	return examineExisting(ctx, cfg, func(m *module, st *state, found *facts.Terraform) error {
		sc.outline = m.outline()
		return m.inspect(ctx, newSelection(sc, st), names, found)
	})
}

// examineExisting is examine for a state that should be there. If it or its workspace is not, the facts say so.
func examineExisting(ctx context.Context, cfg spec.Terraform, body func(*module, *state, *facts.Terraform) error) (facts.Terraform, error) {
	found, err := examine(ctx, cfg, func(m *module, st *state, found *facts.Terraform) error {
		found.Missing = m.missingState(ctx, st)
		return body(m, st, found)
	})
	if none, ok := errors.AsType[noWorkspaceError](err); ok {
		return facts.Terraform{Workspace: none.Name, Missing: []facts.Missing{none.Missing}}, nil
	}
	return found, err
}

// examine holds the module while body adds to the facts that its state gives.
func examine(ctx context.Context, cfg spec.Terraform, body func(*module, *state, *facts.Terraform) error) (found facts.Terraform, err error) {
	m, err := locate(cfg, spec.CodeTerraformPlan, quiet)
	if err != nil {
		return found, err
	}
	err = m.hold(ctx, claimSoon, func(st *state) error {
		found = facts.Terraform{
			Lineage: st.lineage, Serial: st.serial, Workspace: m.workspace,
			Machines: machines(st.objects, st.sources), Clusters: clusters(st.objects),
		}
		err := body(m, st, &found)
		if found.Secrets = printsOf(st); len(found.Changes) > 0 {
			found.Configuration = m.configuration()
		}
		return err
	})
	found, sizeErr := bounded(found)
	return found, errors.Join(err, sizeErr)
}

// maxChanges keeps an approval inside one payload.
const maxChanges = 5000

// bounded refuses facts that could not be handed over: long addresses, or a state with very many machines, can make them so.
func bounded(found facts.Terraform) (facts.Terraform, error) {
	payload, err := json.Marshal(found)
	if len(payload) <= facts.MaxPayload {
		return found, err
	}
	return facts.Terraform{Lineage: found.Lineage, Serial: found.Serial, Workspace: found.Workspace},
		problem(spec.CodeTerraformPlan, "take it in several smaller runs, or move other machines to a state of their own",
			"the plan's %d changes, %d spared resources and %d machines take %d KiB to list, and one run holds at most %d KiB",
			len(found.Changes), len(found.Kept), len(found.Machines), len(payload)>>10, facts.MaxPayload>>10)
}

func (m *module) inspect(ctx context.Context, sel selection, names []facts.ResourceName, found *facts.Terraform) error {
	t, err := m.try(ctx, sel, sel.broadTargets())
	found.Changes, found.Seeing = t.all(), providersOf(t.planned)
	found.Kept, found.Needed = sel.kept(), sel.neededAddresses()
	found.Machines = machines(t.refreshed(), sel.state.sources)
	found.Notes = t.notes(m.config)
	if ctx.Err() != nil || fault.Is(err, spec.CodeTerraformConfig) {
		return err // what is declared is not known for sure
	}
	m.checkNames(ctx, sel.scope, sel.state, names, found)
	// A trial that failed lists no changes, which must not pass for machines that are gone.
	found.TargetsMachines = found.TargetsMachines && err == nil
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
