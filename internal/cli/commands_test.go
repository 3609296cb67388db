package cli

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/simulated"
)

// newShell builds the commands, and returns a shell beside a simulated cluster's spec.
func newShell(t *testing.T, nodes int) (*operator.Shell, *simulated.Cluster) {
	t.Helper()
	require.NoError(t, operator.Build())
	cluster := simulated.New(t, nodes, 1)
	return operator.NewShell(t, cluster.Dir), cluster
}

func TestAWrongAnswerGetsAnotherTry(t *testing.T) {
	sh, cluster := newShell(t, 1)
	for _, decline := range []string{"No\n", "\n", "\x04"} {
		asked := sh.StartOnTerminal("destroy")
		asked.Await("To go ahead")
		asked.TypeLine("yes")
		asked.Await(`"yes" is not the cluster's name`)
		_, err := asked.Keyboard.WriteString(decline)
		require.NoError(t, err)
		asked.Wait().Exits(5)
		require.Len(t, cluster.Hosts[0].Pods(), 1)
	}

	asked := sh.StartOnTerminal("destroy", simulated.Name)
	asked.Await("To go ahead")
	asked.TypeLine("y")
	asked.Await(`"y" is not`)
	asked.TypeLine(simulated.Name)
	asked.Wait().Exits(0)
	assert.Equal(t, []string{simulated.Bystander}, cluster.Hosts[0].Containers())
}

func TestANameMustBeThatOfTheSpec(t *testing.T) {
	sh, cluster := newShell(t, 1)
	for _, command := range []string{"destroy", "plan", "preflight", "apply"} {
		assert.Regexp(t, "not of other(?s).*-f FILE.*--cluster NAME", sh.Run(command, "other").Exits(2).Stderr)
		assert.Regexp(t, "no spec for other(?s).*-f FILE.*--cluster NAME", sh.Run(command, "other", "-f", "none.yaml").Exits(2).Stderr)
		assert.Contains(t, sh.Run(command, "other", "--cluster", "staging").Exits(2).Stderr, "both other and --cluster staging")
	}
	assert.Contains(t, sh.Run("preflight", "other", "--from", ".").Exits(2).Stderr, "takes no name")
	assert.Zero(t, cluster.Hosts[0].Logins.Load())
	assert.Contains(t, sh.Run("plan", simulated.Name).Exits(0).Stdout, "Plan for "+simulated.Name)
	assert.Contains(t, sh.Run("preflight", simulated.Name).Exits(0).Stdout, "Preflight passed")
}

func TestFlagsThatDoNotGoTogetherGetAPlainSentence(t *testing.T) {
	sh, _ := newShell(t, 1)
	for command, want := range map[string]string{
		"schedule create --every 1h --sweep --skip drain": "--skip and --sweep cannot be used together",
		"destroy --cluster a -f b":                        "--cluster and --file cannot be used together",
		"schedule create":                                 "this command needs --at or --every",
	} {
		assert.Contains(t, sh.Run(strings.Fields(command)...).Exits(2).Stderr, want)
	}
}

func TestAMissingKeyIsReportedOnceWithAWayToGoWithout(t *testing.T) {
	sh, cluster := newShell(t, 3)
	text, err := os.ReadFile(filepath.Join(cluster.Dir, "sundown.yaml"))
	require.NoError(t, err)
	sh.Write("sundown.yaml", strings.Replace(string(text), "keyFile: key, ", "", 1))

	refused := sh.Run("plan").Exits(3).Stderr
	assert.Equal(t, 1, strings.Count(refused, "ssh-add"))
	assert.Contains(t, refused, fmt.Sprintf("%s, %s, %s: no SSH key", cluster.Hosts[0].Name, cluster.Hosts[1].Name, cluster.Hosts[2].Name))
	assert.Contains(t, refused, "--skip purge")
	assert.Contains(t, sh.Run("destroy", "--yes", "--skip", "purge").Exits(0).Stdout, "Skipped: the purge")
}

func TestStatusGivesTheCommandThatResumesARun(t *testing.T) {
	sh, cluster := newShell(t, 2)
	stuck := cluster.Hosts[1]
	stuck.Stuck.Store(true)
	require.NoError(t, os.Rename(filepath.Join(cluster.Dir, "sundown.yaml"), filepath.Join(cluster.Dir, "Ann's $spec.yaml")))
	sh.Run("destroy", "--yes", "-f", "Ann's $spec.yaml").Exits(4)
	assert.Regexp(t, "blocked +destroy +"+cluster.Hosts[0].Name+", "+stuck.Name, sh.Run("status", "--all").Exits(0).Stdout)

	_, command, found := strings.Cut(sh.Run("status", simulated.Name).Exits(0).Stdout, "  run: ")
	require.True(t, found)
	stuck.Stuck.Store(false)
	resume := exec.Command("sh", "-c", "cd /; "+command)
	resume.Env = []string{"PATH=" + filepath.Dir(operator.Program("sundown"))}
	assert.Contains(t, sh.Spawn(resume).Wait().Exits(0).Stderr, "Resuming")
	assert.Equal(t, []string{simulated.Bystander}, stuck.Containers())
}

func TestARunWithNoCommandOnRecordGetsTheNearest(t *testing.T) {
	removal := spec.Report{Name: "staging", Workflow: "RemoveNode", Nodes: []spec.NodeReport{{Name: "node-2"}}}
	assert.Regexp(t, `^sundown remove-node node-2 -f '/my specs/a.yaml' +#`, resumeCommand(runs.Run{SpecFile: "/my specs/a.yaml"}, removal))
	assert.Regexp(t, `^sundown destroy --cluster staging +#`, resumeCommand(runs.Run{}, spec.Report{Name: "staging", Workflow: "Teardown"}))
	purge := spec.Report{Name: purgeName([]spec.Node{{Address: "192.0.2.1"}}), Workflow: "Teardown"}
	assert.Regexp(t, `^sundown purge `, resumeCommand(runs.Run{}, purge))
}

func TestStatusHintsAtEnvOnlyWhileServeIsUp(t *testing.T) {
	sh, _ := newShell(t, 1)
	server := sh.Start("serve", "--port", "0")
	server.Await("the worker is ready")
	assert.Contains(t, sh.Run("status", "--all").Exits(0).Stderr, "sundown env")
	assert.Contains(t, sh.Run("status", "staging").Exits(2).Stderr, "sundown env")
	server.Signal(syscall.SIGTERM)
	server.Wait().Exits(0)
	assert.Empty(t, sh.Run("status", "--all").Exits(0).Stderr)
}

func TestAnInterruptionNamesTheStepThatIsStopping(t *testing.T) {
	sh, _ := newShell(t, 1)
	silent, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()

	run := sh.Start("purge", "--yes", "-i", "key", "--accept-new-host-keys", "rke@"+silent.Addr().String())
	run.Await("preflight: running")
	run.Signal(syscall.SIGINT)
	stopped := run.Wait().Exits(130).Stderr
	assert.Contains(t, stopped, "Stopping the step preflight.")
	assert.NotContains(t, stopped, "Terraform")
}
