package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/terraform/config"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/internal/terraform/terragrunt"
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
