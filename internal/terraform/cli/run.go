package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/supervise"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// Open makes the private folder, checks the program and the workspace, and calls body with the state.
// Commands can be run only from body.
func (r *Runner) Open(ctx context.Context, access Access, body func(*state.State) error) (err error) {
	self, err := os.Executable() // terraform-exec starts this program, as Terraform's supervisor
	if err != nil {
		return err
	}
	if r.exec, err = tfexec.NewTerraform(r.dir, self); err != nil {
		return err
	}
	// The supervisor enforces the grace period. This limit is only in case the supervisor hangs.
	if err := r.exec.SetWaitDelay(2 * GracePeriod); err != nil {
		return err
	}
	if r.private, err = newPrivateDir(ctx, r.dir, access, r.Progress); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.private.release()) }()
	if r.unit != nil {
		defer func() { err = errors.Join(err, r.leaveUnit(ctx)) }()
		if err := r.enterUnit(ctx); err != nil {
			return err
		}
	}
	if err := r.checkSaved(); err != nil {
		return err
	}
	for _, check := range []func(context.Context) error{r.checkProgram, r.checkVersion, r.checkWorkspace} {
		if err := check(ctx); err != nil {
			return err
		}
	}
	st, err := r.Pull(ctx)
	if err != nil {
		return err
	}
	return body(st)
}

// checkSaved refuses to go on while the backend's state is known to be out of date.
func (r *Runner) checkSaved() error {
	file := filepath.Join(r.home.dir, "errored.tfstate")
	if !files.Exists(file) {
		return nil
	}
	fix := fmt.Sprintf("once the backend works, run `%s`, then delete that file, which holds secrets", r.CommandLine("state push errored.tfstate"))
	if r.encrypted() { // OpenTofu encrypts the file, and pushes only a plain one
		fix = fmt.Sprintf("copy that file as terraform.tfstate into a new FOLDER that has only your encryption settings; "+
			"once the backend works, run `TF_WORKSPACE=default %s -chdir=FOLDER state pull | %s`, then delete both files",
			prose.ShellWord(r.binary), r.CommandLine("state push -"))
	}
	return fault.New(spec.CodeTerraformUnsaved, fix, "Terraform could not save its state, and left the only current copy in %s", file)
}

// run makes one call of terraform-exec under the supervisor, and turns its failure into a problem.
func (r *Runner) run(ctx context.Context, at location, verb string, call func(*jsonLog) error) error {
	task := supervise.Task{Binary: r.binary, Dir: at.dir, Group: groupIn(r.private.path), Grace: GracePeriod}
	own := r.environment(at)
	if err := r.addOptions(ctx, verb, own); err != nil {
		return err
	}
	if r.encrypted() && (verb == "plan" || verb == "show" || verb == "apply") {
		r.encryptPlan(own)
	}
	env, err := task.Env(own, tfexec.ProhibitedEnv(own)...)
	if err != nil {
		return err
	}
	if err := r.exec.SetEnv(env); err != nil {
		return err
	}
	out := &jsonLog{runner: r}
	err = call(out)
	r.exec.SetStdout(io.Discard) // or the next command's plan or state would go to out
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return r.diagnose(verb, out.errors, err)
	}
	return nil
}

// GracePeriod is how long an interrupted Terraform may take. It finishes the deletions that it has
// begun, and a cloud can take minutes over a machine.
var GracePeriod = 10 * time.Minute

// environment is the user's, less the options that run passes on itself, and less a log that has no
// file to go to, which would bury Terraform's errors.
func (r *Runner) environment(at location) map[string]string {
	env := map[string]string{}
	for name, value := range r.env {
		if !strings.HasPrefix(name, "TF_CLI_ARGS") && (!strings.HasPrefix(name, "TF_LOG") || r.env["TF_LOG_PATH"] != "") {
			env[name] = value
		}
	}
	env["CHECKPOINT_DISABLE"] = "1"
	env["TF_WORKSPACE"] = r.Workspace
	if at != r.home {
		env["TF_DATA_DIR"] = at.data
	}
	return env
}

// jsonLog reads Terraform's JSON log, of which terraform-exec writes one line at a time.
type jsonLog struct {
	runner *Runner
	errors []diagnostic
}

func (o *jsonLog) Write(line []byte) (int, error) {
	var entry struct {
		Type       string
		Diagnostic diagnostic
		Hook       struct{ Resource struct{ Addr string } }
	}
	_ = json.Unmarshal(line, &entry) // any other line comes from a wrapper script
	if o.runner.OnApply != nil && strings.HasPrefix(entry.Type, "apply_") {
		o.runner.OnApply(entry.Type, entry.Hook.Resource.Addr)
	}
	switch {
	case entry.Diagnostic.Severity == "error":
		o.errors = append(o.errors, entry.Diagnostic)
	case entry.Type == "apply_start" || entry.Type == "apply_progress":
		o.runner.Progress("waiting for Terraform: " + entry.Hook.Resource.Addr)
	}
	return len(line), nil
}
