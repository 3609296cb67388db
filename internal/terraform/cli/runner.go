// Package cli runs Terraform or OpenTofu in a root module, and explains its errors.
package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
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

// Runner runs Terraform in one root module. It serves one inspection, destroy or apply.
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
	// planArgs are the options of the last plan, which its refresh and its apply use too.
	planArgs cliArgs
	// forApply is set when the plans are not destroy plans.
	forApply bool
	// OnApply, if set, is called when an apply starts, continues and ends at each address.
	OnApply func(event, address string)
}

// location is where a command runs: its working folder, and the data folder that says which backend it uses.
type location struct{ dir, data string }

// New checks all that can be checked without running Terraform. Failure is the code for an error with no known cause.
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
	return r, errors.Join(err, r.Config.Refused(), r.findBinary(), workspaceErr, r.findVarFiles())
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
	args, _ := r.args.merged(r.forApply) // no plan can be made if they disagree
	return c.Digest(r.variableOptions(args.variables))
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

// tofuEvidence says why the folder needs OpenTofu, or returns "" if it does not.
func (r *Runner) tofuEvidence() string {
	if file := r.Config.TofuFile(); file != "" {
		return "only OpenTofu reads " + file
	}
	if config.InitialisedByOpenTofu(r.home.dir) {
		return "OpenTofu initialised " + r.section.Dir
	}
	return ""
}

const fixTofu = "install OpenTofu as tofu, or set terraform.binary to its path"

func (r *Runner) findBinary() (err error) {
	names, evidence := []string{"terraform", "tofu"}, r.tofuEvidence()
	if r.section.Binary != "" {
		names, evidence = []string{r.section.Binary}, ""
	} else if evidence != "" {
		names = []string{"tofu"}
	}
	for _, name := range names {
		if path, lookErr := exec.LookPath(name); lookErr == nil {
			r.binary, err = filepath.Abs(path)
			return err
		}
	}
	if evidence != "" {
		return misconfigured(fixTofu, "%s, and there is no program tofu", evidence)
	}
	return misconfigured("install Terraform or OpenTofu, or set terraform.binary to its path",
		"found no program %s", strings.Join(names, " or "))
}

// checkProgram refuses Terraform in OpenTofu's folder, where it would plan to delete what it cannot read.
// Only the plain output of `version` tells the two apart, and terraform-exec asks for JSON.
func (r *Runner) checkProgram(ctx context.Context) error {
	evidence := r.tofuEvidence()
	if evidence == "" {
		return nil
	}
	cmd := exec.CommandContext(ctx, r.binary, "version")
	cmd.Dir = r.home.dir
	for name, value := range r.environment(r.home) {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	switch output, err := cmd.Output(); {
	case err != nil:
		return r.diagnose("version", nil, err)
	case !bytes.Contains(output, []byte("OpenTofu v")):
		return misconfigured(fixTofu, "%s, but %s is not OpenTofu", evidence, r.binary)
	}
	return nil
}

// mayRunRemotely reports whether the backend is one that can plan and apply on its own machines.
func (r *Runner) mayRunRemotely() bool {
	return slices.Contains([]string{"cloud", "remote"}, r.home.backend().Type)
}

func (r *Runner) checkVersion(ctx context.Context) error {
	var old fmt.Stringer
	err := r.run(ctx, r.home, "version", func(*jsonLog) error {
		version, _, err := r.exec.Version(ctx, false)
		if err == nil && version.Segments()[0] < 1 {
			old = version
		}
		return err
	})
	if old != nil {
		return misconfigured("install Terraform 1.0 or later, or OpenTofu, and name it in terraform.binary",
			"%s is version %s, which is too old", r.binary, old)
	}
	return err
}

// NoProgress discards progress messages.
func NoProgress(string) {}
