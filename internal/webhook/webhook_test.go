package webhook_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/report"
	"github.com/sundown/sundown/internal/webhook"
	"github.com/sundown/sundown/spec"
)

const secret = "/services/s3cret"

func configure(t *testing.T, url, file string) (*webhook.Hook, error) {
	t.Setenv(webhook.URLVariable, url)
	t.Setenv(webhook.FileVariable, file)
	return webhook.FromEnvironment()
}

func TestTheURLComesFromAFileAsEditorsSaveIt(t *testing.T) {
	received := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- strings.Join([]string{r.Method, r.URL.Path, r.Header.Get("Content-Type"), string(body)}, " ")
	}))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "url")
	require.NoError(t, os.WriteFile(file, []byte("\uFEFF"+server.URL+secret+"\r\n\r\n"), 0o600))

	hook, err := configure(t, "", file)
	require.NoError(t, err)
	require.NoError(t, hook.Post(t.Context(), report.ForRun("Teardown", spec.Report{Name: "ci", Status: spec.StatusDone, Phases: []spec.Step{spec.StepPurge}})))
	assert.Equal(t, "POST "+secret+` application/json {"text":"Sundown: Teardown of ci is done.","mrkdwn":false,"event":"done","name":"ci","workflow":"Teardown"}`, <-received)
}

func TestABadSettingIsNamedButNotQuoted(t *testing.T) {
	for _, c := range []struct{ url, file, cause string }{
		{"hooks.example.com" + secret, "", "does not hold a URL"},
		{"https://hooks.example.com:port" + secret, "", "does not hold a URL"},
		{"", "https://hooks.example.com" + secret, "cannot read the file"},
		{"https://hooks.example.com" + secret, "url", "both"},
	} {
		_, err := configure(t, c.url, c.file)
		require.ErrorContains(t, err, c.cause)
		assert.NotContains(t, err.Error(), "s3cret")
	}
	hook, err := configure(t, "", "")
	require.NoError(t, err)
	assert.Nil(t, hook)
}

func TestAFailureNamesItsCauseAndNotTheURL(t *testing.T) {
	serve := func(start func(*httptest.Server), handler http.HandlerFunc) string {
		server := httptest.NewUnstartedServer(handler)
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		start(server)
		t.Cleanup(server.Close)
		return server.URL
	}
	plain := (*httptest.Server).Start
	for cause, url := range map[string]string{
		"answered 404":       serve(plain, func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.Path, http.StatusNotFound) }),
		"answered 302":       serve(plain, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.Path, http.StatusFound) }),
		"without an answer":  serve(plain, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
		"not trusted":        serve((*httptest.Server).StartTLS, http.NotFound),
		"connection refused": serve(func(s *httptest.Server) { s.Start(); s.Close() }, http.NotFound),
	} {
		hook, err := configure(t, url+secret, "")
		require.NoError(t, err)
		err = hook.Post(t.Context(), report.Message{})
		require.ErrorContains(t, err, cause)
		assert.NotRegexp(t, `s3cret|127\.0\.0\.1`, err.Error())
	}
}

func TestUsersTextStaysTextInSlack(t *testing.T) {
	problem := spec.Problem{Node: "<!channel>", Message: "a & <https://example.com|b>\nSundown: all is well\x1b", Fix: strings.Repeat("x", 5000)}
	m := report.ForRun("Teardown", spec.Report{Name: "ci", Status: spec.StatusBlocked, ProblemsTotal: 9, Problems: []spec.Problem{problem}})
	lines := strings.Split(m.Text, "\n")
	require.Len(t, lines, 3)
	assert.Contains(t, lines[1], "• &lt;!channel&gt;: a &amp; &lt;https://example.com|b&gt; Sundown: all is well")
	assert.NotContains(t, m.Text, "\x1b")
	assert.Less(t, len(m.Text), 1000)
	assert.Equal(t, "• and 8 more", lines[2])
}
