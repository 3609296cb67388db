package cli

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/sundown/sundown/internal/terraform/config"
)

// tofuEvidence says what shows that the folder is OpenTofu's, if anything does.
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
func (r *Runner) mayRunRemotely() bool { return r.backend() == "cloud" || r.backend() == "remote" }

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
