package terraform

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/files"
)

var (
	tofuName       = regexp.MustCompile(`^([^.].*)\.tofu(\.json)?$`)
	terragruntName = regexp.MustCompile(`^(terragrunt(\.stack)?\.hcl(\.json)?|\.terragrunt-cache)$`)
)

// checkNotTerragrunt refuses a folder whose inputs and state Terraform alone would not find.
func checkNotTerragrunt(dir string) error {
	found := filesIn(dir, terragruntName)
	if len(found) == 0 {
		return nil
	}
	return misconfigured("leave this folder out of the spec, and run terragrunt yourself afterwards; for its nodes, name a file saved with `terragrunt state pull`",
		"%s is a Terragrunt folder (it holds %s), and Sundown cannot run Terragrunt", dir, filepath.Base(found[0]))
}

// tofuSign says what shows that the folder is OpenTofu's, if anything does.
func (m *module) tofuSign() string {
	for _, dir := range append([]string{m.home.dir}, slices.Sorted(maps.Values(m.config.installed))...) {
		for _, file := range filesIn(dir, tofuName) {
			// A published module may be written for both programs, with a twin for each such file.
			twin := filepath.Join(dir, tofuName.ReplaceAllString(filepath.Base(file), "$1.tf$2"))
			if !strings.HasPrefix(dir, filepath.Join(m.home.data, "modules")) || !files.Exists(twin) {
				return "only OpenTofu reads " + file
			}
		}
	}
	if InitialisedByOpenTofu(m.home.dir) {
		return "OpenTofu initialised " + m.cfg.Dir
	}
	return ""
}

const fixTofu = "install OpenTofu as tofu, or set terraform.binary to its path"

func (m *module) findBinary() (err error) {
	names, sign := []string{"terraform", "tofu"}, m.tofuSign()
	if m.cfg.Binary != "" {
		names, sign = []string{m.cfg.Binary}, ""
	} else if sign != "" {
		names = []string{"tofu"}
	}
	for _, name := range names {
		if path, lookErr := exec.LookPath(name); lookErr == nil {
			m.binary, err = filepath.Abs(path)
			return err
		}
	}
	if sign != "" {
		return misconfigured(fixTofu, "%s, and there is no program tofu", sign)
	}
	return misconfigured("install Terraform or OpenTofu, or set terraform.binary to its path",
		"found no program %s", strings.Join(names, " or "))
}

// checkProgram refuses Terraform in OpenTofu's folder, where it would plan to delete what it cannot read.
// Only the plain output of `version` tells the two apart, and terraform-exec asks for JSON.
func (m *module) checkProgram(ctx context.Context) error {
	sign := m.tofuSign()
	if sign == "" {
		return nil
	}
	cmd := exec.CommandContext(ctx, m.binary, "version")
	cmd.Dir = m.home.dir
	for name, value := range m.environment(m.home) {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	switch said, err := cmd.Output(); {
	case err != nil:
		return m.diagnose("version", nil, err)
	case !bytes.Contains(said, []byte("OpenTofu v")):
		return misconfigured(fixTofu, "%s, but %s is not OpenTofu", sign, m.binary)
	}
	return nil
}

// mayRunRemotely reports whether the backend is one that can plan and apply on its own machines.
func (m *module) mayRunRemotely() bool {
	var initialised struct{ Backend struct{ Type string } }
	raw, _ := os.ReadFile(filepath.Join(m.home.data, "terraform.tfstate")) // absent with no backend
	_ = json.Unmarshal(raw, &initialised)
	return initialised.Backend.Type == "cloud" || initialised.Backend.Type == "remote"
}

// remoteRun matches what those backends say, only in a workspace with remote runs, to a plan of ours.
var remoteRun = regexp.MustCompile(`Custom parallelism values are currently not supported|` +
	`Saved plans not allowed for workspaces with a VCS connection|Insufficient rights to generate a plan`)

func (m *module) refuseRemoteRuns() error {
	return misconfigured("set the workspace's execution mode to Local, and give Terraform its variables and credentials where Sundown runs",
		"the workspace of %s has remote runs, whose variables and credentials Sundown can neither see nor hold to an approval", m.cfg.Dir)
}
