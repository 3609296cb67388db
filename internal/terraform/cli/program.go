package cli

import (
	"bytes"
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/supervise"
	"github.com/sundown/sundown/internal/terraform/config"
)

func (r *Runner) program() string { return filepath.Base(r.binary) }

// tofuEvidence says why the folder needs OpenTofu, or returns "" if it does not.
func (r *Runner) tofuEvidence() string {
	switch file := r.Config.TofuFile(); {
	case file != "":
		return "only OpenTofu reads " + file
	case r.Config.Encrypts():
		return "only OpenTofu reads the encryption block of " + r.section.Dir
	case config.InitialisedByOpenTofu(r.home.dir):
		return "OpenTofu initialised " + r.section.Dir
	}
	return ""
}

const fixTofu = "install OpenTofu as tofu, or set terraform.binary to its path"

func (r *Runner) findBinary() (err error) {
	switch evidence := r.tofuEvidence(); {
	case r.section.Binary != "":
		return r.useFirstOf(r.section.Binary)
	case evidence == "":
		return r.useFirstOf("terraform", "tofu")
	case r.useFirstOf("tofu") != nil:
		return misconfigured(fixTofu, "%s, and there is no program tofu", evidence)
	}
	return nil
}

func (r *Runner) useFirstOf(names ...string) (err error) {
	for _, name := range names {
		if path, lookErr := exec.LookPath(name); lookErr == nil {
			r.binary, err = filepath.Abs(path)
			return err
		}
	}
	return misconfigured("install Terraform or OpenTofu, or set terraform.binary to its path",
		"found no program %s", strings.Join(names, " or "))
}

// checkProgram refuses Terraform in OpenTofu's folder, where it would plan to delete what it cannot read.
func (r *Runner) checkProgram(ctx context.Context) error {
	evidence := r.tofuEvidence()
	if evidence == "" {
		return nil
	}
	tofu, err := r.isTofu(ctx)
	if err == nil && !tofu {
		return misconfigured(fixTofu, "%s, but %s is not OpenTofu", evidence, r.binary)
	}
	return err
}

// isTofu asks the program once. Only the plain output of `version` tells the two apart, and terraform-exec asks for JSON.
func (r *Runner) isTofu(ctx context.Context) (bool, error) {
	if r.banner == nil {
		cmd := exec.CommandContext(ctx, r.binary, "version")
		cmd.Dir, cmd.Env = r.home.dir, supervise.EnvEntries(r.environment(r.home))
		output, err := cmd.Output()
		if ctx.Err() != nil {
			return false, ctx.Err()
		} else if err != nil {
			return false, r.diagnose("version", nil, err)
		}
		r.banner = output
	}
	return bytes.Contains(r.banner, []byte("OpenTofu v")), nil
}

// version is the numbers of a program's version.
type version []int

func (v version) atLeast(numbers ...int) bool { return slices.Compare(v, numbers) >= 0 }

func (r *Runner) checkVersion(ctx context.Context) error {
	var text string
	err := r.run(ctx, r.home, "version", func(*jsonLog) error {
		found, _, err := r.exec.Version(ctx, false)
		if err == nil {
			r.version, text = found.Segments(), found.String()
		}
		return err
	})
	if err == nil && !r.version.atLeast(1) {
		return misconfigured("install Terraform 1.0 or later, or OpenTofu, and name it in terraform.binary",
			"%s is version %s, which is too old", r.binary, text)
	}
	return err
}
