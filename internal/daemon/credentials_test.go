package daemon

import (
	"io"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/webhook"
)

func TestAChildInheritsNoSecretOfTheWorkersOwn(t *testing.T) {
	for _, name := range []string{webhook.URLVariable, "TEMPORAL_API_KEY", "TEMPORAL_TLS_CLIENT_KEY_DATA", "TEMPORAL_GRPC_META_AUTHORIZATION"} {
		t.Setenv(name, "https://hooks.example.com/the-workers-own")
	}
	t.Setenv("TEMPORAL_CLOUD_API_KEY", "a-providers")
	options := &Options{Activities: activities.Activities{AllowInline: true}, logFormat: "text"}
	_, err := New(options, io.Discard)
	require.NoError(t, err)
	assert.NotNil(t, options.Activities.Webhook)

	inherited, err := exec.CommandContext(t.Context(), "sh", "-c", "env | grep -e TEMPORAL_ -e SUNDOWN_").Output()
	require.NoError(t, err)
	assert.NotContains(t, string(inherited), "the-workers-own")
	assert.Contains(t, string(inherited), "a-providers")
}
