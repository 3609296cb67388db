package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/secret"
	"github.com/sundown/sundown/internal/terraform/config"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// Runner is a root module, as one call of this package uses it.
type Runner struct {
	section   spec.Terraform
	home      location
	binary    string
	Workspace string
	args      shellArgs
	Config    *config.Config
	Secrets   state.Secrets
	Progress  func(string)
	private   *privateDir
	exec      *tfexec.Terraform
	// failure is the code for a command that fails with no cause that we know.
	failure spec.Code
	// Fingerprints find the secrets that the state held at preflight.
	Fingerprints secret.Prints
	// forApply is set when the plans are not destroy plans.
	forApply bool
	// watch, if set, is told as an apply starts, goes on and ends at each address.
	OnApply func(event, address string)
}

// location is where a command runs: its working folder, and the one that says which backend it uses.
type location struct{ dir, data string }

// New checks all that can be checked without running Terraform.
func New(cfg spec.Terraform, failure spec.Code, progress func(string)) (*Runner, error) {
	dir, err := config.RootDir(cfg.Dir)
	if err != nil {
		return nil, err
	}
	r := &Runner{section: cfg, failure: failure, Progress: progress, Secrets: state.Secrets{Set: secret.Set{}}}
	r.home = location{dir: dir, data: config.Resolve(dir, cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform"))}
	workspaceErr := r.findWorkspace()
	r.Config = config.Load(dir, r.home.data, r.Workspace)
	r.Secrets.AddEnvironment()
	r.args, err = readShellArgs()
	r.Config.AddSecrets(r.Secrets, r.variableOptions(r.args.variables()))
	return r, errors.Join(err, r.findBinary(), workspaceErr, r.findVarFiles())
}

func (r *Runner) findVarFiles() error {
	for _, file := range r.section.VarFiles {
		if _, err := os.Stat(file); err != nil {
			return misconfigured("correct terraform.varFiles", "cannot read a variable file: %v", err)
		}
	}
	return nil
}

// ConfigDigest returns the digest of the configuration. It reads the files again, since they may
// have changed while this call waited or planned.
func (r *Runner) ConfigDigest() string {
	args, _ := r.args.merged(r.forApply) // no plan can be made if they disagree
	return config.Load(r.home.dir, r.home.data, r.Workspace).Digest(r.variableOptions(args.variables))
}

// variableOptions puts terraform.varFiles after the shell's options, as a command line would.
func (r *Runner) variableOptions(shell []config.VariableOption) []config.VariableOption {
	return slices.Concat(shell, lists.Map(r.section.VarFiles, config.AsVarFile))
}

// Outline reads what ownership needs to know of the configuration.
func (r *Runner) Outline() state.Outline {
	program, _ := filepath.EvalSymlinks(r.binary)
	return r.Config.Outline(strings.HasPrefix(filepath.Base(program), "terraform") && !config.InitialisedByOpenTofu(r.home.dir))
}

// Settings returns what the folder and the environment say of how Terraform is run.
func (r *Runner) Settings() state.Settings {
	s := state.Settings{Unset: r.Config.UnsetVariables(r.args.variables()), VarFiles: r.Config.UnreadVarFiles()}
	if r.Workspace != defaultWorkspace {
		s.Workspace = r.Workspace
	}
	s.RancherURL, s.RancherCAFile = r.Config.RancherProvider()
	return s
}

// CommandLine spells out a Terraform command that the operator can paste into a shell.
func (r *Runner) CommandLine(args string) string {
	line := fmt.Sprintf("%s -chdir=%s %s", prose.ShellWord(cmp.Or(r.section.Binary, r.program())), prose.ShellWord(r.section.Dir), args)
	if r.Workspace == defaultWorkspace && r.section.Workspace == "" {
		return line
	}
	return "TF_WORKSPACE=" + prose.ShellWord(r.Workspace) + " " + line
}

func (r *Runner) program() string { return filepath.Base(r.binary) }
