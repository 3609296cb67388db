package e2e_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/report"
	"github.com/sundown/sundown/internal/webhook"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

const hookSecret = "T000/B000/s3cretOfTheWebhook"

// channel stands in for Slack.
type channel struct {
	// env points a worker or a command at it.
	env string
	// hang and fail make it misbehave, after it has taken note of the message.
	hang, fail atomic.Bool
	// busy is the Retry-After, in seconds, with which it turns the next message away unread.
	busy atomic.Int32

	mu       sync.Mutex
	messages []report.Message
}

func newChannel(t *testing.T) *channel {
	c := &channel{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var m report.Message
		if json.NewDecoder(r.Body).Decode(&m) != nil {
			return // its sender gave up
		}
		if seconds := c.busy.Swap(0); seconds > 0 {
			w.Header().Set("Retry-After", fmt.Sprint(seconds))
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		hang, fail := c.hang.Load(), c.fail.Load()
		c.mu.Lock()
		c.messages = append(c.messages, m)
		c.mu.Unlock()
		if hang {
			<-t.Context().Done()
		} else if fail {
			http.Error(w, "no such hook: "+r.URL.Path, http.StatusInternalServerError)
		}
	}))
	t.Cleanup(server.Close)
	c.env = webhook.URLVariable + "=" + server.URL + "/" + hookSecret
	return c
}

// heard returns the messages so far as "name event", followed by the first problem's code.
func (c *channel) heard() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var heard []string
	for _, m := range c.messages {
		line := m.Name + " " + m.Event
		if len(m.Problems) > 0 {
			line += " " + string(m.Problems[0].Code)
		}
		heard = append(heard, line)
	}
	return heard
}

func (c *channel) await(t *testing.T, line string) {
	t.Helper()
	operator.Eventually(t, "the message "+line, func() bool { return slices.Contains(c.heard(), line) })
}

func TestABadWebhookHearsOfEveryTurnAndStopsNothing(t *testing.T) {
	w := newWorld(t, 1, lab.ClusterOptions{NoMachines: true})
	denying := denyRemovals(w, 0)
	slack := newChannel(t)
	w.Vars = append(w.Vars, slack.env)

	w.Run("plan").Exits(0)
	assert.Empty(t, slack.heard(), "a dry run tells nobody")

	slack.fail.Store(true)
	asked := w.StartOnTerminal("destroy")
	slack.await(t, "staging waiting")
	asked.Await("To go ahead")
	asked.TypeLine("staging")
	asked.Wait().Exits(4)
	assert.Contains(t, slack.heard(), "staging blocked docker-read-only")

	slack.hang.Store(true)
	denying.lift()
	assert.Contains(t, w.Run("destroy", "--yes").Exits(0).Stderr, `The notification "staging is done" may not have been delivered`)
	w.assertGone()
	assert.Contains(t, slack.heard(), "staging done")
	w.AssertNoSecrets([]string{hookSecret})
}

// protectedSpec is refused before any host is dialled, which gives one notification.
const protectedSpec = "name: staging\nprotect: true\nnodes: [{address: 127.0.0.1}]\n"

func TestALastingWorkerDeliversAfterRetryAfterAndHoldsUpNoRun(t *testing.T) {
	t.Parallel()
	sh, slack := operator.NewShell(t, t.TempDir()), newChannel(t)
	m := operator.NewTeam(sh, filepath.Join(sh.Home, "specs"))
	m.Write("specs/staging.yaml", protectedSpec)
	worker := m.WorkerWith([]string{slack.env})

	slack.busy.Store(3000)
	m.Run("destroy", "--cluster", "staging", "--yes").Exits(3)
	slack.busy.Store(12)
	m.Run("destroy", "--cluster", "staging", "--yes").Exits(3)

	worker.Signal(syscall.SIGTERM)
	worker.Wait().Exits(0)
	m.WorkerWith([]string{slack.env})
	slack.await(t, "staging refused protected")
	assert.Len(t, slack.heard(), 1, "the first run's message is not due yet")
}

func TestACommandThatEndsBeforeRetryAfterSaysSo(t *testing.T) {
	t.Parallel()
	slack := newChannel(t)
	sh := operator.NewShell(t, t.TempDir(), slack.env)
	sh.Write("sundown.yaml", protectedSpec)

	slack.busy.Store(600)
	assert.Contains(t, sh.Run("destroy", "--yes").Exits(3).Stderr,
		`The notification "staging is refused" was not delivered: the webhook answered 429 Too Many Requests, and asked for a wait of 10m0s.`)
	assert.Empty(t, slack.heard())

	assert.NotContains(t, sh.Run("destroy", "--yes").Exits(3).Stderr, "notification")
	assert.Equal(t, []string{"staging refused protected"}, slack.heard())
	sh.AssertNoSecrets([]string{hookSecret})
}
