package rancher_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/client-go/rest"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/rancher"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/fakerancher"
)

func TestFilesAndURLsAreReadAsPeopleSaveThem(t *testing.T) {
	for name, edit := range map[string]func(*world){
		"token with BOM and CRLF": func(w *world) { w.config.TokenFile = file(w.t, "\uFEFF\r\n "+w.Token+"\r\n\r\n") },
		"token in UTF-16": func(w *world) {
			text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(w.Token + "\r\n")
			require.NoError(w.t, err)
			w.config.TokenFile = file(w.t, text)
		},
		"CA with BOM and CRLF": func(w *world) { w.config.CAFile = file(w.t, "\uFEFF"+strings.ReplaceAll(string(w.CA), "\n", "\r\n")) },
		"URL of the API":       func(w *world) { w.config.URL += "/v3/" },
		"URL of the dashboard": func(w *world) { w.config.URL += "/dashboard/home?tab=1#top" },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, fakerancher.Custom)
			edit(w)
			id, err := w.client().Find(t.Context())
			require.NoError(t, err)
			assert.Equal(t, identity(w.staging), id)
		})
	}
}

func TestTheTokenComesFromTheEnvironment(t *testing.T) {
	t.Setenv("RANCHER_TOKEN_KEY", "\uFEFFtoken-a:default\n")
	t.Setenv("OTHER", "token-b:other")
	for variable, want := range map[string]string{"": "token-a:default", "OTHER": "token-b:other"} {
		client, err := rancher.New(spec.Rancher{URL: "https://rancher.example.com", TokenEnv: variable})
		require.NoError(t, err)
		assert.Equal(t, want, client.Proxy(facts.ClusterID{ID: "c-1"}).BearerToken)
	}
}

func TestPlainHTTPReachesLoopback(t *testing.T) {
	t.Setenv("RANCHER_TOKEN_KEY", "token-a:b")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Header.Get("Authorization"))
	}))
	defer server.Close()
	client, err := rancher.New(spec.Rancher{URL: strings.Replace(server.URL, "127.0.0.1", "LocalHost", 1)})
	require.NoError(t, err)
	config := client.Proxy(facts.ClusterID{ID: "c-1"})
	assert.Contains(t, config.Host, "http://localhost:")
	proxy, err := rest.HTTPClientFor(config)
	require.NoError(t, err)
	response, err := proxy.Get(config.Host)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Equal(t, "Bearer token-a:b", string(body))
}

func TestBadSettingsAreRefusedWithoutShowingTheToken(t *testing.T) {
	for cause, edit := range map[string]func(*world){
		"not an https address":          func(w *world) { w.config.URL = "http://rancher.example.com" },
		"holds a login":                 func(w *world) { w.config.URL = "https://" + w.Token + "@rancher.example.com" },
		"no Rancher token in $UNSET_":   func(w *world) { w.config.TokenFile, w.config.TokenEnv = "", "UNSET_FOR_THIS_TEST" },
		"cannot read the Rancher token": func(w *world) { w.config.TokenFile += ".absent" },
		"does not hold a Rancher token": func(w *world) { w.config.TokenFile = file(w.t, w.Token+"\nX-Other: header") },
		"larger than 1 MiB":             func(w *world) { w.config.TokenFile = file(w.t, strings.Repeat("x", 2<<20)) },
		"cannot read Rancher's CA":      func(w *world) { w.config.CAFile += ".absent" },
		"holds no PEM certificate":      func(w *world) { w.config.CAFile = w.config.TokenFile },
	} {
		t.Run(cause, func(t *testing.T) {
			w := newWorld(t, fakerancher.Custom)
			edit(w)
			_, err := rancher.New(w.config)
			assert.Contains(t, w.problem(err, spec.CodeRancherConfig).Message, cause)
		})
	}
}

