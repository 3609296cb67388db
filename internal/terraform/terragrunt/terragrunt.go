// Package terragrunt has Terragrunt prepare a unit, and finds out how it would run Terraform there.
//
// Terragrunt is given a real command, with an interceptor in Terraform's place. It fetches the source, generates the files,
// assumes the role, runs init and calls Terraform. That call is held, while Sundown runs its own commands in the same
// folder and environment. So nothing of Terragrunt's language is evaluated here.
package terragrunt

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/sundown/sundown/internal/supervise"
)

// Unit is a folder with a terragrunt.hcl.
type Unit struct {
	// Program is Terragrunt, and Env is the user's environment.
	Program, Dir string
	Env          map[string]string
}

// Error is a run of Terragrunt that failed. Its output may hold secrets.
type Error struct{ Command, Output string }

func (e Error) Error() string { return "terragrunt " + e.Command + " failed" }

// settings keep Terragrunt to this one unit, and from creating or changing a bucket for a state that it does not find.
var settings = map[string]string{
	"TG_NON_INTERACTIVE": "true", "TG_NO_COLOR": "true", "TG_LOG_LEVEL": "error", "TG_LOG_DISABLE": "false", "TG_LOG_CUSTOM_FORMAT": "%msg",
	"TG_BACKEND_BOOTSTRAP": "false", "TG_BACKEND_REQUIRE_BOOTSTRAP": "true", "TG_DISABLE_BUCKET_UPDATE": "true",
	"TG_ALL": "false", "TG_GRAPH": "false", "CHECKPOINT_DISABLE": "1",
}

const (
	// PathVariable names the program that Terragrunt runs.
	PathVariable   = "TG_TF_PATH"
	dirVariable    = "TG_WORKING_DIR"
	markerVariable = "SUNDOWN_TERRAGRUNT_ID"
)

// process is a running Terragrunt. It dies with this program, and so do its hooks.
type process struct {
	// ended is closed once err is set.
	ended chan struct{}
	err   error
	kill  context.CancelFunc
}

func (u Unit) start(terraform string, stdout io.Writer, name string, args ...string) (*process, error) {
	env := maps.Clone(u.Env)
	maps.Copy(env, settings)
	if env[dirVariable] = u.Dir; terraform != "" {
		env[PathVariable] = terraform
	}
	ctx, kill := context.WithCancel(context.Background())
	task := supervise.Task{Binary: u.Program, Dir: u.Dir, Marker: supervise.Marker(markerVariable + "=" + rand.Text())}
	cmd, err := task.Command(ctx, supervise.EnvEntries(env), args...)
	if err != nil {
		kill()
		return nil, err
	}
	var stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	cmd.WaitDelay = time.Second // what a hook left in the background may hold the output open
	if err := cmd.Start(); err != nil {
		kill()
		return nil, err
	}
	p := &process{ended: make(chan struct{}), kill: kill}
	go func() {
		defer close(p.ended)
		defer kill()
		if err := cmd.Wait(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
			p.err = Error{Command: name, Output: stderr.String()}
		}
	}()
	return p, nil
}

func (p *process) wait(ctx context.Context) error {
	defer context.AfterFunc(ctx, p.kill)()
	if <-p.ended; ctx.Err() != nil {
		return ctx.Err()
	}
	return p.err
}

// render intercepts Terraform too, since Terragrunt runs it for the outputs of dependencies.
func (u Unit) render(ctx context.Context, terraform, private, format string) (_ []byte, err error) {
	interceptor, err := supervise.NewInterceptor(private, terraform)
	if err != nil {
		return nil, fmt.Errorf("intercept Terragrunt's calls of Terraform: %w", err)
	}
	defer func() { err = errors.Join(err, interceptor.Close()) }()
	var stdout bytes.Buffer
	// An option, since the unit may take its terraform_binary from the variable.
	p, err := u.start("", &stdout, render, render, format, "--tf-path="+interceptor.Path)
	if err != nil {
		return nil, err
	}
	err = p.wait(ctx)
	return stdout.Bytes(), err
}

// Oldest is the oldest version that is known to work. It is not checked, since some builds call their version "latest".
const Oldest = "0.79"

// Held is a command for which Terragrunt has called Terraform, and waits for it to end.
type Held struct {
	Command string
	// Dir and Env are Terraform's, and Args are its options.
	Dir  string
	Env  map[string]string
	Args []string

	process     *process
	interceptor *supervise.Interceptor
}

// ErrSkipped means that Terragrunt ended well without calling Terraform.
var ErrSkipped = errors.New("the unit is skipped or excluded")

// Hold starts a command, whose hooks Terragrunt runs. Terraform is the real program, and private a folder for the interceptor.
func (u Unit) Hold(ctx context.Context, terraform, private, command string, options ...string) (*Held, error) {
	interceptor, err := supervise.NewInterceptor(private, terraform)
	if err != nil {
		return nil, fmt.Errorf("intercept Terragrunt's call of Terraform: %w", err)
	}
	p, err := u.start(interceptor.Path, io.Discard, command, slices.Concat([]string{"run", "--", command, supervise.InterceptFlag}, options)...)
	if err != nil {
		return nil, errors.Join(err, interceptor.Close())
	}
	stop := context.AfterFunc(ctx, p.kill)
	call := interceptor.Await(p.ended)
	// From here on a cancellation is for Terraform, which may need what a hook has set up to save its state.
	if stop(); call == nil || ctx.Err() != nil {
		p.kill()
		if err = p.wait(ctx); err == nil {
			err = ErrSkipped
		}
		return nil, errors.Join(err, interceptor.Close())
	}
	args := slices.DeleteFunc(call.Args[1:], func(arg string) bool { return slices.Contains(options, arg) })
	return &Held{Command: command, Dir: call.Dir, Env: u.withoutOurs(call.Env), Args: args, process: p, interceptor: interceptor}, nil
}

// withoutOurs undoes what start added, which is not for a provisioner that runs Terragrunt itself.
func (u Unit) withoutOurs(entries []string) map[string]string {
	env := supervise.EnvByName(entries)
	for _, name := range append(slices.Collect(maps.Keys(settings)), PathVariable, dirVariable, markerVariable) {
		delete(env, name)
		if value, ok := u.Env[name]; ok {
			env[name] = value
		}
	}
	return env
}

// Finish tells Terragrunt how Terraform did, and waits for the hooks that follow.
func (h *Held) Finish(ctx context.Context, failed bool) error {
	var status byte
	if failed {
		status = 1
	}
	err := h.interceptor.Finish(status)
	if err != nil {
		h.process.kill()
	}
	// After a cancellation they still get a while, since one may delete a decrypted file or close a tunnel.
	patient, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cleanUpTime, giveUp) })()
	return errors.Join(err, h.process.wait(patient), h.interceptor.Close())
}

const cleanUpTime = time.Minute

// RequireInit has Terragrunt run init when it next works in a folder of its cache. One that it has removed needs none.
func RequireInit(dir string) {
	_ = os.WriteFile(filepath.Join(dir, ".terragrunt-init-required"), nil, 0o600)
}
