package e2e_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

// schedules waits until the list, which lags, has n entries.
func schedules(s *operator.Shell, n int) (all []runs.Schedule) {
	s.T.Helper()
	operator.Eventually(s.T, "the list of schedules", func() bool {
		all = nil
		require.NoError(s.T, json.Unmarshal([]byte(s.Run("schedule", "list", "--json").Exits(0).Stdout), &all))
		return len(all) == n
	})
	return all
}

func TestAScheduleTakesOnlyTheClusterThatWasApproved(t *testing.T) {
	w := newWorld(t, 1, lab.ClusterOptions{NoMachines: true})
	slack := newChannel(t)
	w.Vars = append(w.Vars, slack.env)
	w.Serve("0")
	w.Vars = append(w.Vars, "RANCHER_TOKEN_KEY=") // only the server needs it
	evalEnv(w.Shell)
	before := w.look()
	fire := func(id, outcome string) {
		t.Helper()
		w.Temporal("schedule", "trigger", "-s", "sundown/"+id, "--overlap-policy", "BufferAll").Exits(0)
		slack.await(t, outcome)
	}

	// Half a year away, so that it never fires by itself, and only after an answer.
	zone, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	every := "0 19 * " + time.Now().AddDate(0, 6, 0).Format("1") + " 5 Europe/Berlin"
	for answer, code := range map[string]int{"no": 5, "staging": 0} {
		asked := w.StartOnTerminal("schedule", "create", "--every", every, "--id", answer)
		asked.Await("To go ahead")
		asked.TypeLine(answer)
		assert.Contains(t, asked.Wait().Exits(code).Stderr, w.Rancher.Cluster.UID)
	}
	var shown runs.Schedule
	require.NoError(t, json.Unmarshal([]byte(w.Run("schedule", "create", "--every", every, "--dry-run", "--json").Exits(0).Stdout), &shown))
	assert.Equal(t, []runs.Schedule{shown}, schedules(w.Shell, 1), "the server means the times that were shown")
	assert.Equal(t, "Friday 19:00", shown.Next[2].In(zone).Format("Monday 15:04"))
	assert.Contains(t, w.Run("schedule", "create", "--every", every, "--yes").Exits(2).Stderr, "already")
	w.Run("schedule", "create", "--every", "0 19 1 "+strings.Fields(every)[3]+" * UTC", "--unpinned", "--id", "any", "--yes").Exits(0)
	assert.Contains(t, w.Temporal("schedule", "describe", "-s", "sundown/any", "-o", "json").Exits(0).Stdout, `"catchupWindow": "900s"`)

	// A backfill starts a run for a time long past, as a worker that was away would find it.
	w.Temporal("schedule", "backfill", "-s", "sundown/any", "--overlap-policy", "AllowAll",
		"--start-time", "2020-01-01T00:00:00Z", "--end-time", "2020-12-31T00:00:00Z").Exits(0)
	slack.await(t, "staging refused missed")

	w.EditSpec(func(s *spec.Spec) { s.Protect = true })
	fire("staging", "staging refused protected")
	w.EditSpec(func(s *spec.Spec) { s.Protect, s.Name, s.Rancher.Cluster = false, "production", "staging" })
	fire("any", "staging refused bad-input")
	w.EditSpec(func(s *spec.Spec) { s.Name = "staging" })
	w.Rancher.Cluster = w.Rancher.Cluster.Replace()
	fire("staging", "staging refused identity-changed")
	assert.Equal(t, before, w.look())

	// A busy machine may need longer to plan than the time allows, which is refused.
	for lead := 8 * time.Second; ; lead *= 2 {
		created := w.Run("schedule", "create", "--at", time.Now().Add(lead).Format(time.RFC3339), "--id", "once", "--yes")
		if !strings.Contains(created.Stderr, "has passed") {
			created.Exits(0)
			break
		}
	}
	slack.await(t, "staging done")
	w.assertGone()
	once := schedules(w.Shell, 3)[1]
	assert.Empty(t, once.Next)
	assert.NotZero(t, once.Last)

	w.Run("schedule", "delete", "any").Exits(0)
	assert.Contains(t, w.Run("schedule", "delete", "any").Exits(2).Stderr, "no schedule any")
	assert.NotContains(t, w.Run("schedule", "list").Exits(0).Stdout, "whichever")
}

func TestSchedulesAndSweepsSayWhatTheyNeed(t *testing.T) {
	t.Parallel()
	s := operator.NewShell(t, t.TempDir())
	for command, message := range map[string]string{
		"schedule create --every 1h --yes":         "sundown serve",
		"schedule list":                            "sundown serve",
		"sweep --specs . --execute":                "sundown serve",
		"sweep":                                    "--specs DIR",
		"sweep --specs missing":                    "cannot read the spec folder",
		"sweep --specs . --max 0":                  "at least 1",
		"schedule create --at 2020-01-01":          "has passed",
		"schedule create --at 2099-01-01T19:00":    "without a zone",
		"schedule create --every 1h --max 2":       "--sweep",
		"schedule create --every 1h --sweep -f x":  "--file and --sweep cannot be used together",
		"schedule create --every 1h --id ../other": "not a valid name",
		"schedule creat":                           "unknown command",
	} {
		assert.Contains(t, s.Run(strings.Fields(command)...).Exits(2).Stderr, message, command)
	}
}
