package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/terraform/terragrunt"
	"github.com/sundown/sundown/spec"
)

// holdForPlans holds the user's own command, since inputs, mocks and protection all depend on it.
// But its hooks may change things, so where it has any, plan is held until there is an approved plan to apply.
func (r *Runner) holdForPlans(ctx context.Context) error {
	u, command := r.unit, string(r.purpose)
	if len(u.hooks) == 0 {
		return r.hold(ctx, r.failure, command)
	}
	if u.config.Excludes(command) {
		return r.diagnoseUnit(terragrunt.ErrSkipped, r.failure, "")
	}
	if u.config.MocksOnlyIn("plan", command) {
		// Terragrunt does not say whether it used a mock. This command gets none, so it fails if one is needed.
		if err := r.hold(ctx, r.failure, "providers"); err != nil {
			return err
		}
	}
	if r.purpose == ToDestroy {
		return r.hold(ctx, r.failure, "plan", "-destroy")
	}
	return r.hold(ctx, r.failure, "plan")
}

// hold ends the command that is held, and starts another.
func (r *Runner) hold(ctx context.Context, code spec.Code, command string, options ...string) (err error) {
	if err := r.finishHeld(ctx); err != nil {
		return err
	}
	r.unit.held, err = r.unit.Hold(ctx, r.binary, r.private.path, command, options...)
	return r.diagnoseUnit(err, code, r.fixUnit())
}

// holdForApply has Terragrunt run the hooks that come before the user's own command.
func (r *Runner) holdForApply(ctx context.Context) error {
	u := r.unit
	if u == nil || len(u.hooks) == 0 || r.DeferHooks {
		return nil
	}
	r.Progress("waiting for Terragrunt's hooks")
	if err := r.finishHeld(ctx); err != nil {
		return err
	}
	held, err := u.Hold(ctx, r.binary, r.private.path, string(r.purpose))
	if err != nil {
		return r.diagnoseUnit(err, spec.CodeHookFailed, "fix that, then run the same command again")
	}
	u.held, u.applying = held, true
	// Credentials are the new ones. Variables must stay those of the saved plan.
	r.learnEnvironment(held.Env)
	for name, value := range held.Env {
		if !strings.HasPrefix(name, "TF_VAR_") {
			r.env[name] = value
		}
	}
	return nil
}

// finishHeld reports only a hook that failed after a good apply. Those after a plan may look for a file that Sundown did not write.
func (r *Runner) finishHeld(ctx context.Context) error {
	u := r.unit
	if u.held == nil {
		return nil
	}
	err := u.held.Finish(ctx, u.failed)
	u.held = nil
	if _, itsOwn := errors.AsType[terragrunt.Error](err); itsOwn && (!u.applying || u.failed) {
		return nil
	}
	return r.diagnoseUnit(err, spec.CodeHookFailed,
		"Terraform has finished, and the hook will not run again: do its work yourself, then run the same command again")
}

// CheckHooksRan is for a call that finds its work done by an attempt which never reported. The hooks that follow Terraform
// cannot run without those before it, and neither kind need be safe to repeat.
func (r *Runner) CheckHooksRan() error {
	if r.unit == nil || r.DeferHooks {
		return nil
	}
	names := lists.Map(r.unit.config.AfterHooks(string(r.purpose)), func(h terragrunt.Hook) string { return h.Name })
	if len(names) == 0 {
		return nil
	}
	return fault.New(spec.CodeHookFailed, "they will not run again: do any work that is missing yourself, then run the same command again",
		"Terraform finished in an attempt that was cut off, so the unit's hooks after %s may not have run: %s", r.purpose, few(names))
}

// Notes are what an operator should know of the way that Terraform will be run.
func (r *Runner) Notes() []string {
	if r.unit == nil || len(r.unit.hooks) == 0 {
		return nil
	}
	when := map[Purpose]string{ToDestroy: "around Terraform's last step", ToApply: "around each of Terraform's steps"}[r.purpose]
	if r.AllBeforeDrain {
		when = "around the last part of Terraform's release, before the cluster is deleted or purged"
	}
	names := lists.Map(r.unit.hooks, func(h terragrunt.Hook) string { return h.Name })
	return []string{fmt.Sprintf("Terragrunt runs the unit's hooks for %s %s: %s", r.purpose, when, few(names))}
}
