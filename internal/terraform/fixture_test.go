package terraform

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tools"
)

// folder is a root module on disk. Its destroy provisioners append to the file "destroyed".
type folder struct {
	*testing.T
	cfg spec.Terraform
}

// logged is the provisioner by which the tests see what was really destroyed.
const logged = `provisioner "local-exec" {
    when    = destroy
    command = "echo ${self.id} >> destroyed"
  }`

func onBoth(t *testing.T, test func(*testing.T, tools.Tool)) {
	t.Parallel()
	for _, tool := range []tools.Tool{tools.Terraform, tools.OpenTofu} {
		t.Run(tool.String(), func(t *testing.T) {
			t.Parallel()
			test(t, tool)
		})
	}
}

func written(t *testing.T, tool tools.Tool, config string) *folder {
	f := &folder{T: t, cfg: spec.Terraform{Dir: filepath.Join(t.TempDir(), "infra"), Binary: tools.Need(t, tool)}}
	f.write("main.tf", config)
	return f
}

func applied(t *testing.T, tool tools.Tool, config string) *folder {
	f := written(t, tool, config)
	if strings.Contains(config, "backend") {
		f.run("init")
	}
	f.run("apply", "-auto-approve")
	return f
}

func (f *folder) path(name string) string { return filepath.Join(f.cfg.Dir, name) }

func (f *folder) write(name, text string) {
	require.NoError(f, os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	require.NoError(f, os.WriteFile(f.path(name), []byte(strings.ReplaceAll(text, "LOGGED", logged)), 0o700))
}

func (f *folder) read(name string) string {
	raw, err := os.ReadFile(f.path(name))
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(f, err)
	}
	return string(raw)
}

func (f *folder) replace(name, old, with string) {
	require.Contains(f, f.read(name), old)
	f.write(name, strings.ReplaceAll(f.read(name), old, with))
}

func (f *folder) run(args ...string) string {
	f.Helper()
	var stderr strings.Builder
	cmd := exec.Command(f.cfg.Binary, args...)
	cmd.Dir, cmd.Stderr, cmd.Env = f.cfg.Dir, &stderr, append(os.Environ(), "CHECKPOINT_DISABLE=1", "TF_INPUT=0")
	if f.cfg.Workspace != "" {
		cmd.Env = append(cmd.Env, "TF_WORKSPACE="+f.cfg.Workspace)
	}
	out, err := cmd.Output()
	require.NoError(f, err, "%v: %s%s", args, out, &stderr)
	return string(out)
}

// ids maps each address in the state to its id, without the help of the code under test.
func (f *folder) ids() map[string]string { return f.idsIn([]byte(f.run("state", "pull"))) }

func (f *folder) idsIn(state []byte) map[string]string {
	var file struct {
		Resources []struct {
			Module, Mode, Type, Name string
			Instances                []struct {
				Key        json.RawMessage `json:"index_key"`
				Attributes struct{ ID string }
			}
		}
	}
	require.NoError(f, json.Unmarshal(state, &file))
	ids := map[string]string{}
	for _, r := range file.Resources {
		for _, i := range r.Instances {
			name := strings.TrimPrefix(r.Module+"."+r.Type+"."+r.Name, ".")
			if i.Key != nil {
				name += fmt.Sprintf("[%s]", i.Key)
			}
			if r.Mode == "managed" {
				ids[name] = i.Attributes.ID
			}
		}
	}
	return ids
}

// lost asserts that just these were destroyed, and that the rest of the state is as it was.
func (f *folder) lost(before map[string]string, addresses ...string) {
	f.Helper()
	want, ids := maps.Clone(before), []string{}
	for _, a := range addresses {
		require.Contains(f, before, a)
		ids = append(ids, before[a])
		delete(want, a)
	}
	assert.Equal(f, want, f.ids())
	assert.ElementsMatch(f, ids, slices.Compact(slices.Sorted(strings.FieldsSeq(f.read("destroyed")))))
}

