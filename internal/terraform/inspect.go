// Package terraform destroys or applies exactly what was approved, with Terraform or OpenTofu.
//
// Inspect makes a trial plan and returns facts that hold no secret. Destroy plans afresh, checks
// that plan against the approved facts, and applies it. InspectApply and Apply are the same pair
// for an ordinary plan.
package terraform

import (
	"context"
	"errors"
	"time"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// patience is how long Inspect, which cannot say that it is waiting, waits for a busy folder.
const patience = 30 * time.Second

// Inspect says what Destroy would do, and changes nothing. With an error, it returns the facts that it got to.
func Inspect(ctx context.Context, cfg spec.Terraform) (plan.Terraform, error) {
	sc, err := parseScope(cfg)
	return inspectScope(ctx, cfg, sc, err)
}

// inspectScope reads the state even for a faulty scope, so that every problem is reported at once.
func inspectScope(ctx context.Context, cfg spec.Terraform, sc scope, scopeErr error) (plan.Terraform, error) {
	if scopeErr != nil {
		facts, err := List(ctx, cfg)
		return facts, errors.Join(scopeErr, err)
	}
	return examine(ctx, cfg, func(m *module, st *state, facts *plan.Terraform) error {
		facts.TargetsMachines = sc.targetsMachines(st, m.config)
		return m.inspect(ctx, selection{scope: sc, state: st, owner: owners(sc, st)}, facts)
	})
}

// examine holds the module while body adds to the facts that its state gives.
func examine(ctx context.Context, cfg spec.Terraform, body func(*module, *state, *plan.Terraform) error) (facts plan.Terraform, err error) {
	m, err := locate(cfg, spec.CodeTerraformPlan, quiet)
	if err != nil {
		return facts, err
	}
	if err := m.claimSoon(ctx); err != nil {
		return facts, err
	}
	defer func() { err = errors.Join(err, m.private.release()) }()
	st, err := m.open(ctx)
	if err != nil {
		return facts, err
	}
	facts = plan.Terraform{
		Lineage: st.lineage, Serial: st.serial, Workspace: m.workspace,
		Machines: machines(st.objects, st.sources), Clusters: clusters(st.objects),
	}
	err = body(m, st, &facts)
	return facts, err
}

func (m *module) claimSoon(ctx context.Context) (err error) {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	m.private, err = claim(limited, m.home.dir, quiet)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return problem(spec.CodeTerraformLocked, "Try again when it has ended.", "gave up %v", err)
	}
	return err
}

func (m *module) inspect(ctx context.Context, sel selection, facts *plan.Terraform) error {
	t, err := m.try(ctx, sel, sel.broadTargets())
	facts.Changes = t.changes(t.leaving())
	facts.Kept = addresses(sel.spared())
	facts.Machines = machines(t.refreshed(), sel.state.sources)
	facts.Notes = t.notes(m.config)
	if ctx.Err() != nil || hasCode(err, spec.CodeTerraformConfig) {
		return err // what is declared is not known for sure
	}
	return errors.Join(sel.scope.checkTargets(sel.state, m.config), m.checkScope(sel), err)
}

// checkScope has the checks that hold at every stage of a teardown.
func (m *module) checkScope(sel selection) error {
	err := sel.scope.checkKeep(sel.state, m.config)
	if sel.scope.all {
		return errors.Join(err, checkOneCluster(sel.state.objects))
	}
	return err
}
