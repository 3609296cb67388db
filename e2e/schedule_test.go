package e2e_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/lab"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
)

// schedules waits until the list, which lags, has n entries.
func (s *shell) schedules(n int) (all []ui.Schedule) {
	s.t.Helper()
	eventually(s.t, "the list of schedules", func() bool {
		all = nil
		require.NoError(s.t, json.Unmarshal([]byte(s.run("schedule", "list", "--json").exits(0).stdout), &all))
		return len(all) == n
	})
	return all
}

func TestAScheduleTakesOnlyTheClusterThatWasApproved(t *testing.T) {
	w := newWorld(t, 1, lab.ClusterOptions{NoMachines: true})
	slack := newChannel(t)
	w.env = append(w.env, slack.env)
	w.serve("0")
	w.env = append(w.env, "RANCHER_TOKEN_KEY=") // only the server needs it
	w.evalEnv()
	before := w.look()
	fire := func(id, outcome string) {
		t.Helper()
		w.temporal("schedule", "trigger", "-s", "sundown/"+id, "--overlap-policy", "BufferAll").exits(0)
		slack.await(t, outcome)
	}

	// Half a year away, so that it never fires by itself, and only after an answer.
	zone, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	every := "0 19 * " + time.Now().AddDate(0, 6, 0).Format("1") + " 5 Europe/Berlin"
	for answer, code := range map[string]int{"yes": 5, "staging": 0} {
		asked := w.startOnTerminal("schedule", "create", "--every", every, "--id", answer)
		asked.await("To go ahead")
		asked.typeLine(answer)
		assert.Contains(t, asked.wait().exits(code).stderr, w.Rancher.Cluster.UID)
	}
	var shown ui.Schedule
	require.NoError(t, json.Unmarshal([]byte(w.run("schedule", "create", "--every", every, "--dry-run", "--json").exits(0).stdout), &shown))
	assert.Equal(t, []ui.Schedule{shown}, w.schedules(1), "the server means the times that were shown")
	assert.Equal(t, "Friday 19:00", shown.Next[2].In(zone).Format("Monday 15:04"))
	assert.Contains(t, w.run("schedule", "create", "--every", every, "--yes").exits(2).stderr, "already")
	w.run("schedule", "create", "--every", "0 19 1 "+strings.Fields(every)[3]+" * UTC", "--unpinned", "--id", "any", "--yes").exits(0)
	assert.Contains(t, w.temporal("schedule", "describe", "-s", "sundown/any", "-o", "json").exits(0).stdout, `"catchupWindow": "900s"`)

	// A backfill starts a run for a time long past, as a worker that was away would find it.
	w.temporal("schedule", "backfill", "-s", "sundown/any", "--overlap-policy", "AllowAll",
		"--start-time", "2020-01-01T00:00:00Z", "--end-time", "2020-12-31T00:00:00Z").exits(0)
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
		created := w.run("schedule", "create", "--at", time.Now().Add(lead).Format(time.RFC3339), "--id", "once", "--yes")
		if !strings.Contains(created.stderr, "has passed") {
			created.exits(0)
			break
		}
	}
	slack.await(t, "staging done")
	w.assertGone()
	once := w.schedules(3)[1]
	assert.Empty(t, once.Next)
	assert.NotZero(t, once.Last)

	w.run("schedule", "delete", "any").exits(0)
	assert.Contains(t, w.run("schedule", "delete", "any").exits(2).stderr, "no schedule any")
	assert.NotContains(t, w.run("schedule", "list").exits(0).stdout, "whichever")
}

func TestSchedulesAndSweepsSayWhatTheyNeed(t *testing.T) {
	t.Parallel()
	s := newShell(t, t.TempDir())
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
		"schedule create --every 1h --sweep -f x":  "none of the others",
		"schedule create --every 1h --id ../other": "not a valid name",
		"schedule creat":                           "unknown command",
	} {
		assert.Contains(t, s.run(strings.Fields(command)...).exits(2).stderr, message, command)
	}
}
