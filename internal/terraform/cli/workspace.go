package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

const defaultWorkspace = "default"

func (r *Runner) findWorkspace() error {
	named, ambient := r.section.Workspace, os.Getenv("TF_WORKSPACE")
	if named != "" && ambient != "" && named != ambient {
		return misconfigured("unset TF_WORKSPACE, or make the two agree",
			"terraform.workspace is %q, but TF_WORKSPACE is %q", named, ambient)
	}
	selected, _ := os.ReadFile(filepath.Join(r.home.data, "environment")) // absent until one is selected
	r.Workspace = cmp.Or(named, ambient, strings.TrimSpace(string(selected)), defaultWorkspace)
	return nil
}

// DescribeState says where the state was looked for.
func (r *Runner) DescribeState() string {
	return fmt.Sprintf("the state of %s (workspace %s, %s backend)", r.section.Dir, r.Workspace, r.backend())
}

// backend returns the type of the backend that init recorded, and its path if it is a local one.
// The other settings are left unread, since they may be secret.
func (at location) backend() (kind, path string) {
	var record struct {
		Backend struct {
			Type   string
			Config struct{ Path string }
		}
	}
	raw, _ := os.ReadFile(filepath.Join(at.data, "terraform.tfstate")) // absent with no backend block
	_ = json.Unmarshal(raw, &record)
	return cmp.Or(record.Backend.Type, "local"), record.Backend.Config.Path
}

func (r *Runner) backend() string {
	kind, _ := r.home.backend()
	return kind
}

func (r *Runner) workspaces(ctx context.Context) (names []string, err error) {
	err = r.run(ctx, r.home, "workspace list", func(*jsonLog) (err error) {
		names, _, err = r.exec.WorkspaceList(ctx)
		return err
	})
	// A sentence about TF_WORKSPACE follows the list, and terraform-exec takes its last line for a name.
	return slices.DeleteFunc(names, func(name string) bool { return name == "variable." }), err
}

// NoWorkspaceError is a refusal, except where the facts can list it.
type NoWorkspaceError struct{ facts.Missing }

func (e NoWorkspaceError) Error() string { return e.Message }

func (e NoWorkspaceError) Unwrap() error { return fault.New(spec.CodeNotFound, e.Fix, "%s", e.Message) }

// checkWorkspace goes before any other use of the backend, which would create a missing workspace.
func (r *Runner) checkWorkspace(ctx context.Context) error {
	if r.Workspace == defaultWorkspace {
		return nil
	}
	names, err := r.workspaces(ctx)
	if err != nil || slices.Contains(names, r.Workspace) {
		return err
	}
	return NoWorkspaceError{facts.Missing{Kind: facts.MissingWorkspace, Name: r.Workspace, LooksLikeTypo: true,
		Message: fmt.Sprintf("the %s backend of %s has no workspace %q, only %s", r.backend(), r.section.Dir, r.Workspace, few(names)),
		Fix:     "correct terraform.workspace; the nearest is " + prose.Nearest(r.Workspace, names)}}
}

// MissingState lists a state that was never written, which shows nothing to be gone.
func (r *Runner) MissingState(ctx context.Context, st *state.State) []facts.Missing {
	if !st.NeverWritten() {
		return nil
	}
	fix := "check terraform.dir, terraform.workspace and the backend, or bring the state file back"
	names, _ := r.workspaces(ctx) // some backends have none
	near := prose.Nearest(r.Workspace, names)
	if near != "" {
		fix += "; the nearest other workspace is " + near
	}
	return []facts.Missing{{Kind: facts.MissingState, Name: r.section.Dir, LooksLikeTypo: near != "",
		Message: r.DescribeState() + " is absent or empty, or was never applied", Fix: fix}}
}
