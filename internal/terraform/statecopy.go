package terraform

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// stateCopy destroys objects and spares their dependents, which Terraform has no option for.
// Terraform works on a copy of the state in which the spared depend on nothing. The real state then
// loses only what the copy has lost, so wherever this is cut off it still records all that lives.
type stateCopy struct {
	*module
	mirror site
	// workspaces is the local backend's workspace_dir.
	workspaces string
}

func (m *module) newCopy() *stateCopy {
	dir := filepath.Join(m.private.path, "mirror", m.home.dir)
	return &stateCopy{
		module:     m,
		mirror:     site{dir: dir, data: filepath.Join(dir, ".terraform")},
		workspaces: filepath.Join(m.private.path, "states"),
	}
}

func (c *stateCopy) file() string {
	return filepath.Join(c.workspaces, c.workspace, "terraform.tfstate")
}

func (c *stateCopy) load() (*state, error) {
	raw, err := os.ReadFile(c.file())
	if err != nil {
		return nil, err
	}
	st, err := c.read(raw)
	if err == nil && st.lineage == "" {
		return nil, errors.New("the private copy of the state is empty") // which is no proof that anything has gone
	}
	return st, err
}

// store also makes the backup's file, which Terraform would let everyone read.
func (c *stateCopy) store(raw []byte) error {
	if err := os.MkdirAll(filepath.Dir(c.file()), 0o700); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(c.file(), raw, 0o600), os.WriteFile(c.file()+".backup", nil, 0o600))
}

// plan refreshes in a step of its own, because a refresh puts the dependencies back.
func (c *stateCopy) plan(ctx context.Context, sel selection, spared []*object) ([]*tfjson.ResourceChange, error) {
	if err := c.probe(ctx); err != nil {
		return nil, err
	}
	if err := c.store(sel.state.raw); err != nil {
		return nil, err
	}
	if err := c.initMirror(ctx); err != nil {
		return nil, err
	}
	fresh, err := c.refresh(ctx, sel)
	if err != nil {
		return nil, err
	}
	if err := c.detach(fresh, spared); err != nil {
		return nil, err
	}
	return c.saveDestroyPlan(ctx, c.mirror, sel.targets(), false)
}

func (c *stateCopy) refresh(ctx context.Context, sel selection) (*state, error) {
	var opts []tfexec.RefreshCmdOption
	for _, file := range c.cfg.VarFiles {
		opts = append(opts, tfexec.VarFile(file))
	}
	for _, target := range sel.targets() {
		opts = append(opts, tfexec.Target(target))
	}
	if err := c.run(ctx, c.mirror, "refresh", func(out *output) error { return c.tf.RefreshJSON(ctx, out, opts...) }); err != nil {
		return nil, err
	}
	fresh, err := c.load()
	if err != nil {
		return nil, err
	}
	// An object that moved is missing from its old address, and would pass for gone.
	if moved := lists.Filter(fresh.objects, func(o *object) bool { return sel.state.byKey[o.key] == nil }); len(moved) > 0 {
		return nil, problem(spec.CodeTerraformPlan, c.fixMoves(), "the state has yet to record the move to %s", few(addresses(moved)))
	}
	return fresh, nil
}

func (c *stateCopy) detach(st *state, spared []*object) error {
	detached := keysOf(spared)
	raw, err := st.rewrite(func(k key, instance fields) bool {
		if detached[k] {
			delete(instance, "dependencies")
		}
		return true
	})
	if err != nil {
		return err
	}
	return c.store(raw)
}

// apply records what went even if the rest failed or was cancelled.
func (c *stateCopy) apply(ctx context.Context, t *trial) error {
	// Terraform finds a stale plan only by the copy, which nobody else writes.
	now, err := c.pull(ctx)
	if err != nil {
		return err
	}
	if now.lineage != t.state.lineage || now.serial != t.state.serial {
		return problem(spec.CodeTerraformFailed, "run the same command again when they have finished",
			"someone else changed the Terraform state after it was planned; nothing was destroyed")
	}
	applyErr := c.applyPlan(ctx, c.mirror.data)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Minute)
	defer cancel()
	c.progress("waiting for Terraform to save the state")
	return errors.Join(c.record(ctx, t), applyErr)
}

// record tries again when a push is refused, as it is if someone else wrote since the pull.
func (c *stateCopy) record(ctx context.Context, t *trial) error {
	after, err := c.load()
	if err != nil {
		return err
	}
	gone := lists.Filter(t.doomed(), func(o *object) bool { return after.byKey[o.key] == nil })
	for range 3 {
		if err = c.forget(ctx, t.state.lineage, gone); !fault.Is(err, spec.CodeTerraformFailed) {
			break
		}
	}
	return err
}

// forget drops objects from the real state, but none that someone has replaced meanwhile.
func (c *stateCopy) forget(ctx context.Context, lineage string, gone []*object) error {
	now, err := c.pull(ctx)
	if err != nil {
		return err
	}
	if err := checkLineage(now, lineage); err != nil {
		return err
	}
	drop := keysOf(lists.Filter(gone, func(o *object) bool {
		return now.byKey[o.key] != nil && now.byKey[o.key].identity() == o.identity()
	}))
	if len(drop) == 0 {
		return nil
	}
	raw, err := now.rewrite(func(k key, _ fields) bool { return !drop[k] })
	if err != nil {
		return err
	}
	file := filepath.Join(c.private.path, "push.tfstate")
	if err := os.WriteFile(file, raw, 0o600); err != nil {
		return err
	}
	return c.run(ctx, c.home, "state push", func(*output) error {
		return c.tf.StatePush(ctx, file, tfexec.Lock(true), tfexec.LockTimeout("30s"))
	})
}
