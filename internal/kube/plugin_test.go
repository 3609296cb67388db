package kube

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/sundown/sundown/spec"
)

func TestAPluginThatWaitsForALoginDoesNotHoldUpItsCaller(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer "+token, r.Header.Get("Authorization"))
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"apiVersion": "v1", "kind": "Namespace", "metadata": {"uid": "the-uid"}}`))
	}))
	t.Cleanup(server.Close)
	login := filepath.Join(t.TempDir(), "login")
	require.NoError(t, syscall.Mkfifo(login, 0o600))
	c := mustNew(t, &rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{Insecure: true}, ExecProvider: &api.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", Command: "cat", Args: []string{login}, InteractiveMode: api.NeverExecInteractiveMode,
	}})

	c.answerTimeout = 100 * time.Millisecond
	_, err := c.UID(t.Context())
	assert.Contains(t, requireProblem(t, err, spec.CodeKubernetesConfig).Message, "may be waiting for a login")

	credential := `{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "` + token + `"}}`
	require.NoError(t, os.WriteFile(login, []byte(credential), 0o600))
	c.answerTimeout = time.Minute
	uid, err := c.UID(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "the-uid", uid)
}
