package cli

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/supervise"
	"github.com/sundown/sundown/internal/terraform/config"
)

// Terragrunt runs init and output by itself, in the unit and in its dependencies, and either creates the workspace that it is
// given. So the interceptor, in its own process, passes them on only for a workspace that the backend lists. For any other it
// answers as an empty workspace would, and leaves a record for the runner.
func init() { supervise.Screen = guardWorkspace }

// The entries that the guard makes in the folder of an interceptor's owner.
const (
	absencesDir = "absent-workspaces"
	// withheldFile shows that Terragrunt wanted a backend read while the program was still unknown.
	withheldFile = "withheld"
)

// absence records that the backend of the root module in Dir lacks a workspace.
type absence struct {
	Dir, Workspace, Backend string
	// Listed are those that it has, as far as they are known.
	Listed []string
}

func (a absence) file(private string) string {
	return filepath.Join(private, absencesDir, fmt.Sprintf("%x", sha256.Sum256([]byte(a.Dir+"\x00"+a.Workspace))))
}

// absences returns the guard's records.
func absences(private string) (found []absence) {
	entries, _ := os.ReadDir(filepath.Join(private, absencesDir)) // absent if there are none
	for _, entry := range entries {
		var a absence
		if raw, err := files.Read(filepath.Join(private, absencesDir, entry.Name()), files.MaxSmall); err == nil && json.Unmarshal(raw, &a) == nil {
			found = append(found, a)
		}
	}
	return found
}

// guardedCall is an init or an output of Terragrunt's own.
type guardedCall struct {
	supervise.Passing
	at        location
	workspace string
	config    *config.Config
}

func guardWorkspace(call supervise.Passing) (answered bool, err error) {
	if len(call.Args) == 0 || call.Args[0] != "init" && call.Args[0] != "output" {
		return false, nil
	}
	if call.Program == "" {
		return false, os.WriteFile(filepath.Join(call.Private, withheldFile), nil, 0o600)
	}
	g := guardedCall{Passing: call, at: locate(call.Dir, os.Getenv("TF_DATA_DIR"))}
	if g.workspace = cmp.Or(os.Getenv("TF_WORKSPACE"), g.at.selectedWorkspace()); g.workspace == defaultWorkspace {
		return false, nil // every backend lists it, with a state or without
	}
	g.config = config.Load(config.Root{Dir: g.at.dir, DataDir: g.at.data})
	a := absence{Dir: g.at.dir, Workspace: g.workspace, Backend: g.config.BackendType()}
	switch isInit, withoutBackend := g.Args[0] == "init", slices.Contains(g.Args, "-backend=false"); {
	case isInit && (a.Backend == "local" || withoutBackend) && g.at.backend().Type == "local":
		return false, os.Setenv("TF_WORKSPACE", defaultWorkspace) // which a local backend opens without writing
	case isInit && !withoutBackend:
		a.Listed, err = g.listByTrialInit(a.Backend)
	case !files.Exists(a.file(g.Private)): // or else init was left out, and nothing can be listed
		a.Listed, err = g.list()
	default:
		return true, g.answerAsEmpty()
	}
	if err != nil || slices.Contains(a.Listed, g.workspace) {
		return false, err
	}
	record, _ := json.Marshal(a) // strings always encode
	return true, errors.Join(os.MkdirAll(filepath.Dir(a.file(g.Private)), 0o700), os.WriteFile(a.file(g.Private), record, 0o600), g.answerAsEmpty())
}

func (g guardedCall) answerAsEmpty() (err error) {
	if slices.Contains(g.Args, "-json") {
		_, err = fmt.Println("{}")
	}
	return err
}

var (
	listedName  = regexp.MustCompile(`(?m)^[* ] (\S+)$`)
	offeredName = regexp.MustCompile(`(?m)^\s*\d+\. (\S+)$`)
)

func namesIn(text []byte, line *regexp.Regexp) []string {
	return lists.Map(line.FindAllSubmatch(text, -1), func(match [][]byte) string { return string(match[1]) })
}

// list asks a backend that has been initialised.
func (g guardedCall) list() ([]string, error) {
	cmd := exec.Command(g.Program, "workspace", "list")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	return namesIn(out, listedName), err
}

// listByTrialInit asks a backend that has not. No command lists workspaces before init, and the default one is no safe place for
// it: gcs, azurerm and kubernetes write an empty state there, and HCP Terraform has none.
//
// But before init opens a workspace that is not listed, it has the user choose another, or selects the only one. In the trial
// nobody answers, and no selection can be written. So it ends there, or has found the workspace.
func (g guardedCall) listByTrialInit(backend string) (_ []string, err error) {
	scratch, err := os.MkdirTemp(g.Private, "trial-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	trial := locate(filepath.Join(scratch, g.at.dir), "")
	selection := trial.selectionFile()
	if err := linkAbove(g.at.dir, trial.dir); err != nil {
		return nil, err
	}
	err = link(g.at.dir, trial.dir, func(name string) bool { return writtenByTerraform(name) || config.IsCode(name) })
	if err := errors.Join(err, g.config.WriteBackendOnly(trial.dir), os.MkdirAll(selection, 0o700)); err != nil {
		return nil, err
	}
	// An empty folder of plugins keeps it from downloading those that the state names.
	cmd := exec.Command(g.Program, slices.Concat(g.Args, []string{"-input=true", "-no-color", "-plugin-dir=" + selection})...)
	cmd.Dir = trial.dir
	cmd.Env = append(cmd.Environ(), "TF_DATA_DIR="+trial.data, "TF_WORKSPACE="+g.workspace)
	out, err := cmd.CombinedOutput()
	switch said := strings.Join(strings.Fields(string(out)), " "); {
	case strings.Contains(said, "Failed to select workspace"):
		return namesIn(out, offeredName), nil
	case strings.Contains(said, "environment: is a directory") && runsRemotely(backend):
		return nil, nil
	case strings.Contains(said, "environment: is a directory"):
		return []string{defaultWorkspace}, nil
	case err == nil || trial.backend().Type != "local": // the backend is recorded once the workspace was found
		return []string{g.workspace}, nil
	}
	return nil, fmt.Errorf("%s%w", out, err)
}
