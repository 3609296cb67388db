package e2e_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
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
	denying.Store(false)
	w.Run("destroy", "--yes").Exits(0)
	w.assertGone()
	assert.Contains(t, slack.heard(), "staging done")
	w.AssertNoSecrets([]string{hookSecret})
}
