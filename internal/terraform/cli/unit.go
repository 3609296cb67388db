package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/terraform/config"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/internal/terraform/terragrunt"
	"github.com/sundown/sundown/spec"
)

// unit is what a runner has if terraform.dir is a Terragrunt unit. Its root module is known only inside Open.
type unit struct {
	terragrunt.Unit
	lock   *flock.Flock
	config *terragrunt.Config
	held   *terragrunt.Held
	// hooks are those of the runner's purpose. They run only around an apply, and applying is set from then on.
	hooks            []terragrunt.Hook
	applying, failed bool
	// stableHooks is what an approval covers of the hooks.
	stableHooks []terragrunt.Hook
}

// IsUnit reports whether terraform.dir is a Terragrunt unit.
func (r *Runner) IsUnit() bool { return r.unit != nil }

// findUnit takes terraform.binary for Terragrunt if it has that name, and else for the program that Terragrunt runs.
func (r *Runner) findUnit(env map[string]string) error {
	program := "terragrunt"
	if terragrunt.IsProgram(r.section.Binary) {
		program = r.section.Binary
	} else if r.section.Binary != "" {
		if err := r.useFirstOf(r.section.Binary); err != nil {
			return err
		}
		env[terragrunt.PathVariable] = r.binary
	}
	path, err := exec.LookPath(program)
	if err != nil {
		return misconfigured("install Terragrunt where Sundown runs, or set terraform.binary to its path",
			"%s is a Terragrunt unit, and there is no program %s", r.section.Dir, program)
	}
	if r.section.Workspace != "" && env["TF_WORKSPACE"] == "" {
		env["TF_WORKSPACE"] = r.section.Workspace
	}
	path, err = filepath.Abs(path)
	r.unit = &unit{Unit: terragrunt.Unit{Program: path, Dir: r.dir, Env: env}}
	return err
}

// enterUnit has Terragrunt prepare the root module, and reads that.
func (r *Runner) enterUnit(ctx context.Context) error {
	u := r.unit
	// Even a call that only reads has Terragrunt rewrite the files that another may be planning with.
	u.lock = flock.New(config.UnitFile(r.dir), flock.SetFlag(os.O_RDONLY))
	err := waitUntilClear(ctx, r.Progress, func() (string, error) {
		if free, err := u.lock.TryLock(); !free {
			return "another run in " + r.dir, err
		}
		return "", nil
	})
	if err != nil {
		return err
	}
	r.Progress("waiting for Terragrunt")
	if err := r.renderUnit(ctx); err != nil {
		return err
	}
	if r.purpose != ToRead {
		u.config.AwaitNextSecond()
	}
	if err := r.holdForPlans(ctx); err != nil {
		return err
	}
	for _, hook := range u.hooks { // or the last step would be the first to find out
		if err := hook.Check(u.held); err != nil {
			return misconfigured("install it where Sundown runs, or correct the hook", "the unit's hook %s cannot run: %v", hook.Name, err)
		}
	}
	command := string(r.purpose)
	env := u.Environment(u.config, command, u.held)
	r.learnEnvironment(env)
	again := u.config
	if r.purpose != ToRead && u.config.NeedsSecondRender(command) {
		if again, err = u.Render(ctx, r.binary, r.renderDir()); err != nil {
			return r.diagnoseUnit(err, r.failure, r.fixUnit())
		}
	}
	u.stableHooks = u.config.StableHooks(again, command)
	return r.load(config.Root{Dir: u.held.Dir, Env: env, Volatile: u.Volatile(u.config, again, command, u.held)}, u.config.Arguments(command, u.held))
}

func (r *Runner) renderUnit(ctx context.Context) error {
	u := r.unit
	if err := r.renderAndFindBinary(ctx); err != nil {
		return r.diagnoseUnit(err, r.failure, r.fixUnit()+"; Sundown needs Terragrunt "+terragrunt.Oldest+" or later")
	}
	// The error of a hook quotes its arguments.
	for _, values := range []map[string]json.RawMessage{u.config.Inputs, u.config.Locals} {
		for name, raw := range values {
			var value any
			_ = state.DecodeJSON(raw, &value) // it was read as JSON
			r.Secrets.AddValue(name, value, false)
		}
	}
	if r.purpose != ToRead {
		// A hook that is hidden by another's name would run before any approval.
		if repeated, err := u.RepeatedHook(ctx, r.binary, r.renderDir(), u.config); err != nil {
			return r.diagnoseUnit(err, r.failure, r.fixUnit())
		} else if repeated != "" {
			return misconfigured("give each hook a name of its own",
				"the unit %s has more than one %s, and Terragrunt tells only when the last one runs", r.section.Dir, repeated)
		}
		u.hooks = u.config.Hooks(string(r.purpose))
	}
	return nil
}