// files returns everything in and beside the folder.
func (f *folder) files() map[string]string {
	files := map[string]string{}
	require.NoError(f, filepath.WalkDir(filepath.Dir(f.cfg.Dir), func(path string, entry fs.DirEntry, err error) error {
		if files[path] = ""; err == nil && entry.Type().IsRegular() {
			raw, err := os.ReadFile(path)
			files[path] = string(raw)
			return err
		}
		return err
	}))
	return files
}

func (f *folder) privateFolders() []string {
	dir, err := filepath.EvalSymlinks(f.cfg.Dir)
	require.NoError(f, err)
	found, err := filepath.Glob(fmt.Sprintf("%s/sundown-terraform-%d/%.8x-*", os.TempDir(), os.Getuid(), sha256.Sum256([]byte(dir))))
	require.NoError(f, err)
	return found
}

func (f *folder) inspect(targets ...string) facts.Terraform {
	f.Helper()
	f.cfg.Targets, f.cfg.All = targets, len(targets) == 0
	found, err := Inspect(f.Context(), f.cfg)
	require.NoError(f, err)
	return found
}

func (f *folder) refusal(code spec.Code, targets ...string) spec.Problem {
	f.Helper()
	f.cfg.Targets, f.cfg.All = targets, len(targets) == 0
	_, err := Inspect(f.Context(), f.cfg)
	return problemIn(f.T, err, code)
}

var noCheckpoint = Checkpoint{Note: func(facts.Statuses) {}, Save: func(facts.Statuses) error { return nil }}

func jobFor(found facts.Terraform) facts.TerraformJob {
	return facts.TerraformJob{Lineage: found.Lineage, Serial: found.Serial, Workspace: found.Workspace, Approved: found.Changes,
		Configuration: found.Configuration, Secrets: found.Secrets}
}

func (f *folder) destroy(found facts.Terraform) facts.TerraformResult {
	f.Helper()
	result, err := Destroy(f.Context(), f.cfg, jobFor(found), noCheckpoint, cli.NoProgress)
	require.NoError(f, err)
	assert.Empty(f, f.privateFolders())
	return result
}

func (f *folder) failure(found facts.Terraform, code spec.Code) spec.Problem {
	f.Helper()
	_, err := Destroy(f.Context(), f.cfg, jobFor(found), noCheckpoint, cli.NoProgress)
	assert.Empty(f, f.privateFolders())
	return problemIn(f.T, err, code)
}

// wrap has a shell script run before each command, whose name is its $1.
func (f *folder) wrap(script string) {
	f.write("../wrapper", fmt.Sprintf("#!/bin/sh\nreal=%s\n%s\nexec $real \"$@\"\n", f.cfg.Binary, script))
	f.cfg.Binary = f.path("../wrapper")
}

// awaitStart waits for a provisioner or a wrapper to make the file "began".
func (f *folder) awaitStart() {
	f.Helper()
	require.Eventually(f, func() bool { return files.Exists(f.path("began")) }, 2*time.Minute, 10*time.Millisecond)
}

func problemIn(t *testing.T, err error, code spec.Code) spec.Problem {
	t.Helper()
	var p spec.Problem
	require.ErrorAs(t, err, &p)
	require.Equal(t, code, p.Code, p.Message)
	require.NotEmpty(t, p.Fix)
	return p
}

func changed(changes []facts.Change) []string {
	var list []string
	for _, c := range changes {
		list = append(list, c.Address)
	}
	return list
}

// data spells out short addresses.
func data(names ...string) []string {
	var list []string
	for _, name := range names {
		list = append(list, "terraform_data."+name)
	}
	return list
}

const clusterAndVMs = `
resource "terraform_data" "cluster" {
  LOGGED
}
resource "terraform_data" "vm" {
  count = 3
  input = { name = "node-${count.index}", address = "192.0.2.1${count.index}", cluster = terraform_data.cluster.id }
  LOGGED
}
resource "terraform_data" "bystander" {
  LOGGED
}
`

var vms = data("vm[0]", "vm[1]", "vm[2]")
