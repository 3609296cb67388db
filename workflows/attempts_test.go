package workflows

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

func TestFailuresAndUnconfirmedRemovalsOutlastAHistory(t *testing.T) {
	w := newWorld(t, 1)
	w.outgrown = true
	unsure := facts.Unsure{Keys: []uint64{7}}
	w.answers["PurgeHost"] = func(_ context.Context, call asked) (any, error) {
		if call.nth == 1 {
			progress := activities.Progress{
				Failures: facts.Failures{Total: 1, Sample: []spec.Failure{{Code: spec.CodeInterrupted}}},
				Removals: facts.Removals{Removed: facts.Items{Total: 3}, Unsure: &unsure},
			}
			return nil, temporal.NewNonRetryableApplicationError("", "", nil, []spec.Problem{{Code: spec.CodeSSHLogin}}, progress)
		}
		var in activities.HostInput
		assert.NoError(t, json.Unmarshal(call.input, &in))
		assert.Equal(t, unsure, in.Unsure)
		return facts.Items{Total: 14}, nil
	}
	var resumeOnceBlocked func()
	resumeOnceBlocked = func() {
		if len(w.asked("PurgeHost")) == 0 {
			w.next = resumeOnceBlocked
			return
		}
		w.at(time.Hour, spec.StatusBlocked, func(blocked spec.Report) {
			assert.Equal(t, 1, blocked.Nodes[0].Unconfirmed)
			w.send(UpdateRetry, spec.Request{}, "")
		})
	}
	w.next = resumeOnceBlocked

	done := w.run(Teardown, spec.Request{Yes: true})
	purge := lists.Find(done.Steps, func(s spec.StepReport) bool { return s.Step == spec.StepPurge })
	assert.Equal(t, 3, purge.Attempts)
	assert.Equal(t, []spec.Code{spec.CodeInterrupted, spec.CodeSSHLogin}, lists.Map(purge.Failures, func(f spec.Failure) spec.Code { return f.Code }))
	assert.Equal(t, 17, done.Nodes[0].RemovedTotal)
	assert.Zero(t, done.Nodes[0].Unconfirmed)
}

func TestEndlessFailuresOnEveryNodeStayOnePayload(t *testing.T) {
	const failures = 30
	r := largest()
	for i := range r.journal.entries {
		for k := 0; r.journal.entries[i].Step == "hook-9" && k < failures; k++ {
			output := fmt.Errorf("try %d: %x %s", k, sha256.Sum256(fmt.Append(nil, i, k)), strings.Repeat("connection refused\n", 100))
			addFailures(&r.journal.entries[i], activities.Failed(output, time.Unix(int64(k), 0)), "consul leave", facts.MaxNodes)
		}
	}
	assert.Less(t, len(pack(r.save("id"))), maxPacked)
	report := r.report()
	require.True(t, facts.Fits(report))
	last := report.Steps[len(report.Steps)-1]
	assert.Equal(t, failures, last.FailuresTotal)
	assert.Contains(t, last.Failures[len(last.Failures)-1].Message, "try 29")
}
