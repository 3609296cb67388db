package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

const defaultWorkspace = "default"

func (r *Runner) findWorkspace() error {
	named, ambient := r.section.Workspace, r.env["TF_WORKSPACE"]
	if named != "" && ambient != "" && named != ambient {
		return misconfigured("unset TF_WORKSPACE, or make the two agree",
			"terraform.workspace is %q, but TF_WORKSPACE is %q", named, ambient)
	}
	r.Workspace = cmp.Or(named, ambient, r.home.selectedWorkspace())
	return nil
}

func (at location) selectionFile() string { return filepath.Join(at.data, "environment") }

func (at location) selectedWorkspace() string {
	selected, _ := files.Read(at.selectionFile(), files.MaxSmall) // absent until one is selected
	return cmp.Or(strings.TrimSpace(string(selected)), defaultWorkspace)
}

// DescribeState says where the state was looked for.
func (r *Runner) DescribeState() string {
	return fmt.Sprintf("the state of %s (workspace %s, %s backend)", r.section.Dir, r.Workspace, r.home.backend().Type)
}

// backendRecord is the file in which init records the backend.
type backendRecord struct {
	Version int     `json:"version"`
	Backend backend `json:"backend"`
}

const backendRecordVersion = 3

// backend has only the local backend's settings, since the others may be secret.
type backend struct {
	Type   string `json:"type"`
	Config struct {
		Path       string `json:"path"`
		Workspaces string `json:"workspace_dir"`
	} `json:"config"`
}

func (at location) backendFile() string { return filepath.Join(at.data, "terraform.tfstate") }

func (at location) backend() backend {
	record := backendRecord{Backend: backend{Type: "local"}}
	raw, _ := files.Read(at.backendFile(), files.MaxState) // absent with no backend block
	_ = json.Unmarshal(raw, &record)
	return record.Backend
}

func (r *Runner) workspaces(ctx context.Context) (names []string, err error) {
	err = r.run(ctx, r.home, "workspace list", func(*jsonLog) (err error) {
		names, _, err = r.exec.WorkspaceList(ctx)
		return err
	})
	// A sentence about TF_WORKSPACE follows the list, and terraform-exec takes its last line for a name.
	return slices.DeleteFunc(names, func(name string) bool { return name == "variable." }), err
}

// NoWorkspaceError means that the backend lacks the workspace. An inspection reports that in its facts.
type NoWorkspaceError struct{ facts.Missing }

func (e NoWorkspaceError) Error() string { return e.Message }

func (e NoWorkspaceError) Unwrap() error { return fault.New(spec.CodeNotFound, e.Fix, "%s", e.Message) }

// checkWorkspace must come before any other use of the backend, which would create a missing workspace.
func (r *Runner) checkWorkspace(ctx context.Context) error {
	if r.ApprovedWorkspace != "" && r.Workspace != r.ApprovedWorkspace {
		return fault.New(spec.CodeIdentityChanged, "set terraform.workspace to the approved one",
			"the Terraform workspace is %q, but %q was approved", r.Workspace, r.ApprovedWorkspace)
	}
	if r.Workspace == defaultWorkspace {
		return nil
	}
	for _, a := range absences(r.private.path) { // Terragrunt's init was left out, so nothing can be listed
		if a.Dir == r.home.dir && a.Workspace == r.Workspace {
			return NoWorkspaceError{a.describe(r.section.Dir)}
		}
	}
	names, err := r.workspaces(ctx)
	if err != nil || slices.Contains(names, r.Workspace) {
		return err
	}
	return NoWorkspaceError{absence{Workspace: r.Workspace, Backend: r.home.backend().Type, Listed: names}.describe(r.section.Dir)}
}

// describe calls the root module by the name that the user knows.
func (a absence) describe(name string) facts.Missing {
	missing := facts.Missing{Kind: facts.MissingWorkspace, Name: a.Workspace, LooksLikeTypo: true,
		Message: fmt.Sprintf("the %s backend of %s has no workspace %q", a.Backend, name, a.Workspace), Fix: "correct terraform.workspace"}
	if len(a.Listed) > 0 {
		missing.Message += ", only " + few(a.Listed)
		missing.Fix += "; the nearest is " + prose.Nearest(a.Workspace, a.Listed)
	}
	return missing
}

// MissingState reports a state that was never written, since that is no proof that anything is gone.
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
