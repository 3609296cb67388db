package terraform

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/sundown/sundown/internal/secret"
	"github.com/sundown/sundown/internal/terraform/supervise"
)

// grace is how long an interrupted Terraform may take. It finishes the deletions that it has
// begun, and a cloud can take minutes over a machine.
var grace = 10 * time.Minute

// run makes one call of terraform-exec at a site, and turns its failure into a problem.
func (m *module) run(ctx context.Context, at site, verb string, call func(*output) error) error {
	order := supervise.Order{Binary: m.binary, Dir: at.dir, Group: groupIn(m.private.path), Grace: grace, Caller: os.Getpid()}
	own := m.environment(at)
	if verb == "plan" || verb == "refresh" {
		args, err := m.args.merged(m.ordinary)
		if err != nil {
			return err
		}
		own["TF_CLI_ARGS_"+verb] = args.String()
	}
	env, err := order.Env(own, tfexec.ProhibitedEnv(own)...)
	if err != nil {
		return err
	}
	if err := m.tf.SetEnv(env); err != nil {
		return err
	}
	out := &output{progress: m.progress, watch: m.watch}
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

// environment is the user's, less the options that run passes on itself, and less a log that has no
// file to go to, which would bury Terraform's errors.
func (m *module) environment(at site) map[string]string {
	env := map[string]string{}
	for _, entry := range secret.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if !strings.HasPrefix(name, "TF_CLI_ARGS") && (!strings.HasPrefix(name, "TF_LOG") || os.Getenv("TF_LOG_PATH") != "") {
			env[name] = value
		}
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
	watch    func(event, address string)
	errors   []diagnostic
}

func (o *output) Write(line []byte) (int, error) {
	var entry struct {
		Type       string
		Diagnostic diagnostic
		Hook       struct{ Resource struct{ Addr string } }
	}
	_ = json.Unmarshal(line, &entry) // any other line is a wrapper's chatter
	if o.watch != nil && strings.HasPrefix(entry.Type, "apply_") {
		o.watch(entry.Type, entry.Hook.Resource.Addr)
	}
	switch {
	case entry.Diagnostic.Severity == "error":
		o.errors = append(o.errors, entry.Diagnostic)
	case entry.Type == "apply_start" || entry.Type == "apply_progress":
		o.progress("waiting for Terraform: " + entry.Hook.Resource.Addr)
	}
	return len(line), nil
}
