package terraform

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

func problem(code spec.Code, fix, format string, args ...any) error {
	return spec.Problem{Code: code, Message: fmt.Sprintf(format, args...), Fix: fix}
}

func misconfigured(fix, format string, args ...any) error {
	return problem(spec.CodeTerraformConfig, fix, format, args...)
}

// maxNames is how many names a message has room for.
const maxNames = 8

// few lists the first names and counts the rest.
func few(names []string) string { return prose.Few(names, maxNames) }

// command spells out a Terraform command that the operator can paste into a shell.
func (m *module) command(args string) string {
	line := fmt.Sprintf("%s -chdir=%s %s", prose.ShellWord(cmp.Or(m.cfg.Binary, m.program())), prose.ShellWord(m.cfg.Dir), args)
	if m.workspace == defaultWorkspace && m.cfg.Workspace == "" {
		return line
	}
	return "TF_WORKSPACE=" + prose.ShellWord(m.workspace) + " " + line
}

func (m *module) program() string { return filepath.Base(m.binary) }
