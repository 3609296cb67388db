package e2e_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/fakerancher"
	"github.com/sundown/sundown/test/lab/operator"
)

// newFleet is a world whose cluster is a week old, with a Temporal and a template, and no spec yet.
func newFleet(t *testing.T) (*world, *operator.Team) {
	w := newWorld(t, 1, lab.ClusterOptions{NoMachines: true})
	w.Rancher.Cluster.Update(func(s *fakerancher.Spec) { s.Created = time.Now().AddDate(0, 0, -7) })
	m := operator.NewTeam(w.Shell, filepath.Join(w.Home, "specs"))
	m.Put("_template", spec.Spec{Name: "template", Rancher: w.Spec.Rancher, SSH: w.Spec.SSH})
	return w, m
}

// twin adds a cluster on the lab's own API server and host, so that nothing but a rule keeps it from being deleted.
func (w *world) twin(name string, annotations map[string]string) *fakerancher.Cluster {
	var twin fakerancher.Spec
	w.Rancher.Cluster.Update(func(s *fakerancher.Spec) { twin = *s })
	twin.Name, twin.Annotations, twin.AgentConnected = name, annotations, nil
	return w.Rancher.AddCluster(twin)
}

func (w *world) specFor(name string, expiresIn time.Duration, protect bool) spec.Spec {
	s := w.Spec
	s.Name, s.Expires, s.Protect = name, spec.Time(time.Now().Add(expiresIn)), protect
	return s
}

func expiringIn(d time.Duration) map[string]string {
	return map[string]string{"sundown/expires": time.Now().Add(d).Format(time.RFC3339)}
}

func protectedAndExpired() map[string]string {
	annotations := expiringIn(-time.Hour)
	annotations["sundown/protect"] = "true"
	return annotations
}

func annotate(c *fakerancher.Cluster, annotations map[string]string) {
	c.Update(func(s *fakerancher.Spec) { s.Annotations = annotations })
}

// verdicts reads what `sweep --json` printed, by name and, for an annotation, with a leading @.
func verdicts(r operator.Result) map[string]spec.Verdict {
	r.T.Helper()
	var report spec.SweepReport
	require.NoError(r.T, json.Unmarshal([]byte(r.Exits(0).Stdout), &report))
	verdicts := map[string]spec.Verdict{}
	for _, c := range report.Clusters {
		if c.Template != "" {
			c.Name = "@" + c.Name
		}
		verdicts[c.Name] = c.Verdict
	}
	return verdicts
}

func TestAScheduledSweepTakesOnlyWhatHasExpired(t *testing.T) {
	w, m := newFleet(t)
	annotate(w.Rancher.Cluster, expiringIn(-time.Hour))
	annotate(w.Rancher.Local(), expiringIn(-time.Second))
	soon := w.twin("soon", expiringIn(time.Hour))
	survivors := map[string]*fakerancher.Cluster{
		"local": w.Rancher.Local(), "soon": soon,
		"later":    w.twin("later", nil),
		"kept":     w.twin("kept", protectedAndExpired()),
		"governed": w.twin("governed", expiringIn(-time.Hour)),
		"reborn":   w.twin("reborn", expiringIn(-time.Hour)).Replace(),
		"vague":    w.twin("vague", map[string]string{"sundown/expires": "01/02/2020"}),
		"broken":   w.twin("broken", expiringIn(-time.Hour)),
	}
	w.twin("unreachable", expiringIn(-time.Hour)).Update(func(s *fakerancher.Spec) { s.Nodes, s.API = nil, nil })
	m.Put("later", w.specFor("later", 72*time.Hour, false))
	m.Put("governed", w.specFor("governed", -time.Hour, true))
	m.Put("broken", w.specFor("broken", -time.Hour, true))
	slack := newChannel(t)
	m.WorkerWith([]string{slack.env})

	before := w.look()
	want := map[string]spec.Verdict{
		"@staging": "expired", "@soon": "expiring", "later": "unexpired", "@kept": "protected", "governed": "protected",
		"@governed": "ignored", "@reborn": "ignored", "@local": "ignored", "@vague": "error", "broken": "protected", "@broken": "ignored",
		"@unreachable": "expired",
	}
	assert.Equal(t, want, verdicts(m.Run("sweep", "--json")))
	assert.Equal(t, want, verdicts(operator.NewShell(t, w.Home, w.Env...).Run("sweep", "--json", "--specs", m.Specs)), "with no server")
	assert.Equal(t, before, w.look())
	assert.Empty(t, slack.heard(), "a report tells nobody")

	// The template gives a caller no way to a cluster that a sweep would leave.
	for name, code := range map[string]spec.Code{"soon": spec.CodeNotExpired, "governed": spec.CodeNotExpired, "kept": spec.CodeProtected} {
		input := fmt.Sprintf(`{"cluster": %q, "template": "_template", "expect": %q, "yes": true}`, name, survivors[name].UID)
		report := returned(m.Temporal("workflow", "execute", "-t", "sundown", "--type", "Teardown", "-i", input, "-o", "json"))
		require.Equal(t, spec.StatusRefused, report.Status, name)
		assert.Equal(t, code, report.Problems[0].Code, name)
	}

	// A spec that cannot be read may be the one that protects any of them.
	m.Write("specs/broken.yaml", "name: broken\nprotekt: true\n")
	want["broken"], want["@staging"], want["@unreachable"] = "error", "error", "error"
	assert.Equal(t, want, verdicts(m.Run("sweep", "--json")))
	m.Run("schedule", "create", "--sweep", "--every", "2s", "--yes").Exits(0)
	operator.Eventually(t, "word of the broken spec", func() bool { return strings.Contains(strings.Join(slack.heard(), "\n"), "broken error") })
	assert.Equal(t, before, w.look())

	m.Put("broken", w.specFor("broken", -time.Hour, true))
	slack.await(t, "staging done")
	w.assertGone()
	for name, c := range survivors {
		assert.Zero(t, c.Deletes(), name)
	}

	// Only its expiry had kept this one, and however many passes saw it, one warned.
	annotate(soon, expiringIn(-time.Minute))
	slack.await(t, "soon done")
	assert.False(t, soon.Exists())
	for _, news := range []string{"soon expiring", "broken error", "unreachable refused"} {
		assert.Equal(t, 1, strings.Count(strings.Join(slack.heard(), "\n"), news), news)
	}
	assert.Contains(t, m.Temporal("workflow", "show", "-w", runID, "--detailed").Exits(0).Stdout, "is done.", "the history shows its payloads")
	w.AssertNoSecrets([]string{hookSecret})
}

