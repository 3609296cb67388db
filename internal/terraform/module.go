package terraform

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/sundown/sundown/internal/secret"
	"github.com/sundown/sundown/spec"
)

const defaultWorkspace = "default"

// module is a root module, as one call of this package uses it.
type module struct {
	cfg       spec.Terraform
	home      site
	binary    string
	workspace string
	args      shellArgs
	config    *config
	secrets   secrets
	progress  func(string)
	private   *private
	tf        *tfexec.Terraform
	// failure is the code for a command that fails with no cause that we know.
	failure spec.Code
	// prints find the secrets that the state held at preflight.
	prints secret.Prints
	// ordinary is set when the plans are not destroy plans.
	ordinary bool
	// watch, if set, is told as an apply starts, goes on and ends at each address.
	watch func(event, address string)
}

// site is where a command runs: its working folder, and the one that says which backend it uses.
type site struct{ dir, data string }

// locate checks all that can be checked without running Terraform.
func locate(cfg spec.Terraform, failure spec.Code, progress func(string)) (*module, error) {
	dir, err := filepath.EvalSymlinks(cfg.Dir)
	if err != nil {
		return nil, misconfigured(fixDir, "cannot open terraform.dir: %v", err)
	}
	if err := checkNotTerragrunt(dir); err != nil {
		return nil, err
	}
	if len(configFiles(dir)) == 0 {
		return nil, misconfigured(fixDir, "%s holds no Terraform configuration", cfg.Dir)
	}
	m := &module{cfg: cfg, failure: failure, progress: progress, secrets: secrets{secret.Set{}}}
	m.home = site{dir: dir, data: within(dir, cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform"))}
	m.config = newConfig(m.home)
	m.secrets.AddEnvironment()
	m.args, err = readShellArgs()
	m.secrets.addVariables(m.config, m.variableOptions(m.args.variables()))
	return m, errors.Join(err, m.findBinary(), m.findWorkspace(), m.findVarFiles())
}

const fixDir = "set terraform.dir to the folder in which you run Terraform"

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func (m *module) findWorkspace() error {
	named, ambient := m.cfg.Workspace, os.Getenv("TF_WORKSPACE")
	if named != "" && ambient != "" && named != ambient {
		return misconfigured("unset TF_WORKSPACE, or make the two agree",
			"terraform.workspace is %q, but TF_WORKSPACE is %q", named, ambient)
	}
	selected, _ := os.ReadFile(filepath.Join(m.home.data, "environment")) // absent until one is selected
	m.workspace = cmp.Or(named, ambient, strings.TrimSpace(string(selected)), defaultWorkspace)
	return nil
}

func (m *module) findVarFiles() error {
	for _, file := range m.cfg.VarFiles {
		if _, err := os.Stat(file); err != nil {
			return misconfigured("correct terraform.varFiles", "cannot read a variable file: %v", err)
		}
	}
	return nil
}
