// Package cli runs Terraform or OpenTofu in a root module or a Terragrunt unit, and explains its errors.
package cli

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/secret"
	"github.com/sundown/sundown/internal/supervise"
	"github.com/sundown/sundown/internal/terraform/config"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// Runner runs Terraform in one root module. It serves one inspection, destroy or apply.
type Runner struct {
	section spec.Terraform
	purpose Purpose
	// dir is the real path of terraform.dir.
	dir  string
	unit *unit
	home location
	// env is the environment that the user's own command would have.
	env     map[string]string
	binary  string
	version version
	// banner is what `version` prints, once that was needed.
	banner    []byte
	Workspace string
	// ApprovedWorkspace, if set, is the only one that Open accepts.
	ApprovedWorkspace string
	args              cliArgs
	Config            *config.Config
	Secrets           state.Secrets
	Progress          func(string)
	private           *privateDir
	exec              *tfexec.Terraform
	// failure is the code for a command that fails with no cause that we know.
	failure spec.Code
	// Fingerprints find the secrets that the state held at preflight.
	Fingerprints secret.Prints
	planKey      string
	// DeferHooks leaves a Terragrunt unit's hooks to a later step.
	DeferHooks bool
	// AllBeforeDrain is set if a teardown leaves nothing for its last step, and so runs the hooks with the last part of the release.
	AllBeforeDrain bool
	// forApply is set when the last plan was no destroy plan.
	forApply bool
	// OnApply, if set, is called when an apply starts, continues and ends at each address, and likewise for a data source's read.
	OnApply func(event, address string)
}

// Purpose is the command of the user's that a runner takes the place of. It decides whose options count.
type Purpose string

// The purposes.
const (
	ToRead    Purpose = "plan"
	ToDestroy Purpose = "destroy"
	ToApply   Purpose = "apply"
)

// location is where a command runs: its working folder, and the data folder that says which backend it uses.
type location struct{ dir, data string }

// locate returns the location of a command in dir with this TF_DATA_DIR.
func locate(dir, dataDir string) location {
	return location{dir: dir, data: config.Resolve(dir, cmp.Or(dataDir, ".terraform"))}
}

// New checks all that can be checked without running Terraform. Failure is the code for an error with no known cause.
func New(cfg spec.Terraform, purpose Purpose, failure spec.Code, progress func(string)) (*Runner, error) {
	dir, err := config.RootDir(cfg.Dir)
	if err != nil {
		return nil, err
	}
	r := &Runner{section: cfg, purpose: purpose, dir: dir, failure: failure, Progress: progress, Secrets: state.Secrets{Set: secret.Set{}}}
	r.Secrets.AddEnvironment()
	env := supervise.EnvByName(secret.Environ())
	if config.UnitFile(dir) != "" {
		return r, errors.Join(r.findUnit(env), r.findVarFiles())
	}
	return r, errors.Join(r.load(config.Root{Dir: dir, Env: env}, nil), r.findBinary(), r.findVarFiles())
}

// load reads the root module, as a command with its environment would find it. The options are that command's own.
func (r *Runner) load(root config.Root, options []string) error {
	r.env = root.Env
	r.home = locate(root.Dir, r.env["TF_DATA_DIR"])
	workspaceErr := r.findWorkspace()
	root.DataDir, root.Workspace = r.home.data, r.Workspace
	r.Config = config.Load(root)
	shell, err := readShellArgs(r.env)
	if err == nil {
		r.args, err = shell.merged(r.purpose)
	}
	// An option that spoils a plan does no harm to a read, which takes only the variables.
	if ownErr := r.args.parse(options, "extra_arguments", "the unit's extra_arguments for "+string(r.purpose)); r.purpose != ToRead {
		err = errors.Join(err, ownErr)
	}
	r.Config.AddSecrets(r.Secrets, slices.Concat(shell.variables(), r.variables()))
	return errors.Join(err, r.Config.Refused(), workspaceErr)
}

func (r *Runner) findVarFiles() error {
	for _, file := range r.section.VarFiles {
		if _, err := os.Stat(file); err != nil {
			return misconfigured("correct terraform.varFiles", "cannot read a variable file: %v", err)
		}
	}
	return nil
}

// Digest returns the digest of a reading of the configuration, with the variables that this runner passes.
func (r *Runner) Digest(c *config.Config) string {
	if r.unit == nil || len(r.unit.hooks) == 0 {
		return c.Digest(r.variables())
	}
	hooks, _ := json.Marshal(r.unit.stableHooks) // they were read as JSON
	return fmt.Sprintf("%.16x", sha256.Sum256(append(hooks, c.Digest(r.variables())...)))
}

// Outline reads what ownership needs to know of the configuration.
func (r *Runner) Outline() state.Outline {
	program, _ := filepath.EvalSymlinks(r.binary)
	return r.Config.Outline(strings.HasPrefix(filepath.Base(program), "terraform") && !config.InitialisedByOpenTofu(r.home.dir))
}

// Settings returns what the folder and the environment say of how Terraform is run.
func (r *Runner) Settings() state.Settings {
	s := state.Settings{Unset: r.Config.UnsetVariables(r.args.variables), VarFiles: r.Config.UnreadVarFiles()}
	if r.unit != nil {
		s.VarFiles = nil // Terragrunt names them
	}
	if r.Workspace != defaultWorkspace {
		s.Workspace = r.Workspace
	}
	s.RancherURL, s.RancherCAFile = r.Config.RancherProvider()
	return s
}

// CommandLine spells out a Terraform command that the operator can paste into a shell.
func (r *Runner) CommandLine(args string) string {
	line := fmt.Sprintf("%s -chdir=%s %s", prose.ShellWord(cmp.Or(r.section.Binary, r.program())), prose.ShellWord(r.section.Dir), args)
	if r.unit != nil {
		line = r.unitCommandLine(args)
	}
	workspace := cmp.Or(r.section.Workspace, r.Workspace, defaultWorkspace)
	if workspace == defaultWorkspace && r.section.Workspace == "" {
		return line
	}
	return "TF_WORKSPACE=" + prose.ShellWord(workspace) + " " + line
}

// mayRunRemotely reports whether the backend is one that can plan and apply on its own machines.
func (r *Runner) mayRunRemotely() bool { return runsRemotely(r.home.backend().Type) }

func runsRemotely(backend string) bool { return backend == "cloud" || backend == "remote" }

// NoProgress discards progress messages.
func NoProgress(string) {}
