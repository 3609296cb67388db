package terraform

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

func problem(code spec.Code, fix, format string, args ...any) error {
	return spec.Problem{Code: code, Message: fmt.Sprintf(format, args...), Fix: fix}
}

func misconfigured(fix, format string, args ...any) error {
	return problem(spec.CodeTerraformConfig, fix, format, args...)
}

func hasCode(err error, code spec.Code) bool {
	var p spec.Problem
	return errors.As(err, &p) && p.Code == code
}

// listed is how many names a message has room for.
const listed = 8

// few lists the first names and counts the rest.
func few(names []string) string { return prose.Few(names, listed) }

// diagnostic is an error in Terraform's log. Its snippet is left unread, since that quotes values.
type diagnostic struct {
	Severity, Summary, Detail, Address string
	Range                              struct {
		Filename string
		Start    struct{ Line int }
	}
}

func (d diagnostic) String() string {
	where := d.Address
	if where == "" && d.Range.Filename != "" {
		where = fmt.Sprintf("%s:%d", d.Range.Filename, d.Range.Start.Line)
	}
	return strings.Join(slices.DeleteFunc([]string{where, d.Summary, d.Detail}, func(s string) bool { return s == "" }), ": ")
}

var (
	quotedSource   = regexp.MustCompile(`(?m)^\s*(\d+:|[│├]).*$|^exit status \d+$|\x1b\[[0-9;]*m|[╷╵]`)
	boxEdge        = regexp.MustCompile(`(?m)^(\x1b\[[0-9;]*m)*│`)
	notInitialised = regexp.MustCompile(`(?i)initialization required|(terraform|tofu)\s+init|module not installed|inconsistent dependency lock file`)
)

// diagnose names the cause of a failed command, and the way on.
func (m *module) diagnose(verb string, diagnostics []diagnostic, err error) error {
	var causes []string
	for _, d := range diagnostics {
		causes = append(causes, d.String())
	}
	if len(causes) == 0 {
		stderr := quotedSource.ReplaceAllString(boxEdge.ReplaceAllString(err.Error(), ""), "")
		if _, fault, found := strings.Cut(stderr, "Error: "); found { // warnings come first
			stderr = fault
		}
		causes = []string{cmp.Or(strings.TrimSpace(stderr), err.Error())}
	}
	text := strings.Join(causes, "\n")
	if strings.Contains(text, "Error acquiring the state lock") && lockID(text) != "" {
		return m.locked(text)
	}
	code, fix := m.remedy(verb, text)
	return problem(code, fix, "%s failed: %s", m.program()+" "+verb, m.summarise(causes))
}

func (m *module) remedy(verb, text string) (spec.Code, string) {
	says := func(phrase string) bool { return strings.Contains(text, phrase) }
	switch {
	case says("No value for required variable"):
		return spec.CodeTerraformConfig, "Set it in a file listed in terraform.varFiles, or as TF_VAR_<name> where Sundown runs."
	case says("prevent_destroy") && !m.ordinary:
		return spec.CodeTerraformPlan, "Add the resource to terraform.keep, or remove its prevent_destroy."
	case says("Moved resource instances excluded by targeting"):
		return spec.CodeTerraformPlan, m.fixMoves()
	case says("workspaces not supported"):
		return spec.CodeTerraformConfig, "This backend has only the default workspace: remove terraform.workspace and unset TF_WORKSPACE."
	case verb != "apply" && notInitialised.MatchString(text):
		return spec.CodeTerraformConfig, fmt.Sprintf("Run `%s`.", m.command("init"))
	case verb == "version":
		return spec.CodeTerraformConfig, "Set terraform.binary to a working Terraform 1.0 or later, or OpenTofu."
	case verb == "plan" && m.ordinary:
		return m.failure, fmt.Sprintf("Put that right; `%s` shows all of it.", m.command("plan"))
	case verb == "plan" || verb == "refresh":
		return m.failure, fmt.Sprintf("Put that right; `%s` shows all of it. If a resource cannot be read because it no longer exists, forget it with `%s`.",
			m.command("plan -destroy"), m.command("state rm ADDRESS"))
	}
	return m.failure, "Put that right, then run the same command again."
}

func (m *module) fixMoves() string {
	return fmt.Sprintf("Record the pending moves in the state with `%s`.", m.command("apply -refresh-only"))
}

// summarise redacts before it cuts, so that no half of a secret is left.
func (m *module) summarise(causes []string) string {
	const shown, half = 3, 250
	var parts []string
	for _, cause := range causes[:min(shown, len(causes))] {
		text := []rune(m.secrets.redact(cause))
		if len(text) > 2*half { // a provisioner's output ends with its reason
			text = slices.Concat(text[:half], []rune(" ... "), text[len(text)-half:])
		}
		parts = append(parts, string(text))
	}
	if len(causes) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(causes)-shown))
	}
	return strings.Join(parts, "; ")
}

var httpLockID = regexp.MustCompile(`already locked:\s+ID=(\S+)`)

// lockID prefers the id in the http backend's own words: some versions follow them with a Lock
// Info block that describes the refused request, not the holder.
func lockID(text string) string {
	if match := httpLockID.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return lockField(text, "ID")
}

func lockField(text, name string) string {
	match := regexp.MustCompile(`(?m)^\s*` + name + `:[ \t]+(\S.{0,200})$`).FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	return strings.TrimSpace(match[1])
}

func (m *module) locked(text string) error {
	id, holder := lockID(text), "a holder that Terraform does not name"
	if lockField(text, "ID") == id {
		holder = fmt.Sprintf("%s since %s", lockField(text, "Who"), lockField(text, "Created"))
	}
	return problem(spec.CodeTerraformLocked,
		fmt.Sprintf("Wait for the holder to finish. If you are sure that it has died, run `%s`.", m.command("force-unlock "+prose.ShellWord(id))),
		"the Terraform state is locked by %s (lock id %s)", holder, id)
}

// command spells out a Terraform command that the operator can paste into a shell.
func (m *module) command(args string) string {
	line := fmt.Sprintf("%s -chdir=%s %s", prose.ShellWord(cmp.Or(m.cfg.Binary, m.program())), prose.ShellWord(m.cfg.Dir), args)
	if m.workspace == defaultWorkspace && m.cfg.Workspace == "" {
		return line
	}
	return "TF_WORKSPACE=" + prose.ShellWord(m.workspace) + " " + line
}

func (m *module) program() string { return filepath.Base(m.binary) }
