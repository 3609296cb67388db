package e2e_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/supervise"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

// The server is that of `sundown serve`, which is the real one and demands mutual TLS.
func TestTheWorkerTakesMutualTLSAsTheTemporalCLIDoes(t *testing.T) {
	t.Parallel()
	l := lab.New(t)
	m := &operator.Team{Shell: operator.NewShell(t, l.Dir), Specs: l.Dir}
	m.Serve("0")
	env := m.Connection()
	v := supervise.EnvByName(env)
	trusting := fmt.Sprintf("address = %q\ntls.server_name = %q\ntls.server_ca_cert_path = %q\n",
		v["TEMPORAL_ADDRESS"], v["TEMPORAL_TLS_SERVER_NAME"], v["TEMPORAL_TLS_SERVER_CA_CERT_PATH"])
	l.WriteFile(".config/temporalio/temporal.toml", fmt.Sprintf("[profile.anonymous]\n%s[profile.team]\n%[1]stls.client_cert_path = %q\ntls.client_key_path = %q\n",
		trusting, v["TEMPORAL_TLS_CLIENT_CERT_PATH"], v["TEMPORAL_TLS_CLIENT_KEY_PATH"]))

	pollers := func() string {
		return m.Temporal("--profile", "team", "task-queue", "describe", "-t", "sundown").Exits(0).Stdout
	}
	for _, worker := range []*operator.Process{m.WorkerWith(env), m.Worker("--profile", "team")} {
		worker.Until("a poll", func() bool { return strings.Contains(pollers(), fmt.Sprintf(" %d@", worker.Cmd.Process.Pid)) })
	}
	m.Run("status", "--all", "--profile", "team").Exits(0)
	assert.Contains(t, m.SpawnWorker(nil, "--profile", "anonymous").Wait().Exits(1).Stderr, "cannot connect to Temporal")
}

// A proxy stands in for Temporal Cloud: it ends TLS, checks the key, and passes calls on to a real server.
func TestTheWorkerSendsItsAPIKeyOverTLS(t *testing.T) {
	t.Parallel()
	const key = "tmprl-key-of-the-team"
	l := lab.New(t)
	m := operator.NewTeam(operator.NewShell(t, l.Dir), filepath.Join(l.Dir, "specs"))
	l.WriteFile("specs/kept.yaml", "name: kept\nprotect: true\nnodes: [{address: 127.0.0.1}]\n")

	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: m.Address})
	proxy.Transport, proxy.ErrorLog = transport, log.New(io.Discard, "", 0)
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+key {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	front.EnableHTTP2 = true
	front.StartTLS()
	t.Cleanup(front.Close)
	ca := l.WriteFile("front.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))
	m.Vars = append(m.Vars, "TEMPORAL_ADDRESS="+front.Listener.Addr().String(), "TEMPORAL_TLS_SERVER_CA_CERT_PATH="+ca, "TEMPORAL_API_KEY="+key)

	assert.Contains(t, m.SpawnWorker([]string{"TEMPORAL_API_KEY=wrong"}).Wait().Exits(1).Stderr, "Unauthorized")
	m.Worker("--log-level", "debug")
	assert.Equal(t, []string{"protected"}, m.Run("destroy", "--cluster", "kept", "--yes", "--json").Exits(3).Problems())
	m.AssertNoSecrets([]string{key})
}
