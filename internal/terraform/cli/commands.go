package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// Pull reads the state from the backend.
func (r *Runner) Pull(ctx context.Context) (*state.State, error) { return r.pull(ctx, r.home) }

func (r *Runner) pull(ctx context.Context, at location) (*state.State, error) {
	var raw string
	err := r.run(ctx, at, "state pull", func(*jsonLog) (err error) {
		raw, err = r.exec.StatePull(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	return r.parseState([]byte(raw))
}

// parseState parses a state and learns its secrets.
func (r *Runner) parseState(raw []byte) (*state.State, error) {
	if len(raw) > int(files.MaxState) {
		return nil, misconfigured("check terraform.dir and terraform.workspace, or split the state", "%s is larger than its limit of %s", r.DescribeState(), files.MaxState)
	}
	s, err := state.Parse(raw)
	if err == nil {
		r.Secrets.AddState(s)
	}
	return s, err
}

func (r *Runner) planFile() string { return filepath.Join(r.private.path, "saved.tfplan") }

const defaultParallelism = 10

func (r *Runner) runPlan(ctx context.Context, at location, opts []tfexec.PlanOption) error {
	parallelism := cmp.Or(r.args.parallelism, defaultParallelism)
	if parallelism == defaultParallelism && r.mayRunRemotely() {
		// A workspace with remote runs refuses any other number before it queues a run, which is how Sundown detects it.
		parallelism--
	}
	opts = append(opts, tfexec.Parallelism(parallelism), tfexec.LockTimeout(r.args.lockTimeout))
	return r.run(ctx, at, "plan", func(out *jsonLog) error {
		_, err := r.exec.PlanJSON(ctx, out, opts...)
		return err
	})
}

// savePlan makes a plan, and returns what the saved file holds.
func (r *Runner) savePlan(ctx context.Context, at location, opts []tfexec.PlanOption) (saved *tfjson.Plan, err error) {
	if err := os.WriteFile(r.planFile(), nil, 0o600); err != nil {
		return nil, err
	}
	if err := r.runPlan(ctx, at, append(opts, tfexec.Out(r.planFile()))); err != nil {
		return nil, err
	}
	err = r.run(ctx, at, "show", func(*jsonLog) (err error) {
		saved, err = r.exec.ShowPlanFile(ctx, r.planFile(), tfexec.JSONNumber(true))
		return err
	})
	if err != nil {
		return nil, err
	}
	r.Secrets.AddPlan(saved)
	return saved, nil
}

// destroyOptions are the options of a destroy plan. With no targets it is for everything.
func destroyOptions(targets []string, refresh bool) []tfexec.PlanOption {
	opts := []tfexec.PlanOption{tfexec.Destroy(true), tfexec.Refresh(refresh)}
	for _, target := range targets {
		opts = append(opts, tfexec.Target(target))
	}
	return opts
}

// PlanDestroy saves a destroy plan. With no targets it is for everything.
func (r *Runner) PlanDestroy(ctx context.Context, targets []string) (*tfjson.Plan, error) {
	r.forApply = false
	return r.savePlan(ctx, r.home, destroyOptions(targets, true))
}

// PlanApply saves the plan that `terraform apply` would make.
func (r *Runner) PlanApply(ctx context.Context, opts ...tfexec.PlanOption) (*tfjson.Plan, error) {
	r.forApply = true
	return r.savePlan(ctx, r.home, opts)
}

// Probe makes an empty plan against the real backend. That reveals a held lock, a missing variable or a pending move when no
// other plan is made there.
func (r *Runner) Probe(ctx context.Context) error {
	r.forApply = false
	return r.runPlan(ctx, r.home, destroyOptions([]string{"sundown_nothing.at_all"}, false))
}

// Apply applies the plan that was saved last.
func (r *Runner) Apply(ctx context.Context) error {
	r.failure = spec.CodeTerraformFailed
	return r.applyWith(ctx, r.home.data)
}

// applyWith applies with the backend that a data folder names. Provisioners always run in the user's own folder.
func (r *Runner) applyWith(ctx context.Context, data string) error {
	if err := r.holdForApply(ctx); err != nil {
		return err
	}
	err := r.run(ctx, location{dir: r.home.dir, data: data}, "apply", func(out *jsonLog) error {
		return r.exec.ApplyJSON(ctx, out, tfexec.DirOrPlan(r.planFile()),
			tfexec.Parallelism(cmp.Or(r.args.parallelism, defaultParallelism)), tfexec.LockTimeout(r.args.lockTimeout))
	})
	if r.unit != nil {
		r.unit.failed = err != nil
	}
	if unsaved := r.checkSaved(); unsaved != nil {
		return errors.Join(unsaved, ctx.Err())
	}
	return err
}
