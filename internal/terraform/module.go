package terraform

import (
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
	config    *config
	secrets   secrets
	progress  func(string)
	private   *private
	tf        *tfexec.Terraform
	// failure is the code for a command that fails with no cause that we know.
	failure spec.Code
	// ordinary is set when the plans are not destroy plans.
	ordinary bool
}

// site is where a command runs: its working folder, and the one that says which backend it uses.
type site struct{ dir, data string }

// locate checks all that can be checked without running Terraform.
func locate(cfg spec.Terraform, failure spec.Code, progress func(string)) (*module, error) {
	dir, err := filepath.EvalSymlinks(cfg.Dir)
	if err != nil {
		return nil, misconfigured(fixDir, "cannot open terraform.dir: %v", err)
	}
	if len(configFiles(dir)) == 0 {
		return nil, misconfigured(fixDir, "%s holds no Terraform configuration", cfg.Dir)
	}
	m := &module{cfg: cfg, failure: failure, progress: progress, secrets: secrets{secret.Set{}}}
	m.home = site{dir: dir, data: within(dir, cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform"))}
	m.config = newConfig(m.home)
	m.secrets.AddEnvironment()
	m.secrets.addVariables(m.config, cfg.VarFiles)
	return m, errors.Join(m.findBinary(), m.findWorkspace(), m.findVarFiles())
}

const fixDir = "Set terraform.dir to the folder in which you run Terraform."

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func (m *module) findBinary() (err error) {
	names := []string{"terraform", "tofu"}
	if m.cfg.Binary != "" {
		names = []string{m.cfg.Binary}
	}
	for _, name := range names {
		if path, lookErr := exec.LookPath(name); lookErr == nil {
			m.binary, err = filepath.Abs(path)
			return err
		}
	}
	return misconfigured("Install Terraform or OpenTofu, or set terraform.binary to its path.",
		"found no program %s", strings.Join(names, " or "))
}

func (m *module) findWorkspace() error {
	named, ambient := m.cfg.Workspace, os.Getenv("TF_WORKSPACE")
	if named != "" && ambient != "" && named != ambient {
		return misconfigured("Unset TF_WORKSPACE, or make the two agree.",
			"terraform.workspace is %q, but TF_WORKSPACE is %q", named, ambient)
	}
	selected, _ := os.ReadFile(filepath.Join(m.home.data, "environment")) // absent until one is selected
	m.workspace = cmp.Or(named, ambient, strings.TrimSpace(string(selected)), defaultWorkspace)
	return nil
}

func (m *module) findVarFiles() error {
	for _, file := range m.cfg.VarFiles {
		if _, err := os.Stat(file); err != nil {
			return misconfigured("Correct terraform.varFiles.", "cannot read a variable file: %v", err)
		}
	}
	return nil
}

// open checks the program and the workspace, and reads the state.
func (m *module) open(ctx context.Context) (*state, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if m.tf, err = tfexec.NewTerraform(m.home.dir, self); err != nil {
		return nil, err
	}
	// The supervisor keeps the time. This is only in case it hangs.
	if err := m.tf.SetWaitDelay(2 * grace); err != nil {
		return nil, err
	}
	if err := m.checkSaved(); err != nil {
		return nil, err
	}
	if err := m.checkVersion(ctx); err != nil {
		return nil, err
	}
	if err := m.checkWorkspace(ctx); err != nil {
		return nil, err
	}
	return m.pull(ctx)
}

func (m *module) checkVersion(ctx context.Context) error {
	var old fmt.Stringer
	err := m.run(ctx, m.home, "version", func(*output) error {
		version, _, err := m.tf.Version(ctx, false)
		if err == nil && version.Segments()[0] < 1 {
			old = version
		}
		return err
	})
	if old != nil {
		return misconfigured("Install Terraform 1.0 or later, or OpenTofu, and name it in terraform.binary.",
			"%s is version %s, which is too old", m.binary, old)
	}
	return err
}

// checkWorkspace goes before any other use of the backend, which would create a missing workspace.
func (m *module) checkWorkspace(ctx context.Context) error {
	if m.workspace == defaultWorkspace {
		return nil
	}
	var names []string
	err := m.run(ctx, m.home, "workspace list", func(*output) (err error) {
		names, _, err = m.tf.WorkspaceList(ctx)
		return err
	})
	// A sentence about TF_WORKSPACE follows the list, and terraform-exec takes its last line for a name.
	names = slices.DeleteFunc(names, func(name string) bool { return name == "variable." })
	if err != nil || slices.Contains(names, m.workspace) {
		return err
	}
	return misconfigured("Set terraform.workspace to one of: "+few(names)+".", "%s has no workspace %q", m.cfg.Dir, m.workspace)
}

// checkSaved refuses to go on while the backend's state is known to be out of date.
func (m *module) checkSaved() error {
	file := filepath.Join(m.home.dir, "errored.tfstate")
	if !exists(file) {
		return nil
	}
	return problem(spec.CodeTerraformUnsaved,
		fmt.Sprintf("Once the backend works, run `%s`, then delete that file, which holds secrets.", m.command("state push errored.tfstate")),
		"Terraform could not save its state, and left the only current copy in %s", file)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
