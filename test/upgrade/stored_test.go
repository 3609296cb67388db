package upgrade_test

import (
	"database/sql"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	_ "modernc.org/sqlite"

	"github.com/sundown/sundown/internal/engine"
	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

// restore unpacks the spec and the database that a release left at a site.
func restore(t *testing.T, r release, name string) *site {
	s := newSite(t, r, name)
	s.Write("stored.tar", string(r.read(t, archiveOf(name))))
	s.tar("-xf", "stored.tar")
	return s
}

func archiveOf(site string) string { return "stored/" + site + ".tar.gz" }

// shownBy names the file of what the release itself printed for a site.
func shownBy(site string) string { return "stored/" + site + ".json" }

// interruptionTime is not stored: an attempt that was killed counts as failed when its database is next opened.
var interruptionTime = regexp.MustCompile(`^\.steps\[\d+]\.failures\[0]\.time `)

// restoreRun also checks that status and history show the run as the release did.
func restoreRun(t *testing.T, r release, name string, status spec.Status) *site {
	s := restore(t, r, name)
	assertWhole := func(report []byte) {
		losses := lost(r.read(t, shownBy(name)), report)
		if status == spec.StatusRunning {
			losses = slices.DeleteFunc(losses, interruptionTime.MatchString)
		}
		assert.Empty(t, losses)
	}
	shown := s.Run("status", "--json").Exits(0)
	require.Equal(t, status, shown.Report().Status)
	assertWhole([]byte(shown.Stdout))

	var history []json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(s.Run("history", "--json").Exits(0).Stdout), &history))
	require.NotEmpty(t, history)
	assertWhole(history[0])
	assert.Contains(t, s.Run("history", "--markdown").Exits(0).Stdout, shown.Report().Nodes[0].Name)
	return s
}

// storedRetention keeps a finished run from being deleted by the server that opens it years later.
const storedRetention = 36500 * 24 * time.Hour

func TestAFinishedRunKeepsItsReport(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		s := restoreRun(t, r, "finished", spec.StatusDone)
		dir := filepath.Join(s.Home, "home/clusters", lab.ClusterName)
		// The old release reads the format in this way, and a higher one than its own shuts it out.
		db, err := sql.Open("sqlite", "file:"+filepath.Join(dir, "temporal.db")+"?mode=ro")
		require.NoError(t, err)
		defer db.Close()
		var format int
		require.NoError(t, db.QueryRow("PRAGMA user_version").Scan(&format))
		assert.Equal(t, 2, format)

		server, err := engine.Open(t.Context(), engine.Options{Dir: dir})
		require.NoError(t, err)
		defer server.Close()
		namespace, err := server.Client.WorkflowService().DescribeNamespace(t.Context(), &workflowservice.DescribeNamespaceRequest{Namespace: engine.Namespace})
		require.NoError(t, err)
		assert.Equal(t, storedRetention, namespace.GetConfig().GetWorkflowExecutionRetentionTtl().AsDuration())
	})
}

func TestARunInFlightIsResumedToItsEnd(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		for name, run := range map[string]struct {
			status spec.Status
			resume []string
			// hookRuns is how often the hook still has to run. One that has passed must not run again.
			hookRuns string
		}{
			"waiting": {spec.StatusWaiting, []string{"approve", lab.ClusterName}, "1"},
			"blocked": {spec.StatusBlocked, []string{"destroy"}, "1"},
			"purging": {spec.StatusRunning, []string{"destroy"}, "0"},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				s := restoreRun(t, r, name, run.status)
				host := s.host(r.read(t, caFile))
				host.Run("install -m 666 /dev/null /tmp/hook-runs")

				if run.status == spec.StatusBlocked {
					s.assertAnEditedHookWaits(host)
				}

				report := s.Run(append(run.resume, "--yes", "--json")...).Exits(0).Report()
				assert.Equal(t, []string{"etcd"}, host.Containers())
				assert.Equal(t, []string{lab.BystanderVolume}, host.Volumes())
				assert.Equal(t, run.hookRuns, host.Run("wc -l </tmp/hook-runs"))

				// A new run would leave the same world behind.
				var stored spec.Report
				require.NoError(t, json.Unmarshal(r.read(t, shownBy(name)), &stored))
				assert.Equal(t, stored.Plan, report.Run.Approvals[0].Plan, "the approval is for the stored plan")
				if run.status != spec.StatusWaiting { // an approval that comes late renews the preflight
					stored.Steps[0].Attempts = max(stored.Steps[0].Attempts, 1) // v0.1.0 did not count them
					assert.Equal(t, stored.Steps[0], report.Steps[0], "the stored run's preflight")
				}
			})
		}
	})
}

// assertAnEditedHookWaits shows that the steps ahead of a stored run have today's checks: v0.1.0 would have run it.
func (s *site) assertAnEditedHookWaits(host *lab.Host) {
	approved, err := os.ReadFile(filepath.Join(s.Home, "sundown.yaml"))
	require.NoError(s.T, err)
	s.Write("sundown.yaml", strings.Replace(string(approved), "test -e", "touch /tmp/edited; test -e", 1))
	assert.Equal(s.T, []string{"plan-changed"}, s.Run("destroy", "--yes", "--json").Exits(4).Problems())
	host.Run("test ! -e /tmp/edited")
	s.Write("sundown.yaml", string(approved))
}

func TestAScheduleOutlivesAnUpgrade(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		s := restore(t, r, "serve")
		s.serve()
		assert.Empty(t, lost(r.read(t, shownBy("serve")), s.schedules()))
	})
}

// schedules waits for the list, which lags, and leaves out the times that depend on the day.
func (s *site) schedules() []byte {
	var all []runs.Schedule
	operator.Eventually(s.T, "the list of schedules", func() bool {
		require.NoError(s.T, json.Unmarshal([]byte(s.Run("schedule", "list", "--json").Exits(0).Stdout), &all))
		return len(all) > 0
	})
	for i := range all {
		require.NotEmpty(s.T, all[i].Next)
		all[i].Next, all[i].Last = nil, time.Time{}
	}
	listed, err := json.Marshal(all)
	require.NoError(s.T, err)
	return listed
}