func TestAnExpiryIsReadAgainJustBeforeTheFirstChange(t *testing.T) {
	w, m := newFleet(t)
	var preflight atomic.Pointer[gate]
	w.Spec.Nodes[0].DockerSocket = w.Hosts[0].ProxyDocker(func(docker http.Handler) http.Handler {
		return http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			preflight.Load().pass()
			docker.ServeHTTP(rw, r)
		})
	})
	m.Worker()
	before := w.look()

	for reason, edited := range map[string]spec.Spec{
		"does not count as expired": w.specFor("staging", time.Hour, false),
		"is protected":              w.specFor("staging", -time.Hour, true),
	} {
		held := newGate(t)
		preflight.Store(held)
		m.Put("staging", w.specFor("staging", -time.Hour, false))
		sweep := m.Start("sweep", "--execute")
		sweep.Until("preflight", held.reached)
		m.Put("staging", edited)
		held.open()
		assert.Regexp(t, "refused +staging "+reason, sweep.Wait().Exits(0).Stdout)
	}

	// A run that waits for approval holds still between its preflight and its last look.
	require.NoError(t, os.Remove(filepath.Join(m.Specs, "staging.yaml")))
	old := w.Rancher.Cluster
	refusalAfter := func(change func()) []string {
		annotate(old, expiringIn(-time.Hour))
		input := fmt.Sprintf(`{"cluster": "staging", "template": "_template", "expect": %q}`, old.UID)
		m.Temporal("workflow", "start", "-t", "sundown", "--type", "Teardown", "-w", runID, "-i", input).Exits(0)
		awaitStatus(m.Shell, spec.StatusWaiting)
		change()
		m.Temporal("workflow", "update", "execute", "-w", runID, "--name", "approve").Exits(0)
		m.Temporal("workflow", "result", "-w", runID).Exits(0)
		return m.Run("status", "staging", "--json").Problems()
	}
	assert.Equal(t, []string{"not-expired"}, refusalAfter(func() { annotate(old, expiringIn(time.Hour)) }))
	assert.Equal(t, []string{"protected"}, refusalAfter(func() { annotate(old, protectedAndExpired()) }))
	assert.Equal(t, []string{"identity-changed"}, refusalAfter(func() { w.Rancher.Cluster = old.Replace() }))

	// The newcomer has inherited the name and the annotation, and neither counts against it.
	assert.Equal(t, map[string]spec.Verdict{"@staging": "ignored"}, verdicts(m.Run("sweep", "--execute", "--json")))
	assert.Equal(t, before, w.look())
	assert.NotContains(t, m.Temporal("workflow", "show", "-w", runID, "-o", "json").Exits(0).Stdout, "Notify", "there is no webhook")
}

func TestRefusedAndBlockedClustersDoNotUseUpASweepsCap(t *testing.T) {
	w, m := newFleet(t)
	denyRemovals(w, 0)
	w.twin("unreachable", expiringIn(-4*time.Hour)).Update(func(s *fakerancher.Spec) { s.Nodes, s.API = nil, nil })
	m.Put("staging", w.specFor("staging", -3*time.Hour, false))
	second, third := w.twin("second", expiringIn(-2*time.Hour)), w.twin("third", expiringIn(-time.Hour))
	m.Worker()

	assert.Equal(t, map[string]spec.Verdict{"@unreachable": "refused", "staging": "started", "@second": "deferred", "@third": "deferred"},
		verdicts(m.Run("sweep", "--execute", "--max", "1", "--json")))
	awaitStatus(m.Shell, spec.StatusBlocked)
	assert.Zero(t, second.Deletes())

	assert.Equal(t, map[string]spec.Verdict{"@unreachable": "refused", "staging": "gone", "@second": "started", "@third": "deferred"},
		verdicts(m.Run("sweep", "--execute", "--max", "1", "--json")))
	m.Temporal("workflow", "result", "-w", "sundown/second").Exits(0)
	assert.False(t, second.Exists())
	assert.Zero(t, third.Deletes())

	// A cluster that has a run keeps it.
	m.Temporal("workflow", "start", "-t", "sundown", "--type", "Teardown", "-w", "sundown/third",
		"-i", fmt.Sprintf(`{"cluster": "third", "template": "_template", "expect": %q}`, third.UID)).Exits(0)
	fourth := w.twin("fourth", expiringIn(-time.Minute))
	assert.Equal(t, map[string]spec.Verdict{"@unreachable": "refused", "staging": "gone", "@third": "busy", "@fourth": "started"},
		verdicts(m.Run("sweep", "--execute", "--max", "1", "--json")))
	operator.Eventually(t, "the teardown that outlives its sweep", func() bool { return !fourth.Exists() })
	assert.Zero(t, third.Deletes())
}
