package terraform

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"
)

func (m *module) pull(ctx context.Context) (*state, error) {
	var raw string
	err := m.run(ctx, m.home, "state pull", func(*output) (err error) {
		raw, err = m.tf.StatePull(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	return m.read([]byte(raw))
}

// read parses a state and learns its secrets.
func (m *module) read(raw []byte) (*state, error) {
	s, err := parseState(raw)
	if err == nil {
		m.secrets.addState(s)
	}
	return s, err
}

func (m *module) planFile() string { return filepath.Join(m.private.path, "saved.tfplan") }

const defaultParallelism = 10

func (m *module) runPlan(ctx context.Context, at site, opts []tfexec.PlanOption) error {
	for _, file := range m.cfg.VarFiles {
		opts = append(opts, tfexec.VarFile(file))
	}
	args, err := m.args.merged(m.ordinary)
	if err != nil {
		return err
	}
	parallelism := cmp.Or(args.parallelism, defaultParallelism)
	if parallelism == defaultParallelism && m.mayRunRemotely() {
		// A workspace with remote runs refuses any other number before it queues a run, and so gives itself away.
		parallelism--
	}
	opts = append(opts, tfexec.Parallelism(parallelism), tfexec.LockTimeout(args.lockTimeout))
	return m.run(ctx, at, "plan", func(out *output) error {
		_, err := m.tf.PlanJSON(ctx, out, opts...)
		return err
	})
}

// savePlan makes a plan, and returns what the saved file holds.
func (m *module) savePlan(ctx context.Context, at site, opts []tfexec.PlanOption) (saved *tfjson.Plan, err error) {
	if err := os.WriteFile(m.planFile(), nil, 0o600); err != nil {
		return nil, err
	}
	if err := m.runPlan(ctx, at, append(opts, tfexec.Out(m.planFile()))); err != nil {
		return nil, err
	}
	err = m.run(ctx, at, "show", func(*output) (err error) {
		saved, err = m.tf.ShowPlanFile(ctx, m.planFile(), tfexec.JSONNumber(true))
		return err
	})
	if err != nil {
		return nil, err
	}
	m.secrets.addPlan(saved)
	return saved, nil
}

// destroying are the options of a destroy plan. With no targets it is for everything.
func destroying(targets []string, refresh bool) []tfexec.PlanOption {
	opts := []tfexec.PlanOption{tfexec.Destroy(true), tfexec.Refresh(refresh)}
	for _, target := range targets {
		opts = append(opts, tfexec.Target(target))
	}
	return opts
}

// saveDestroyPlan saves a destroy plan, and returns its changes.
func (m *module) saveDestroyPlan(ctx context.Context, at site, targets []string, refresh bool) ([]*tfjson.ResourceChange, error) {
	saved, err := m.savePlan(ctx, at, destroying(targets, refresh))
	if err != nil {
		return nil, err
	}
	return saved.ResourceChanges, nil
}

// probe plans nothing against the real backend. That shows a held lock, a missing variable or a
// pending move where no other plan would.
func (m *module) probe(ctx context.Context) error {
	return m.runPlan(ctx, m.home, destroying([]string{"sundown_nothing.at_all"}, false))
}

// applyPlan applies the saved plan. Provisioners always run in the user's own folder.
func (m *module) applyPlan(ctx context.Context, data string) error {
	args, err := m.args.merged(m.ordinary)
	if err != nil {
		return err
	}
	err = m.run(ctx, site{dir: m.home.dir, data: data}, "apply", func(out *output) error {
		return m.tf.ApplyJSON(ctx, out, tfexec.DirOrPlan(m.planFile()),
			tfexec.Parallelism(cmp.Or(args.parallelism, defaultParallelism)), tfexec.LockTimeout(args.lockTimeout))
	})
	if unsaved := m.checkSaved(); unsaved != nil {
		return errors.Join(unsaved, ctx.Err())
	}
	return err
}
