package upgrade_test

import (
	"fmt"
	"os/exec"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/manual"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/workflows"
)

// surface lists what programs and stored runs rely on, one name to a line.
var surface = map[string]func(*testing.T) []string{
	"surface/commands.txt":   commands,
	"surface/exit-codes.txt": exitCodes,
	"surface/temporal.txt":   temporalNames,
	"surface/json-keys.txt":  jsonKeys,
	"surface/go-names.txt":   goNames,
}

func TestAPromisedNameGoesOnlyWithAnUpgradeStep(t *testing.T) {
	t.Parallel()
	changelog := manual.Read(t, "../../CHANGELOG.md")
	for file, describe := range surface {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			today := describe(t)
			for _, r := range releases(t) {
				broken := brokenPromises(r.name(), r.lines(t, file), today, changelog)
				assert.Empty(t, broken, "promised by %s: see docs/upgrades.md", r.name())
			}
		})
	}
}

func (r release) lines(t *testing.T, file string) []string {
	return strings.Split(strings.TrimSpace(string(r.read(t, file))), "\n")
}

func recordSurface(t *testing.T, r release) {
	for file, describe := range surface {
		lines := slices.Compact(slices.Sorted(slices.Values(describe(t))))
		r.write(t, file, []byte(strings.Join(lines, "\n")+"\n"))
	}
}

// commands asks the built programs for their commands and flags.
func commands(t *testing.T) []string {
	sh := operator.NewShell(t, t.TempDir())
	return slices.Concat(command(sh, "sundown"), command(sh, "sundown-worker"))
}

var (
	// In cobra's help a flag that takes a value has a word for it, one space on.
	flagLine    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)( \S+)?  `)
	commandLine = regexp.MustCompile(`(?m)^([a-z][\w-]*)\t`)
)

func command(sh *operator.Shell, words ...string) []string {
	ask := func(args ...string) string {
		return sh.Spawn(exec.Command(operator.Program(words[0]), args...)).Wait().Exits(0).Stdout
	}
	name, help := strings.Join(words, " "), ask(slices.Concat(words[1:], []string{"--help"})...)
	lines := []string{name}
	_, flags, _ := strings.Cut(help, "\nFlags:\n")
	for _, m := range flagLine.FindAllStringSubmatch(flags, -1) {
		if m[3] != "" {
			m[3] = " VALUE"
		}
		lines = append(lines, name+" "+m[2]+m[3])
		if m[1] != "" {
			lines = append(lines, name+" "+m[1]+" is "+m[2])
		}
	}
	if strings.Contains(help, name+" [command]") {
		for _, m := range commandLine.FindAllStringSubmatch(ask(slices.Concat([]string{"__complete"}, words[1:], []string{""})...), -1) {
			lines = append(lines, command(sh, append(slices.Clone(words), m[1])...)...)
		}
	}
	return lines
}

// exitCodes brings each outcome about.
func exitCodes(t *testing.T) (lines []string) {
	l := lab.New(t)
	host, sh := l.Host(), operator.NewShell(t, l.Dir)
	host.LeftoverPod("web")
	text := fmt.Sprintf("name: staging\nssh: {user: rke, keyFile: id_ed25519, knownHosts: known_hosts}\nnodes: [{address: %s}]\n", host.Address)
	sh.Write("sundown.yaml", text+"hooks: [{name: fail, before: purge, run: exit 1}]")
	sh.Write("protected.yaml", text+"protect: true")
	sh.Write("wrong.yaml", text+"protekt: true")
	note := func(outcome string, r operator.Result) { lines = append(lines, fmt.Sprint(outcome, ": ", r.Code)) }

	note("an error", sh.Run("env"))
	note("a wrong flag", sh.Run("destroy", "--no-such-flag"))
	note("a wrong spec", sh.Run("destroy", "--yes", "-f", "wrong.yaml"))
	note("refused", sh.Run("destroy", "--yes", "-f", "protected.yaml"))
	asked := askedToApprove(sh)
	asked.TypeLine("no")
	note("declined", asked.Wait())
	asked = askedToApprove(sh)
	asked.Signal(syscall.SIGINT)
	note("interrupted", asked.Wait())
	note("blocked", sh.Run("destroy", "--yes"))
	note("done", sh.Run("destroy", "--yes", "--skip", "fail"))
	return lines
}

// askedToApprove starts a teardown, and returns when it is at its prompt.
func askedToApprove(sh *operator.Shell) *operator.Terminal {
	asked := sh.StartOnTerminal("destroy")
	asked.Await("To go ahead")
	return asked
}

func temporalNames(*testing.T) []string {
	names := &registry{lines: []string{
		"task queue " + workflows.TaskQueue, "id " + workflows.ID("NAME"), "query " + workflows.QueryStatus, "query " + workflows.QueryPlan,
		"update " + workflows.UpdateApprove, "update " + workflows.UpdateRetry, "update " + workflows.UpdateSkip,
	}}
	workflows.Register(names)
	for method := range activitiesType.Methods() {
		names.lines = append(names.lines, "activity "+method.Name)
	}
	return names.lines
}

// registry notes the workflows that a worker would be given.
type registry struct {
	worker.WorkflowRegistry
	lines []string
}

func (r *registry) RegisterWorkflow(function any) {
	name := runtime.FuncForPC(reflect.ValueOf(function).Pointer()).Name()
	r.lines = append(r.lines, "workflow "+name[strings.LastIndex(name, ".")+1:])
}

func (*registry) RegisterDynamicWorkflow(any, workflow.DynamicRegisterOptions) {}
