package terraform

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/spec"
)

// hold opens the module in a private folder, which acquire makes, and gives its state to body.
func (m *module) hold(ctx context.Context, acquire acquirer, body func(*state) error) (err error) {
	if m.private, err = acquire(ctx, m.home.dir, m.progress); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.private.release()) }()
	st, err := m.open(ctx)
	if err != nil {
		return err
	}
	return body(st)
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
	if err := m.checkProgram(ctx); err != nil {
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
		return misconfigured("install Terraform 1.0 or later, or OpenTofu, and name it in terraform.binary",
			"%s is version %s, which is too old", m.binary, old)
	}
	return err
}

// checkSaved refuses to go on while the backend's state is known to be out of date.
func (m *module) checkSaved() error {
	file := filepath.Join(m.home.dir, "errored.tfstate")
	if !files.Exists(file) {
		return nil
	}
	return problem(spec.CodeTerraformUnsaved,
		fmt.Sprintf("once the backend works, run `%s`, then delete that file, which holds secrets", m.command("state push errored.tfstate")),
		"Terraform could not save its state, and left the only current copy in %s", file)
}
