package e2e_test

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

func TestAMendedHooksReportShowsWhatEachAttemptRan(t *testing.T) {
	l, hosts, sh := newHosts(t, 1)
	host := hosts[0]
	host.LeftoverPod("web")
	host.Bystander()
	const broken, mended = spec.Command("echo >>/tmp/ran; exit 7"), spec.Command("echo >>/tmp/ran; test -e /tmp/go || sleep 4321")
	s := spec.Spec{Nodes: []spec.Node{{Address: host.Address}}, Hooks: []spec.Hook{{Name: "leave", Before: spec.BeforePurge, Run: broken}}}
	writeSpec(l, s)
	sh.Run("destroy", "--yes").Exits(4)

	s.Hooks[0].Run = mended
	writeSpec(l, s)
	sh.Run("destroy", "--yes").Exits(4)
	approve := sh.Start("approve", lab.ClusterName, "--yes", "--json")
	approve.Until("the mended hook", func() bool { return host.Run("wc -l </tmp/ran") == "2" })
	approve.Signal(syscall.SIGINT)
	assert.Equal(t, 2, stepOf(approve.Wait().Exits(130).Report(), "leave", host.Address).FailuresTotal)

	host.Run("touch /tmp/go")
	done := sh.Run("destroy", "--yes", "--json").Exits(0).Report()
	step := stepOf(done, "leave", host.Address)
	assert.Equal(t, "3", host.Run("wc -l </tmp/ran"))
	assert.Equal(t, 3, step.Attempts)
	require.Equal(t, []spec.Code{spec.CodeHookFailed, spec.CodeInterrupted}, failureCodes(step))
	assert.Contains(t, step.Failures[0].Message, "status 7")
	assert.Equal(t, []spec.Command{broken, mended, mended}, []spec.Command{step.Failures[0].Command, step.Failures[1].Command, done.Hooks[0].Run})
	assert.Equal(t, []string{"etcd"}, host.Containers())
}

func TestARemovalThatIsKilledInItsLastNotificationEndsAsIfItWasNot(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{})
	leaver, containers := w.Hosts[1], w.Hosts[0].Containers()
	slack := newChannel(t)
	slack.hang.Store(true)
	w.Vars = append(w.Vars, slack.env)
	run := w.Start("remove-node", leaver.Name, "--yes")
	slack.await(t, "staging done")
	run.Kill()

	slack.hang.Store(false)
	done := w.Run("remove-node", leaver.Name, "--yes", "--json").Exits(0).Report()
	assert.Equal(t, spec.OutcomeDone, stepOf(done, spec.StepPurge, leaver.Name).Outcome)
	assert.False(t, leaver.Up())
	assert.Equal(t, containers, w.Hosts[0].Containers())
}
