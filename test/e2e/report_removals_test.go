package e2e_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

// troubledPurge is a destroy of one host with two pods, whose Docker misbehaves until it is mended.
type troubledPurge struct {
	*operator.Shell
	host    *lab.Host
	before  []string
	destroy []string
	mended  atomic.Bool
}

func newTroubledPurge(t *testing.T, trouble func(docker http.Handler) http.HandlerFunc) *troubledPurge {
	l, hosts, sh := newHosts(t, 1)
	p := &troubledPurge{Shell: sh, host: hosts[0]}
	p.host.LeftoverPod("api")
	file := leftoverSpec(l, p.host, p.host.ProxyDocker(func(docker http.Handler) http.Handler {
		troubled := trouble(docker)
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if p.mended.Load() {
				docker.ServeHTTP(w, r)
			} else {
				troubled(w, r)
			}
		})
	}))
	p.before, p.destroy = p.host.Containers(), []string{"destroy", "-f", file, "--yes", "--json"}
	return p
}

// assertReports checks that the report names exactly what the host has lost, which is so many containers.
func (p *troubledPurge) assertReports(report spec.Report, lost int) {
	p.T.Helper()
	left := p.host.Containers()
	gone := lists.Filter(p.before, func(name string) bool { return !slices.Contains(left, name) })
	require.Len(p.T, gone, lost)
	assert.ElementsMatch(p.T, gone, lists.Map(report.Nodes[0].Removed, func(it spec.Item) string { return it.Name }))
	assert.Equal(p.T, lost, report.Nodes[0].RemovedTotal)
	assert.Zero(p.T, report.Nodes[0].Unconfirmed)
	assert.Contains(p.T, p.host.Running(), "etcd")
}

func (p *troubledPurge) step(report spec.Report) spec.StepReport {
	return stepOf(report, spec.StepPurge, p.host.Address)
}

func failureCodes(s spec.StepReport) []spec.Code {
	return lists.Map(s.Failures, func(f spec.Failure) spec.Code { return f.Code })
}

// midPurge returns when one removal has been answered, one has taken effect unanswered, and two hang.
func midPurge(t *testing.T) (*troubledPurge, *operator.Process) {
	var removals atomic.Int32
	p := newTroubledPurge(t, func(docker http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if !lab.RemovesContainer(r) {
				docker.ServeHTTP(w, r)
				return
			}
			switch removals.Add(1) {
			case 1:
				docker.ServeHTTP(w, r)
				return
			case 2:
				docker.ServeHTTP(httptest.NewRecorder(), r.WithContext(context.WithoutCancel(r.Context())))
			}
			<-r.Context().Done()
		}
	})
	run := p.Start(p.destroy...)
	run.Until("two removals", func() bool { return removals.Load() == 4 && len(p.host.Containers()) == 3 })
	p.mended.Store(true)
	return p, run
}

func TestAPurgeThatIsCutOffReportsExactlyWhatWent(t *testing.T) {
	t.Run("terminated and resumed", func(t *testing.T) {
		p, run := midPurge(t)
		run.Signal(syscall.SIGTERM)
		stopped := run.Wait().Exits(130).Report()
		assert.Equal(t, spec.StatusRunning, stopped.Status)
		assert.Equal(t, 1, stopped.Nodes[0].RemovedTotal)
		assert.Equal(t, 3, stopped.Nodes[0].Unconfirmed, "Docker never said how those ended")
		assert.Equal(t, 1, p.step(stopped).Attempts)
		assert.Equal(t, []spec.Code{spec.CodeInterrupted}, failureCodes(p.step(stopped)))

		done := p.Run(p.destroy...).Exits(0).Report()
		p.assertReports(done, 4)
		assert.Equal(t, 2, p.step(done).Attempts)
		assert.Equal(t, p.step(stopped).Failures, p.step(done).Failures)
	})
	t.Run("killed and resumed", func(t *testing.T) {
		p, run := midPurge(t)
		run.Kill()
		done := p.Run(p.destroy...).Exits(0).Report()
		p.assertReports(done, 4)
		assert.Equal(t, 2, p.step(done).Attempts)
		assert.Equal(t, []spec.Code{spec.CodeInterrupted}, failureCodes(p.step(done)))
	})
	t.Run("killed and cancelled", func(t *testing.T) {
		p, run := midPurge(t)
		run.Kill()
		cancelled := p.Run("cancel", "staging", "--json").Exits(0).Report()
		p.assertReports(cancelled, 2)
		assert.Equal(t, 1, p.step(cancelled).Attempts)
		assert.Equal(t, []spec.Code{spec.CodeInterrupted}, failureCodes(p.step(cancelled)))
	})
	t.Run("cancelled", func(t *testing.T) {
		p, run := midPurge(t)
		p.Run("cancel", "staging").Exits(0)
		p.assertReports(run.Wait().Exits(5).Report(), 2)
	})
}

func TestAPurgeThatIsBlockedPartWayReportsWhatWent(t *testing.T) {
	var denied denial
	p := newTroubledPurge(t, func(docker http.Handler) http.HandlerFunc { return denied.of(afterTheFirst())(docker).ServeHTTP })
	p.assertReports(p.Run(p.destroy...).Exits(4).Report(), 1)

	denied.lift()
	p.assertReports(p.Run(p.destroy...).Exits(0).Report(), 4)
}

func TestASkipBetweenTwoAttemptsLosesNoRemovalOrFailure(t *testing.T) {
	var removed atomic.Bool
	p := newTroubledPurge(t, func(docker http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if removed.CompareAndSwap(false, lab.RemovesContainer(r)); removed.Load() && !lab.RemovesContainer(r) {
				http.Error(w, "restarting", http.StatusServiceUnavailable)
				return
			}
			docker.ServeHTTP(w, r)
		}
	})
	run := p.Start(p.destroy...)
	run.Await("will try again (attempt 3")
	run.Signal(syscall.SIGHUP)
	stopped := run.Wait().Exits(130).Report()
	p.assertReports(stopped, 4)

	done := p.Run(append(p.destroy, "--skip", "purge:"+p.host.Address)...).Exits(0).Report()
	p.assertReports(done, 4)
	step := p.step(done)
	assert.Equal(t, spec.OutcomeSkipped, step.Outcome)
	assert.GreaterOrEqual(t, step.FailuresTotal, 2)
	assert.Equal(t, step.FailuresTotal, step.Attempts)
	assert.Equal(t, p.step(stopped).Failures, step.Failures)
}
