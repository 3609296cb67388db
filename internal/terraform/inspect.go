// Package terraform destroys exactly what was approved, with Terraform or OpenTofu.
//
// Inspect makes a trial plan and returns facts that hold no secret. Destroy plans afresh, checks
// that plan against the approved facts, and applies it.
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
func Inspect(ctx context.Context, cfg spec.Terraform) (facts plan.Terraform, err error) {
	sc, scopeErr := parseScope(cfg)
	m, err := locate(cfg, spec.CodeTerraformPlan, quiet)
	if err != nil {
		return facts, errors.Join(scopeErr, err)
	}
	if err := m.claimSoon(ctx); err != nil {
		return facts, err
	}
	defer func() { err = errors.Join(err, m.private.release()) }()
	st, err := m.open(ctx)
	if err != nil {
		return facts, errors.Join(scopeErr, err)
	}
	facts = plan.Terraform{
		Lineage: st.lineage, Workspace: m.workspace,
		Machines: machines(st.objects, st.sources), Clusters: clusters(st.objects),
	}
	if scopeErr != nil {
		return facts, scopeErr
	}
	facts.TargetsMachines = sc.targetsMachines(st, m.config)
	err = m.inspect(ctx, selection{scope: sc, state: st, owner: owners(sc, st)}, &facts)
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
