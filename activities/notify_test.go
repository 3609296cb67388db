package activities

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"

	"github.com/sundown/sundown/internal/report"
	"github.com/sundown/sundown/internal/webhook"
)

func TestTheNextAttemptWaitsAsLongAsTheWebhookAsks(t *testing.T) {
	const hour = time.Hour
	for header, want := range map[string]time.Duration{
		"3600": hour, time.Now().Add(hour).UTC().Format(http.TimeFormat): hour, "": 0, "soon": 0, "-5": 0, "Mon, 02 Jan 2006 15:04:05 GMT": 0,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", header)
			w.WriteHeader(http.StatusTooManyRequests)
		}))
		defer server.Close()
		t.Setenv(webhook.URLVariable, server.URL)
		hook, err := webhook.FromEnvironment()
		require.NoError(t, err)
		env, a := new(testsuite.WorkflowTestSuite).NewTestActivityEnvironment(), &Activities{Webhook: hook}
		env.RegisterActivity(a.Notify)

		_, err = env.ExecuteActivity(a.Notify, report.Message{})

		failure, ok := errors.AsType[*temporal.ApplicationError](err)
		require.True(t, ok, err)
		assert.False(t, failure.NonRetryable())
		assert.Equal(t, want, RetryAfter(err).Round(hour/2), header)
		assert.True(t, failure.HasDetails(), "it is classified like any other error")
	}
}
