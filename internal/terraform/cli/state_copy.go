package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// StateCopy destroys instances and keeps their dependents, which Terraform has no option for. Terraform works on a copy of
// the state in which the kept instances depend on nothing. The real state then loses only what the copy has lost, so it
// still records everything that exists, wherever this is interrupted.
type StateCopy struct {
	*Runner
	mirror location
	// workspaces is the local backend's workspace_dir.
	workspaces string
}

// NewStateCopy returns an empty copy in the private folder.
func (r *Runner) NewStateCopy() *StateCopy {
	dir := filepath.Join(r.mirrorRoot(), r.home.dir)
	return &StateCopy{
		Runner:     r,
		mirror:     location{dir: dir, data: filepath.Join(dir, ".terraform")},
		workspaces: filepath.Join(r.private.path, "states"),
	}
}

func (r *Runner) mirrorRoot() string { return filepath.Join(r.private.path, "mirror") }

func (c *StateCopy) file() string {
	return filepath.Join(c.workspaces, c.Workspace, "terraform.tfstate")
}

// load reads the copy. Only OpenTofu can read an encrypted one.
func (c *StateCopy) load(ctx context.Context) (st *state.State, err error) {
	if c.encrypted() {
		st, err = c.pull(ctx, c.mirror)
	} else if raw, readErr := files.Read(c.file(), files.MaxState); readErr != nil {
		return nil, readErr
	} else {
		st, err = c.parseState(raw)
	}
	if err == nil && st.Lineage == "" {
		return nil, errors.New("the private copy of the state is empty") // which is no proof that anything has gone
	}
	return st, err
}

// store writes the copy. OpenTofu encrypts it as it does the real state.
func (c *StateCopy) store(ctx context.Context, raw []byte) error {
	if c.encrypted() {
		return c.push(ctx, c.mirror, raw, tfexec.Force(true))
	}
	return os.WriteFile(c.file(), raw, 0o600)
}

// create makes the copy's files, which Terraform would make readable by everyone.
func (c *StateCopy) create() error {
	if err := errors.Join(os.RemoveAll(c.workspaces), os.RemoveAll(c.mirrorRoot()), os.MkdirAll(filepath.Dir(c.file()), 0o700)); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(c.file(), nil, 0o600), os.WriteFile(c.file()+".backup", nil, 0o600))
}

// Plan saves the destroy plan. It refreshes in a command of its own, since a plan's refresh would restore the dependencies,
// and fail on any expression that refers to what has gone.
func (c *StateCopy) Plan(ctx context.Context, sel state.Selection, keptDependents []*state.Instance) (*tfjson.Plan, error) {
	if err := c.Probe(ctx); err != nil {
		return nil, err
	}
	if err := c.create(); err != nil {
		return nil, err
	}
	if err := c.buildMirror(); err != nil {
		return nil, fmt.Errorf("mirror %s: %w", c.section.Dir, err)
	}
	fresh, err := c.refreshTwins(ctx, sel)
	if err != nil && strings.Contains(err.Error(), "initialization required") { // which the probe did not need
		return nil, misconfigured("rename the override file that sets a backend, so that it sorts before "+overrideFile,
			"cannot point Terraform at a copy of the state")
	} else if err != nil {
		return nil, err
	}
	raw, err := fresh.FromTwins(sel.ToDestroy(), keptDependents)
	if err != nil {
		return nil, err
	}
	if err := c.store(ctx, raw); err != nil {
		return nil, err
	}
	saved, err := c.savePlan(ctx, c.mirror, destroyOptions(sel.Targets(), false))
	if err != nil {
		return nil, err
	}
	if changed := state.WithAnotherProvider(sel.ToDestroy(), saved); len(changed) > 0 {
		return nil, fault.New(spec.CodeTerraformPlan,
			fmt.Sprintf("undo that change; or, if the new one has the same region and account, record it with `%s`", c.CommandLine("apply -refresh-only")),
			"the configuration gives %s another provider than the state records", few(state.Addresses(changed)))
	}
	return saved, nil
}

func (c *StateCopy) refreshTwins(ctx context.Context, sel state.Selection) (*state.State, error) {
	raw, err := sel.State.WithTwins(sel.ToDestroy())
	if err != nil {
		return nil, err
	}
	if err := c.store(ctx, raw); err != nil {
		return nil, err
	}
	err = c.run(ctx, c.mirror, "refresh", func(out *jsonLog) error {
		err := c.exec.RefreshJSON(ctx, out, tfexec.Target(state.TwinModule))
		for i := range out.errors {
			out.errors[i].Address = state.OriginalOf(out.errors[i].Address, sel.ToDestroy())
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	fresh, err := c.load(ctx)
	if err != nil {
		return nil, err
	}
	// An instance that moved is missing from its old address, and would look destroyed.
	moved := lists.Filter(fresh.Instances, func(o *state.Instance) bool { return sel.State.ByKey[o.Key] == nil && !o.IsTwin() })
	if len(moved) > 0 {
		return nil, fault.New(spec.CodeTerraformPlan, c.fixMoves(), "the state has not yet recorded the move to %s", few(state.Addresses(moved)))
	}
	return fresh, nil
}

// Apply applies the plan, and records in the real state what was destroyed, even after a failure or a cancellation.
func (c *StateCopy) Apply(ctx context.Context, sel state.Selection) error {
	// Terraform finds a stale plan only by the copy, which nobody else writes.
	now, err := c.Pull(ctx)
	if err != nil {
		return err
	}
	if now.Lineage != sel.State.Lineage || now.Serial != sel.State.Serial {
		return fault.New(spec.CodeTerraformFailed, "run the same command again when they have finished",
			"someone else changed the Terraform state after it was planned; nothing was destroyed")
	}
	applyErr := c.applyWith(ctx, c.mirror.data)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Minute)
	defer cancel()
	c.Progress("waiting for Terraform to save the state")
	return errors.Join(c.recordDestroyed(ctx, sel), applyErr)
}

// recordDestroyed tries again when a push is refused, as it is if someone else wrote since the pull.
func (c *StateCopy) recordDestroyed(ctx context.Context, sel state.Selection) error {
	after, err := c.load(ctx)
	if err != nil {
		return err
	}
	gone := lists.Filter(sel.ToDestroy(), func(o *state.Instance) bool { return after.ByKey[o.Key] == nil })
	for range 3 {
		if err = c.removeFromState(ctx, sel.State.Lineage, gone); !fault.Is(err, spec.CodeTerraformFailed) {
			break
		}
	}
	return err
}

// removeFromState drops instances from the real state, but none that someone has replaced meanwhile.
func (c *StateCopy) removeFromState(ctx context.Context, lineage string, gone []*state.Instance) error {
	now, err := c.Pull(ctx)
	if err != nil {
		return err
	}
	if err := now.CheckLineage(lineage); err != nil {
		return err
	}
	drop := lists.Filter(gone, func(o *state.Instance) bool {
		return now.ByKey[o.Key] != nil && now.ByKey[o.Key].Identity() == o.Identity()
	})
	if len(drop) == 0 {
		return nil
	}
	raw, err := now.Without(drop)
	if err != nil {
		return err
	}
	return c.push(ctx, c.home, raw)
}
