package terraform

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/terraform/supervise"
)

// grace is how long an interrupted Terraform may take. It finishes the deletions that it has
// begun, and a cloud can take minutes over a machine.
var grace = 10 * time.Minute

// run makes one call of terraform-exec at a site, and turns its failure into a problem.
func (m *module) run(ctx context.Context, at site, verb string, call func(*output) error) error {
	order := supervise.Order{Binary: m.binary, Dir: at.dir, Group: groupIn(m.private.path), Grace: grace, Caller: os.Getpid()}
	env, err := order.Env(m.environment(at))
	if err != nil {
		return err
	}
	if err := m.tf.SetEnv(tfexec.CleanEnv(env)); err != nil {
		return err
	}
	out := &output{progress: m.progress}
	err = call(out)
	m.tf.SetStdout(io.Discard) // or the next command's plan or state would go to out
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return m.diagnose(verb, out.errors, err)
	}
	return nil
}

func (m *module) environment(at site) map[string]string {
	env := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	env["CHECKPOINT_DISABLE"] = "1"
	env["TF_WORKSPACE"] = m.workspace
	if at != m.home {
		env["TF_DATA_DIR"] = at.data
	}
	return env
}

// output reads Terraform's JSON log, of which terraform-exec writes one line at a time.
type output struct {
	progress func(string)
	errors   []diagnostic
}

func (o *output) Write(line []byte) (int, error) {
	var entry struct {
		Type       string
		Diagnostic diagnostic
		Hook       struct{ Resource struct{ Addr string } }
	}
	_ = json.Unmarshal(line, &entry) // any other line is a wrapper's chatter
	switch {
	case entry.Diagnostic.Severity == "error":
		o.errors = append(o.errors, entry.Diagnostic)
	case entry.Type == "apply_start" || entry.Type == "apply_progress":
		o.progress("waiting for Terraform: " + entry.Hook.Resource.Addr)
	}
	return len(line), nil
}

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

func (m *module) runPlan(ctx context.Context, at site, opts []tfexec.PlanOption) error {
	for _, file := range m.cfg.VarFiles {
		opts = append(opts, tfexec.VarFile(file))
	}
	return m.run(ctx, at, "plan", func(out *output) error {
		_, err := m.tf.PlanJSON(ctx, out, opts...)
		return err
	})
}

// save makes a plan, and returns what the saved file holds.
func (m *module) save(ctx context.Context, at site, opts []tfexec.PlanOption) (saved *tfjson.Plan, err error) {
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

// savePlan saves a destroy plan, and returns its changes.
func (m *module) savePlan(ctx context.Context, at site, targets []string, refresh bool) ([]*tfjson.ResourceChange, error) {
	saved, err := m.save(ctx, at, destroying(targets, refresh))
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
	err := m.run(ctx, site{dir: m.home.dir, data: data}, "apply", func(out *output) error {
		return m.tf.ApplyJSON(ctx, out, tfexec.DirOrPlan(m.planFile()))
	})
	if unsaved := m.checkSaved(); unsaved != nil {
		return errors.Join(unsaved, ctx.Err())
	}
	return err
}
