package kube

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

const token = "token-abcde:s3cr3t"

// closedServer returns a URL on loopback at which nothing listens.
func closedServer() string {
	server := httptest.NewTLSServer(nil)
	server.Close()
	return server.URL
}

func clientOf(t *testing.T, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return mustNew(t, &rest.Config{Host: server.URL, BearerToken: token})
}

func TestAStoppedServerIsOneProblem(t *testing.T) {
	_, err := mustNew(t, &rest.Config{Host: closedServer()}).Inspect(t.Context(), true)
	problem := requireProblem(t, err, spec.CodeKubernetesUnreachable)
	assert.Contains(t, problem.Message, "connection refused")
	assert.Contains(t, problem.Fix, "--skip drain")
}

func TestASilentServerCostsOneTimeout(t *testing.T) {
	var requests atomic.Int32
	c := clientOf(t, func(_ http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		<-r.Context().Done()
	})
	c.answerTimeout = 100 * time.Millisecond
	_, err := c.Inspect(t.Context(), true)
	assert.Contains(t, requireProblem(t, err, spec.CodeKubernetesUnreachable).Message, "no answer in time")
	assert.LessOrEqual(t, requests.Load(), int32(1))
}

func TestCancellingIsNoProblemOfTheServer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := clientOf(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}).Inspect(ctx, true)
	assert.Equal(t, context.Canceled, err)
}

func TestAProxysErrorPageIsCutShortAndLosesTheToken(t *testing.T) {
	_, err := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, r.Header.Get("Authorization")+strings.Repeat("\nblah", 1000), http.StatusBadGateway)
	}).UID(t.Context())
	message := requireProblem(t, err, spec.CodeKubernetesUnreachable).Message
	assert.Contains(t, message, "Bearer [token]")
	assert.Less(t, len(message), 400)
}

func TestAProxys404IsNotANodeThatIsGone(t *testing.T) {
	c := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/kube-system") {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"apiVersion":"v1","kind":"Namespace","metadata":{"uid":"cluster"}}`)
	})
	_, err := c.Drain(t.Context(), "cluster", facts.Member{Name: "a", UID: "a"}, DrainOptions{Timeout: time.Minute}, ignore)
	requireCode(t, err, spec.CodeKubernetesUnreachable)
}

const kubeconfig = `apiVersion: v1
kind: Config
current-context: staging
clusters:
- {name: staging, cluster: {server: "https://192.0.2.1:6443", certificate-authority: ca.pem}}
- {name: prod, cluster: {server: "https://192.0.2.2:6443"}}
contexts:
- {name: staging, context: {cluster: staging, user: ops}}
- {name: prod, context: {cluster: prod, user: ops}}
- {name: dangling, context: {cluster: gone, user: ops}}
users:
- {name: ops, user: {token: "` + token + `"}}
`

func writeKubeconfig(t *testing.T, text string) string {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "ca.pem"), nil, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "config"), []byte(text), 0o600))
	return filepath.Join(dir, "config")
}

func TestKubeconfigReadsTheNamedContext(t *testing.T) {
	path := writeKubeconfig(t, "\uFEFF"+strings.ReplaceAll(kubeconfig, "\n", "\r\n"))
	config, err := Kubeconfig(spec.Kubernetes{Kubeconfig: path})
	require.NoError(t, err)
	assert.Equal(t, "https://192.0.2.1:6443", config.Host)
	assert.Equal(t, filepath.Join(filepath.Dir(path), "ca.pem"), config.CAFile)

	config, err = Kubeconfig(spec.Kubernetes{Kubeconfig: path, Context: "prod"})
	require.NoError(t, err)
	assert.Equal(t, "https://192.0.2.2:6443", config.Host)
}

func TestABadKubeconfigIsNeverReplacedByTheAmbientOne(t *testing.T) {
	t.Setenv("KUBECONFIG", writeKubeconfig(t, kubeconfig))
	t.Setenv("KUBERNETES_SERVICE_HOST", "192.0.2.3")
	t.Setenv("KUBERNETES_SERVICE_PORT", "443")
	for want, cfg := range map[string]spec.Kubernetes{
		"cannot read the kubeconfig": {},
		"no such file":               {Kubeconfig: filepath.Join(t.TempDir(), "absent")},
		"has no contexts":            {Kubeconfig: writeKubeconfig(t, "")},
		"has no current context":     {Kubeconfig: writeKubeconfig(t, strings.Replace(kubeconfig, "current-context: staging", "", 1))},
		`has no context "dev"`:       {Kubeconfig: writeKubeconfig(t, kubeconfig), Context: "dev"},
		"names no cluster":           {Kubeconfig: writeKubeconfig(t, kubeconfig), Context: "dangling"},
		"is not a valid kubeconfig":  {Kubeconfig: writeKubeconfig(t, "kind: "+token)},
	} {
		_, err := Kubeconfig(cfg)
		message := requireProblem(t, err, spec.CodeKubernetesConfig).Message
		assert.Contains(t, message, want)
		assert.NotContains(t, message, "s3cr3t")
	}
}
