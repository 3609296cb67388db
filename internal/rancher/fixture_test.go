package rancher_test

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/rancher"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/fakerancher"
)

// world is a Rancher with the cluster "staging", and two others that must survive every test.
type world struct {
	*fakerancher.Server
	t       *testing.T
	staging *fakerancher.Cluster
	// production is one of the two.
	production *fakerancher.Cluster
	config     spec.Rancher
}

func newWorld(t *testing.T, kind fakerancher.Kind) *world {
	t.Parallel()
	server, err := fakerancher.Start("127.0.0.1:0")
	require.NoError(t, err)
	bystander := server.AddCluster(fakerancher.Spec{Name: "production", Kind: fakerancher.CustomV2, Nodes: []fakerancher.Node{
		{Name: "prod-1", Address: "203.0.113.1"},
	}})
	staging := server.AddCluster(fakerancher.Spec{Name: "staging", Kind: kind, CA: certificate("staging"), Nodes: []fakerancher.Node{
		{Name: "node-2", Address: "192.0.2.2"},
		{Name: "node-1", Address: "192.0.2.1", ExternalAddress: "198.51.100.1", ProviderID: "lab://1", ControlPlane: true},
	}})
	t.Cleanup(func() {
		assert.Equal(t, fakerancher.Active, bystander.State())
		assert.Equal(t, fakerancher.Active, server.Local().State())
		assert.NoError(t, server.Close())
	})
	return &world{Server: server, t: t, staging: staging, production: bystander, config: spec.Rancher{
		URL: server.URL, Cluster: "staging", Timeout: spec.Duration(time.Minute),
		TokenFile: file(t, server.Token), CAFile: file(t, string(server.CA)),
	}}
}

func (w *world) client() *rancher.Client {
	client, err := rancher.New(w.config)
	require.NoError(w.t, err)
	return client
}

func (w *world) inspect() (facts.Rancher, error) { return w.client().Inspect(w.t.Context(), true) }

// delete asks and then waits, as a teardown does. Any progress therefore comes after the acceptance.
func (w *world) delete(progress func(string)) error {
	if err := w.client().Delete(w.t.Context(), identity(w.staging)); err != nil {
		return err
	}
	return w.client().AwaitGone(w.t.Context(), identity(w.staging), progress)
}

// ask returns at the acceptance.
func (w *world) ask() error { return w.client().Delete(w.t.Context(), identity(w.staging)) }

// answerWith puts another server in Rancher's place.
func (w *world) answerWith(handler http.HandlerFunc) {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	w.t.Cleanup(server.Close)
	w.config.URL, w.config.CAFile = server.URL, file(w.t, string(certificate(string(server.Certificate().Raw))))
}

// proxy leads to Rancher, for a server that was put in its place.
func (w *world) proxy() *httputil.ReverseProxy {
	target, err := url.Parse(w.URL)
	require.NoError(w.t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: w.CA}})
	require.NoError(w.t, err)
	return proxy
}

// explanation is a Problem that a test has checked, and so is no longer an error.
type explanation spec.Problem

// problem requires err to be a problem of that kind, which has a fix and keeps the secrets.
func (w *world) problem(err error, code spec.Code) explanation {
	w.t.Helper()
	var problem spec.Problem
	require.ErrorAs(w.t, err, &problem)
	assert.Equal(w.t, code, problem.Code, problem.Message)
	assert.NotEmpty(w.t, problem.Fix)
	_, secret, _ := strings.Cut(w.Token, ":")
	assert.NotContains(w.t, problem.Message+problem.Fix, secret)
	return explanation(problem)
}

func identity(c *fakerancher.Cluster) facts.ClusterID {
	return facts.ClusterID{ID: c.ID, UID: c.UID, Provisioning: c.Provisioning}
}

func ignore(string) {}

func certificate(der string) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte(der)})
}

func file(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// bothGenerations runs a test on a cluster made through v3, and on one made by provisioning v2.
func bothGenerations(t *testing.T, test func(*testing.T, *world)) {
	t.Parallel()
	t.Run("v3", func(t *testing.T) { test(t, newWorld(t, fakerancher.Custom)) })
	t.Run("v2", func(t *testing.T) { test(t, newWorld(t, fakerancher.CustomV2)) })
}
