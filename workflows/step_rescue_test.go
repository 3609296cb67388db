package workflows

import (
	"context"
	"encoding/json"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// rescuing has three etcd nodes, of which only n0 has a snapshot. The first copy from the failing node fails.
func rescuing(t *testing.T, failing string) *world {
	w := newWorld(t, 3)
	for i := range w.members {
		w.members[i].Installer, w.members[i].Etcd = facts.ByRKE, true
	}
	w.spec.Rescue = &spec.Rescue{Dir: "/backups"}
	w.spec.Hooks = []spec.Hook{{Name: "snapshot", Before: spec.BeforeStart, Once: true, Run: "never run"}}
	var failed atomic.Bool
	w.answers["RescueHost"] = func(_ context.Context, call asked) (any, error) {
		var in activities.RescueInput
		assert.NoError(t, json.Unmarshal(call.input, &in))
		if in.Host.Node == failing && !failed.Swap(true) {
			return nil, rejection(spec.Problem{Code: spec.CodeSSHLogin})
		}
		return facts.Rescued{Files: facts.BackupFiles{HasSnapshot: in.Host.Node == "n0"}}, nil
	}
	return w
}

func TestGoingWithoutTheHostThatHasTheOnlySnapshotBlocksTheRun(t *testing.T) {
	for _, update := range []spec.Request{{Dead: []string{"n0"}}, {Skip: []string{"sundown.rescue:n0"}}} {
		w := rescuing(t, "n0")
		w.at(time.Minute, spec.StatusBlocked, func(spec.Report) { w.send(UpdateSkip, update, "") })
		w.at(time.Hour, spec.StatusBlocked, func(report spec.Report) {
			assert.Contains(t, report.Problems[0].Message, "no etcd snapshot to rescue in the usual folders of n1, n2")
			assert.Equal(t, "RunHook RescueHost", w.acts())
			w.send(UpdateSkip, spec.Request{Skip: []string{"sundown.rescue"}}, "")
		})
		assert.Equal(t, spec.StatusDone, w.run(Teardown, yes).Status)
	}
}

func TestASnapshotThatWasCopiedCountsAfterItsHostIsDeclaredDead(t *testing.T) {
	w := rescuing(t, "n2")
	w.at(time.Minute, spec.StatusBlocked, func(spec.Report) { w.send(UpdateSkip, spec.Request{Dead: []string{"n0"}}, "") })
	assert.Equal(t, spec.StatusDone, w.run(Teardown, yes).Status)
}
