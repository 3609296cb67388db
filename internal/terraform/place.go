package terraform

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// place says where the state was looked for.
func (m *module) place() string {
	return fmt.Sprintf("the state of %s (workspace %s, %s backend)", m.cfg.Dir, m.workspace, m.backend())
}

// backend is the type that init recorded. Its settings are left unread, since they may be secret.
func (m *module) backend() string {
	var record struct{ Backend struct{ Type string } }
	raw, _ := os.ReadFile(filepath.Join(m.home.data, "terraform.tfstate")) // absent with no backend block
	_ = json.Unmarshal(raw, &record)
	return cmp.Or(record.Backend.Type, "local")
}

func (m *module) workspaces(ctx context.Context) (names []string, err error) {
	err = m.run(ctx, m.home, "workspace list", func(*output) (err error) {
		names, _, err = m.tf.WorkspaceList(ctx)
		return err
	})
	// A sentence about TF_WORKSPACE follows the list, and terraform-exec takes its last line for a name.
	return slices.DeleteFunc(names, func(name string) bool { return name == "variable." }), err
}

// noWorkspaceError is a refusal, except where the facts can list it.
type noWorkspaceError struct{ facts.Missing }

func (e noWorkspaceError) Error() string { return e.Message }

func (e noWorkspaceError) Unwrap() error { return problem(spec.CodeNotFound, e.Fix, "%s", e.Message) }

// checkWorkspace goes before any other use of the backend, which would create a missing workspace.
func (m *module) checkWorkspace(ctx context.Context) error {
	if m.workspace == defaultWorkspace {
		return nil
	}
	names, err := m.workspaces(ctx)
	if err != nil || slices.Contains(names, m.workspace) {
		return err
	}
	return noWorkspaceError{facts.Missing{Kind: facts.MissingWorkspace, Name: m.workspace, LooksLikeTypo: true,
		Message: fmt.Sprintf("the %s backend of %s has no workspace %q, only %s", m.backend(), m.cfg.Dir, m.workspace, few(names)),
		Fix:     "correct terraform.workspace; the nearest is " + nearest(m.workspace, names)}}
}

// missingState lists a state that was never written, which shows nothing to be gone.
func (m *module) missingState(ctx context.Context, st *state) []facts.Missing {
	if !st.unwritten() {
		return nil
	}
	fix := "check terraform.dir, terraform.workspace and the backend, or bring the state file back"
	names, _ := m.workspaces(ctx) // some backends have none
	near := nearest(m.workspace, names)
	if near != "" {
		fix += "; the nearest other workspace is " + near
	}
	return []facts.Missing{{Kind: facts.MissingState, Name: m.cfg.Dir, LooksLikeTypo: near != "",
		Message: m.place() + " is absent or empty, or was never applied", Fix: fix}}
}