func TestEachWayOfNotGettingInHasItsOwnCause(t *testing.T) {
	page := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
	}
	for name, c := range map[string]struct {
		edit  func(*world)
		code  spec.Code
		cause string
	}{
		"no CA": {func(w *world) { w.config.CAFile = "" }, spec.CodeRancherConfig, "unknown CA"},
		"other CA": {func(w *world) {
			w.answerWith(page(""))
			w.config.URL = w.URL
		}, spec.CodeRancherConfig, "not signed by the CA in rancher.caFile"},
		"other name": {func(w *world) {
			w.config.URL = strings.Replace(w.URL, "127.0.0.1", "localhost", 1)
		}, spec.CodeRancherConfig, "is not valid"},
		"no TLS": {func(w *world) {
			plain := httptest.NewServer(page(""))
			w.t.Cleanup(plain.Close)
			w.config.URL = strings.Replace(plain.URL, "http", "https", 1)
		}, spec.CodeRancherConfig, "does not answer as a Rancher"},
		"web site":     {func(w *world) { w.answerWith(page("<html>")) }, spec.CodeRancherConfig, "does not answer as a Rancher"},
		"other API":    {func(w *world) { w.answerWith(page("{}")) }, spec.CodeRancherConfig, "does not answer as a Rancher"},
		"no such page": {func(w *world) { w.answerWith(http.NotFound) }, spec.CodeRancherConfig, "answered 404"},
		"hangs up": {func(w *world) {
			w.answerWith(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
		}, spec.CodeRancherUnreachable, "cannot reach Rancher"},
		"overloaded":   {func(w *world) { w.FailNext(50, fakerancher.BadGateway) }, spec.CodeRancherUnreachable, "answered 502"},
		"wrong token":  {func(w *world) { w.config.TokenFile = file(w.t, "token-a:0ld") }, spec.CodeRancherDenied, "wrong, expired, disabled"},
		"scoped token": {func(w *world) { w.config.TokenFile = file(w.t, w.ScopedToken) }, spec.CodeRancherDenied, "scoped to one cluster"},
		"no rights":    {func(w *world) { w.SetFaults(fakerancher.Faults{Forbidden: true}) }, spec.CodeRancherDenied, "lacks a right"},
		"token echoed": {func(w *world) {
			w.answerWith(func(w http.ResponseWriter, r *http.Request) {
				w.WriteHeader(http.StatusUnauthorized)
				_, _ = fmt.Fprintf(w, `{"message":%q}`, r.Header.Get("Authorization"))
			})
		}, spec.CodeRancherDenied, "[redacted]"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, fakerancher.Custom)
			c.edit(w)
			_, err := w.inspect()
			assert.Contains(t, w.problem(err, c.code).Message, c.cause)
		})
	}
}

func TestASilentServerIsTriedOnce(t *testing.T) {
	w := newWorld(t, fakerancher.Custom)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	var connections atomic.Int32
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections.Add(1)
			_, _ = io.Copy(io.Discard, conn)
			_ = conn.Close()
		}
	}()
	w.config.URL = "https://" + listener.Addr().String()
	_, err = w.inspect()
	assert.Contains(t, w.problem(err, spec.CodeRancherUnreachable).Message, "timeout")
	assert.EqualValues(t, 1, connections.Load())
}

// elsewhere returns the URL of a server that no request may reach.
func elsewhere(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("another host got %s", r.URL)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestARedirectIsNotFollowed(t *testing.T) {
	w := newWorld(t, fakerancher.Custom)
	other := elsewhere(t)
	w.answerWith(http.RedirectHandler(other+"/login", http.StatusTemporaryRedirect).ServeHTTP)

	_, err := w.inspect()
	assert.Contains(t, w.problem(err, spec.CodeRancherConfig).Message, "redirects to "+other)

	_, err = throughProxy(w, "/version")
	assert.ErrorContains(t, err, "not following a redirect")
}

func TestPagesComeFromOurServerAndMayStartOver(t *testing.T) {
	w := newWorld(t, fakerancher.Custom)
	other := elsewhere(t)
	const staging = `{"id":"c-1","uuid":"u","name":"staging"}`
	w.answerWith(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path != "/v3/clusters":
			_, _ = io.WriteString(w, `{"type":"collection"}`)
		case r.URL.Query().Get("marker") == "c-2":
			_, _ = fmt.Fprintf(w, `{"type":"collection","data":[%s,{"id":"c-3","name":"last"}]}`, staging)
		default:
			_, _ = fmt.Fprintf(w, `{"type":"collection","data":[%s],"pagination":{"next":"%s/v3/clusters?marker=c-2"}}`, staging, other)
		}
	})
	for name, want := range map[string]string{"staging": "c-1", "last": "c-3"} {
		w.config.Cluster = name
		id, err := w.client().Find(t.Context())
		require.NoError(t, err)
		assert.Equal(t, want, id.ID)
	}
}

func TestTheProxyNeedsNoKubeconfig(t *testing.T) {
	w := newWorld(t, fakerancher.Custom)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.Path) }))
	defer api.Close()
	w.staging.Update(func(s *fakerancher.Spec) { s.API = &rest.Config{Host: api.URL} })
	w.SetFaults(fakerancher.Faults{KubeconfigFails: true})

	body, err := throughProxy(w, "/api/v1/nodes")
	require.NoError(t, err)
	assert.Equal(t, "/api/v1/nodes", body)
	assert.Empty(t, w.Writes())
}

func throughProxy(w *world, path string) (string, error) {
	config := w.client().Proxy(identity(w.staging))
	client, err := rest.HTTPClientFor(config)
	require.NoError(w.t, err)
	response, err := client.Get(config.Host + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
