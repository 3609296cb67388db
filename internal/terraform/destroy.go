package terraform

import (
	"context"
	"errors"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// Job is what was approved, from Inspect's facts.
type Job struct {
	Lineage   string        `json:"lineage,omitempty"`
	Workspace string        `json:"workspace,omitempty"`
	Approved  []plan.Change `json:"approved,omitempty"`
	// InClusterOnly limits the call to the resources that live inside a cluster.
	InClusterOnly bool `json:"inClusterOnly,omitempty"`
}

// Result is what one call of Destroy did.
type Result struct {
	// Destroyed counts the objects that left the state, with those that were found gone.
	Destroyed int `json:"destroyed"`
	// Unapproved are changes inside the targets that the job lacks. If there are any, nothing was applied.
	Unapproved []plan.Change `json:"unapproved,omitempty"`
}

const fixReplan = "Find out why. To destroy what is there now, cancel this run and start a new one."

// Destroy destroys what both cfg and the job cover. It can be repeated, and returns only when Terraform has ended.
func Destroy(ctx context.Context, cfg spec.Terraform, job Job, progress func(string)) (result Result, err error) {
	sc, scopeErr := parseScope(cfg)
	m, err := locate(cfg, spec.CodeTerraformFailed, progress)
	if err := errors.Join(scopeErr, err); err != nil {
		return result, err
	}
	if m.workspace != job.Workspace {
		return result, problem(spec.CodeIdentityChanged, "Set terraform.workspace to the approved one.",
			"the Terraform workspace is %q, but %q was approved", m.workspace, job.Workspace)
	}
	if m.private, err = claim(ctx, m.home.dir, progress); err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, m.private.release()) }()
	progress("waiting for Terraform's plan")
	st, err := m.open(ctx)
	if err != nil {
		return result, err
	}
	if err := checkLineage(st, job.Lineage); err != nil {
		return result, err
	}
	return m.destroy(ctx, job.selection(sc, st), job)
}

func checkLineage(st *state, approved string) error {
	if st.lineage == approved {
		return nil
	}
	return problem(spec.CodeIdentityChanged, fixReplan,
		"this is not the Terraform state that was approved: its lineage is %q, not %q", st.lineage, approved)
}

// selection takes an indexed target's own resources from the approval: after a partial apply the
// owner may be gone, and the evidence with it.
func (j Job) selection(sc scope, st *state) selection {
	sel := selection{scope: sc, state: st, owner: map[key]string{}, inClusterOnly: j.InClusterOnly}
	current := owners(sc, st)
	for _, c := range j.Approved {
		k := key{c.Address, c.Deposed}
		if o := st.byKey[k]; o == nil || sc.keeps(o.addr) {
			continue
		}
		sel.owner[k] = current[k]
		if owner, err := address.Parse(c.Owner); err == nil && sc.names(owner) {
			sel.owner[k] = c.Owner
		}
	}
	return sel
}

func (m *module) destroy(ctx context.Context, sel selection, job Job) (Result, error) {
	if err := m.checkScope(sel); err != nil || len(sel.doomed()) == 0 {
		return Result{}, err
	}
	targets := sel.broadTargets()
	t, err := m.try(ctx, sel, targets)
	if targets == nil && hasCode(err, spec.CodeTerraformFailed) {
		// Perhaps it was over something that only reads from the cluster, which is gone by now.
		t, err = m.try(ctx, sel, sel.targets())
	}
	if err != nil {
		return Result{}, err
	}
	unapproved, err := job.compare(t.changes(t.planned))
	if err != nil || len(unapproved) > 0 {
		return Result{Unapproved: unapproved}, err
	}
	if t.copy != nil {
		err = t.copy.apply(ctx, t)
	} else {
		err = m.applyPlan(ctx, m.home.data)
	}
	if err != nil {
		return Result{}, err
	}
	return m.confirm(ctx, t.leaving())
}

// compare returns the changes that the job lacks, or refuses those that would hit another object.
func (j Job) compare(changes []plan.Change) (unapproved []plan.Change, err error) {
	approved := map[key]plan.Change{}
	for _, c := range j.Approved {
		approved[key{c.Address, c.Deposed}] = c
	}
	var swapped []string
	for _, c := range changes {
		switch was, ok := approved[key{c.Address, c.Deposed}]; {
		case ok && was.Identity != c.Identity:
			swapped = append(swapped, c.Address)
		case !ok || was.Action != c.Action:
			unapproved = append(unapproved, c)
		}
	}
	if len(swapped) > 0 {
		return nil, problem(spec.CodeIdentityChanged, fixReplan, "the id, name or UUID is not what was approved for %s", few(swapped))
	}
	return unapproved, nil
}

func (m *module) confirm(ctx context.Context, leaving []*object) (Result, error) {
	st, err := m.pull(ctx)
	if err != nil {
		return Result{}, err
	}
	left := filter(leaving, func(o *object) bool { return st.byKey[o.key] != nil })
	if len(left) > 0 {
		err = problem(spec.CodeTerraformFailed, "Make sure that nobody else is applying, then run the same command again.",
			"Terraform reported success, but the state still holds %s", few(addresses(left)))
	}
	return Result{Destroyed: len(leaving) - len(left)}, err
}
