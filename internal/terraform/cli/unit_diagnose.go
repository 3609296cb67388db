package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/terraform/terragrunt"
	"github.com/sundown/sundown/spec"
)

func (r *Runner) fixUnit() string {
	return fmt.Sprintf("fix that; `%s` shows all of it", r.CommandLine("plan"))
}

var noOutputs = regexp.MustCompile(`(\S+) is a dependency of \S+ but detected no outputs`)

// diagnoseUnit turns a failure of Terragrunt into a problem, and returns any other error as it is.
func (r *Runner) diagnoseUnit(err error, code spec.Code, fix string) error {
	failed, ok := errors.AsType[terragrunt.Error](err)
	switch {
	case errors.Is(err, terragrunt.ErrSkipped):
		return misconfigured("if it is to run, take out its skip or exclude", "Terragrunt does not run %s in %s: %v", r.purpose, r.section.Dir, terragrunt.ErrSkipped)
	case !ok:
		return err
	case strings.Contains(failed.Output, "prevent_destroy"):
		return misconfigured("if it is to go, take prevent_destroy out of its terragrunt.hcl", "the unit %s has prevent_destroy", r.section.Dir)
	}
	if match := noOutputs.FindStringSubmatch(prose.OneLine(failed.Output)); match != nil {
		dependency, _ := filepath.EvalSymlinks(filepath.Dir(match[1]))
		for _, a := range absences(r.private.path) {
			if dependency != "" && strings.HasPrefix(a.Dir+"/", dependency+"/") {
				missing := a.describe(fmt.Sprintf("%s, a dependency of %s,", filepath.Dir(match[1]), r.section.Dir))
				return misconfigured(missing.Fix+"; if that unit has been destroyed, allow mock_outputs for the command in the dependency block", "%s", missing.Message)
			}
		}
		return misconfigured("apply that unit; if it has been destroyed, allow mock_outputs for the command in the dependency block",
			"the dependency %s of %s has no outputs", match[1], r.section.Dir)
	}
	return fault.New(code, fix, "%v: %s", failed, r.summarise([]string{withoutSource(failed.Output)}))
}

func (r *Runner) unitCommandLine(args string) string {
	program, setting := "terragrunt", ""
	if terragrunt.IsProgram(r.section.Binary) {
		program = r.section.Binary
	} else if r.section.Binary != "" {
		setting = terragrunt.PathVariable + "=" + prose.ShellWord(r.section.Binary) + " "
	}
	return fmt.Sprintf("%s%s run --working-dir %s -- %s", setting, prose.ShellWord(program), prose.ShellWord(r.section.Dir), args)
}
