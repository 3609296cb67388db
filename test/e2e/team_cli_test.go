package e2e_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/manual"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/tools"
)

// documented returns a function that runs the command under a heading of
// docs/temporal-cli.md. The test fails unless it runs every one.
func documented(s *operator.Shell) func(heading string) operator.Result {
	commands := map[string]string{}
	for _, block := range manual.Read(s.T, "../../docs/temporal-cli.md").Blocks {
		if block.Language == "sh" {
			require.NotContains(s.T, commands, block.Heading)
			commands[block.Heading] = block.Text
		}
	}
	unused := maps.Clone(commands)
	s.T.Cleanup(func() { assert.Empty(s.T, unused, "documented, and never run") })
	return func(heading string) operator.Result {
		s.T.Helper()
		require.Contains(s.T, commands, heading)
		delete(unused, heading)
		cmd := exec.Command("/bin/sh", "-c", commands[heading])
		cmd.Env = []string{"PATH=" + filepath.Dir(tools.Need(s.T, tools.Temporal))}
		return s.Spawn(cmd).Wait()
	}
}

func TestTheTemporalCLIAloneTakesAClusterDown(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{})
	first := denyRemovals(w, 0)
	denyRemovals(w, 1)
	m := w.team()
	worker := m.Worker()
	typed := documented(m.Shell)
	before := w.look()

	assert.Contains(t, typed("Check").Exits(0).Stdout, `"status":"planned"`)
	typed("Start").Exits(0)
	awaitStatus(m.Shell, spec.StatusWaiting)
	typed("Cancel").Exits(0)
	assert.Equal(t, spec.StatusCancelled, returned(typed("Result")).Status)

	typed("Start").Exits(0)
	awaitStatus(m.Shell, spec.StatusWaiting)
	assert.Len(t, queried(typed("Query").Exits(0)).Terraform.Destroy, 2)
	assert.Contains(t, typed("Follow").Exits(0).Stdout, "Drain node1, node2: to come")
	stale := m.Temporal("workflow", "update", "execute", "-w", runID, "--name", "approve", "-i", `{"plan": "another"}`).Exits(1)
	assert.Contains(t, stale.Stderr, "the plan has changed")
	require.Equal(t, before, w.look(), "something changed before approval")

	typed("Approve").Exits(0)
	awaitStatus(m.Shell, spec.StatusBlocked)
	assert.Contains(t, typed("Follow").Exits(0).Stdout, "to remove): **failed**")
	first.lift()
	typed("Retry").Exits(0)
	awaitStatus(m.Shell, spec.StatusBlocked)
	w.assertPurged(w.Hosts[0])
	require.Equal(t, before.Resources, w.Machines.State(), "a machine went while a host was not purged")

	typed("Skip").Exits(0)
	assert.Equal(t, spec.StatusDone, returned(typed("Result")).Status)
	w.assertGone()

	// The history is printed so that it is searched for secrets.
	m.Temporal("workflow", "show", "-w", runID, "-o", "json").Exits(0)
	// A workflow task that a slow machine has to repeat is counted again.
	_, metrics := probe(worker, "/metrics")
	assert.Regexp(t, `sundown_run_status_total\{.*status="blocked".*\} [2-9]\n`, metrics)
	assert.Regexp(t, `sundown_run_status_total\{.*status="done".*\} [1-9]\n`, metrics)
	assert.Regexp(t, `temporal_activity_execution_latency_seconds_count\{activity_type="DestroyResources".*\} [1-9]\n`, metrics)
}

func TestBadInputFromTheTemporalCLIFailsAtOnce(t *testing.T) {
	t.Parallel()
	l := lab.New(t)
	m := operator.NewTeam(operator.NewShell(t, l.Dir), filepath.Join(l.Dir, "specs"))
	const protected = "protect: true\nnodes: [{address: 127.0.0.1}]\n"
	typo := l.WriteFile("specs/typo.yaml", "name: typo\nnodez: []\n")
	l.WriteFile("specs/alias.yaml", "name: other\n"+protected)
	link := func(name, target string) { require.NoError(t, os.Symlink(target, filepath.Join(m.Specs, name))) }
	link("absolute.yaml", l.WriteFile("absolute.yaml", "name: absolute\n"+protected))
	l.WriteFile("outside.yaml", "name: outside\n"+protected)
	link("outside.yaml", "../outside.yaml")
	link("up", "..")
	// This is how Kubernetes lays out a ConfigMap.
	require.NoError(t, os.Mkdir(filepath.Join(m.Specs, "..2027"), 0o700))
	l.WriteFile("specs/..2027/mounted.yaml", "name: mounted\n"+protected)
	link("..data", "..2027")
	link("mounted.yaml", "..data/mounted.yaml")
	m.Worker()

	execute := func(args ...string) operator.Result {
		return m.Temporal(slices.Concat([]string{"workflow", "execute", "-t", "sundown", "--type", "Teardown"}, args)...)
	}
	ownMessage := strings.Split(m.Run("plan", "-f", typo).Exits(2).Stderr, "\n")[0]
	require.Contains(t, ownMessage, "nodez")
	for input, message := range map[string]string{
		`{"cluster": "typo"}`:                            ownMessage,
		`{"cluster": "mounted", "dry_run": true}`:        `unknown field "dry_run"`,
		`{"cluster": "mounted", "skip": [":"]}`:          "skip",
		`"mounted"`:                                      "the input is an object with the keys",
		`{"spec": {"name": "inline"}}`:                   "--allow-inline",
		`{"cluster": "missing"}`:                         `the worker has no spec for "missing"`,
		`{"cluster": "alias"}`:                           `describes the cluster "other"`,
		`{"cluster": "../outside"}`:                      spec.ValidateName("../outside").Error(),
		`{"cluster": "up/outside"}`:                      spec.ValidateName("up/outside").Error(),
		`{"cluster": "outside", "file": "outside.yaml"}`: "--allow-inline",
		`{"cluster": "outside"}`:                         "escapes",
		`{"cluster": "absolute"}`:                        "escapes",
	} {
		_, failure, _ := strings.Cut(execute("-i", input).Exits(1).Stdout, "FAILED")
		assert.Contains(t, failure, message, input)
	}
	assert.Contains(t, execute().Exits(1).Stdout, "the input needs either spec or cluster")
	assert.Contains(t, execute("--type", "teardown").Exits(1).Stdout, `there is no workflow type "teardown"`)

	// A spec that can be reached gets as far as its protection.
	report := returned(execute("-i", `{"cluster": "mounted"}`, "-o", "json"))
	require.Len(t, report.Problems, 1)
	assert.Equal(t, spec.CodeProtected, report.Problems[0].Code)
}
