package terraform

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/terraform-exec/tfexec"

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
