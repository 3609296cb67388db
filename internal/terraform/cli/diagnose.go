package cli

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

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
	quotedSource   = regexp.MustCompile(`(?m)^\s*(\d+:|[│├]).*$|^exit status \d+$|[╷╵]`)
	colour         = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	boxEdge        = regexp.MustCompile(`(?m)^│`)
	notInitialised = regexp.MustCompile(`(?i)initialization required|(terraform|tofu)\s+init|module not installed|inconsistent dependency lock file`)
)

// withoutSource drops the lines of an error that quote code or values.
func withoutSource(text string) string {
	return quotedSource.ReplaceAllString(boxEdge.ReplaceAllString(colour.ReplaceAllString(text, ""), ""), "")
}

// diagnose turns a failed command into a problem with its cause and its fix.
func (r *Runner) diagnose(verb string, diagnostics []diagnostic, err error) error {
	causes := lists.Map(diagnostics, diagnostic.String)
	if len(causes) == 0 {
		stderr := withoutSource(err.Error())
		if _, message, found := strings.Cut(stderr, "Error: "); found { // warnings come first
			stderr = message
		}
		causes = []string{cmp.Or(strings.TrimSpace(stderr), err.Error())}
	}
	text := strings.Join(causes, "\n")
	if strings.Contains(text, "Error acquiring the state lock") && lockID(text) != "" {
		return r.locked(text)
	}
	if r.mayRunRemotely() && remoteRun.MatchString(text) {
		return misconfigured(r.fixRemoteRuns(),
			"the workspace of %s has remote runs, whose variables and credentials Sundown cannot see or check against the approval", r.section.Dir)
	}
	code, fix := r.codeAndFix(verb, text)
	return fault.New(code, fix, "%s failed: %s", r.program()+" "+verb, r.summarise(causes))
}

func (r *Runner) codeAndFix(verb, text string) (spec.Code, string) {
	says := func(phrase string) bool { return strings.Contains(text, phrase) }
	switch {
	case says("No value for required variable"), says("Failed to request input from user for variable"):
		return spec.CodeTerraformConfig, "set it in a file listed in terraform.varFiles, or as TF_VAR_<name> where Sundown runs"
	case says("decryption failed"):
		return spec.CodeTerraformConfig, "give OpenTofu the state's key where Sundown runs, in terraform.varFiles, TF_VAR_<name> or TF_ENCRYPTION"
	case says("prevent_destroy") && !r.forApply:
		return spec.CodeTerraformPlan, "if it is to stay, add the resource to terraform.keep, which also keeps what it depends on, but stops " +
			"neither a node's purge nor Rancher's delete; if it is to go, remove its prevent_destroy"
	case says("Moved resource instances excluded by targeting"):
		return spec.CodeTerraformPlan, r.fixMoves()
	case says("workspaces not supported"):
		return spec.CodeTerraformConfig, "this backend has only the default workspace: remove terraform.workspace and unset TF_WORKSPACE"
	case verb != "apply" && notInitialised.MatchString(text):
		return spec.CodeTerraformConfig, fmt.Sprintf("run `%s`", r.CommandLine("init"))
	case verb == "version":
		return spec.CodeTerraformConfig, "set terraform.binary to a working Terraform 1.0 or later, or OpenTofu"
	case verb == "plan" && r.forApply:
		return r.failure, fmt.Sprintf("fix that; `%s` shows all of it", r.CommandLine("plan"))
	case verb == "plan" || verb == "refresh":
		return r.failure, fmt.Sprintf("fix that; `%s` shows all of it; if a resource cannot be read because it no longer exists, forget it with `%s`",
			r.CommandLine("plan -destroy"), r.CommandLine("state rm ADDRESS"))
	}
	return r.failure, "fix that, then run the same command again"
}

func (r *Runner) fixRemoteRuns() string {
	const fix = "set the workspace's execution mode to Local, and give Terraform its variables and credentials where Sundown runs"
	if r.purpose == ToApply {
		return fix
	}
	return fix + "; or add --skip destroy, and queue the destroy in that workspace afterwards"
}

func (r *Runner) fixMoves() string {
	return fmt.Sprintf("record the pending moves in the state with `%s`", r.CommandLine("apply -refresh-only"))
}

// summarise shortens the causes. It redacts them first, so that no part of a secret is left.
func (r *Runner) summarise(causes []string) string {
	const shown, half = 3, 250
	var parts []string
	for _, cause := range causes[:min(shown, len(causes))] {
		r.Secrets.Recall(r.Fingerprints, cause)
		text := []rune(r.Secrets.Redact(cause))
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

func (r *Runner) locked(text string) error {
	id, holder := lockID(text), "a holder that Terraform does not name"
	if lockField(text, "ID") == id {
		holder = fmt.Sprintf("%s since %s", lockField(text, "Who"), lockField(text, "Created"))
	}
	return fault.New(spec.CodeTerraformLocked,
		fmt.Sprintf("wait for the holder to finish; if you are sure that it has died, run `%s`", r.CommandLine("force-unlock "+prose.ShellWord(id))),
		"the Terraform state is locked by %s (lock id %s)", holder, id)
}

func misconfigured(fix, format string, args ...any) error {
	return fault.New(spec.CodeTerraformConfig, fix, format, args...)
}

// remoteRun matches the errors that only a workspace with remote runs gives for a plan of ours.
var remoteRun = regexp.MustCompile(`Custom parallelism values are currently not supported|` +
	`Saved plans not allowed for workspaces with a VCS connection|Insufficient rights to generate a plan`)

func few(names []string) string { return prose.Few(names, 8) }