// renderDir is apart from the private folder itself, where a command may be held at the same time.
func (r *Runner) renderDir() string { return filepath.Join(r.private.path, "render") }

// renderAndFindBinary renders twice if a dependency needs the program, and only the unit can name that.
func (r *Runner) renderAndFindBinary(ctx context.Context) (err error) {
	u := r.unit
	named := cmp.Or(u.Env[terragrunt.PathVariable], u.Env["TERRAGRUNT_TFPATH"])
	program := named
	if named == "" {
		blind, err := u.Render(ctx, "", r.renderDir())
		switch {
		case err == nil && !files.Exists(filepath.Join(r.renderDir(), withheldFile)):
			u.config = blind
			return r.useForUnit(blind.Binary)
		case err == nil:
			program = blind.Binary
		case r.useForUnit("") != nil: // with a program it gets a second try, since it may have failed for want of one
			return err
		}
	}
	if err := r.useForUnit(program); err != nil {
		return err
	}
	if u.config, err = u.Render(ctx, r.binary, r.renderDir()); err != nil {
		return err
	}
	return r.useForUnit(cmp.Or(named, u.config.Binary))
}

func (r *Runner) useForUnit(named string) error {
	if named != "" {
		return r.useFirstOf(named)
	}
	return r.useFirstOf("tofu", "terraform") // in Terragrunt's own order
}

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

func (r *Runner) leaveUnit(ctx context.Context) error {
	err := r.finishHeld(ctx)
	for _, a := range slices.Concat(absences(r.private.path), absences(r.renderDir())) {
		terragrunt.RequireInit(a.Dir) // it may take the init that was left out for done
	}
	return errors.Join(err, r.unit.lock.Close())
}

func (r *Runner) learnEnvironment(env map[string]string) {
	for name, value := range env {
		if !strings.HasPrefix(name, "TF_VAR_") { // the configuration knows those better
			r.Secrets.AddNamed([]string{name}, value)
		}
	}
}

func (r *Runner) fixUnit() string {
	return fmt.Sprintf("fix that; `%s` shows all of it", r.CommandLine("plan"))
}

var noOutputs = regexp.MustCompile(`(\S+) is a dependency of \S+ but detected no outputs`)

// diagnoseUnit turns a failure of Terragrunt into a problem, and returns any other error as it is.
func (r *Runner) diagnoseUnit(err error, code spec.Code, fix string) error {
	failed, ok := errors.AsType[terragrunt.Error](err)
	switch {
	case errors.Is(err, terragrunt.ErrSkipped):
		return misconfigured("if it is to run, take out its skip or exclude", "Terragrunt does not run %s in %s: %v", r.purpose, r.section.Dir, terragrunt.ErrSkipped)
	case !ok:
		return err
	case strings.Contains(failed.Output, "prevent_destroy"):
		return misconfigured("if it is to go, take prevent_destroy out of its terragrunt.hcl", "the unit %s has prevent_destroy", r.section.Dir)
	}
	if match := noOutputs.FindStringSubmatch(prose.OneLine(failed.Output)); match != nil {
		dependency, _ := filepath.EvalSymlinks(filepath.Dir(match[1]))
		for _, a := range absences(r.private.path) {
			if dependency != "" && strings.HasPrefix(a.Dir+"/", dependency+"/") {
				missing := a.describe(fmt.Sprintf("%s, a dependency of %s,", filepath.Dir(match[1]), r.section.Dir))
				return misconfigured(missing.Fix+"; if that unit has been destroyed, allow mock_outputs for the command in the dependency block", "%s", missing.Message)
			}
		}
		return misconfigured("apply that unit; if it has been destroyed, allow mock_outputs for the command in the dependency block",
			"the dependency %s of %s has no outputs", match[1], r.section.Dir)
	}
	return fault.New(code, fix, "%v: %s", failed, r.summarise([]string{withoutSource(failed.Output)}))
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

func (r *Runner) unitCommandLine(args string) string {
	program, setting := "terragrunt", ""
	if terragrunt.IsProgram(r.section.Binary) {
		program = r.section.Binary
	} else if r.section.Binary != "" {
		setting = terragrunt.PathVariable + "=" + prose.ShellWord(r.section.Binary) + " "
	}
	return fmt.Sprintf("%s%s run --working-dir %s -- %s", setting, prose.ShellWord(program), prose.ShellWord(r.section.Dir), args)
}
