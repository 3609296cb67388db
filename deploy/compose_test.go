package deploy_test

import (
	"crypto/tls"
	"crypto/x509"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/profile"
)

// openFolder has setup.sh and compose.yaml in a folder that everyone can read, as a fresh clone does.
func openFolder(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "a folder")
	require.NoError(t, os.Mkdir(dir, 0o755))
	for _, name := range []string{"setup.sh", "compose.yaml"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(read(t, name)), 0o644))
	}
	return dir
}

func setUp(t *testing.T, dir string) string {
	t.Helper()
	output, err := exec.Command("sh", filepath.Join(dir, "setup.sh")).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return dir
}

func TestComposeHasNoWayInWithoutACredential(t *testing.T) {
	c := compose(t, setUp(t, openFolder(t)), "POSTGRES_PASSWORD=postgres")
	require.ElementsMatch(t, []string{"postgres", "schema", "temporal", "namespace", "worker"}, slices.Collect(maps.Keys(c.Services)),
		"every local user can reach a new service at its container's address: show here that it lets none of them in")
	var published []port
	for name, s := range c.Services {
		published = append(published, s.Ports...)
		assert.Empty(t, s.NetworkMode, name)
		if strings.HasPrefix(s.Image, "temporalio/") {
			assert.Equal(t, "10002:10002", s.User, name)
		}
	}
	assert.Equal(t, []port{{HostIP: "127.0.0.1", Published: "7233", Target: 7233}}, published)

	postgres, temporal := c.Services["postgres"], c.Services["temporal"]
	assert.Regexp(t, `^[0-9a-f]{32}$`, postgres.Environment["POSTGRES_PASSWORD"], "the password is not the shell's")
	assert.NotContains(t, postgres.Environment, "POSTGRES_HOST_AUTH_METHOD")

	assert.Equal(t, "true", temporal.Environment["TEMPORAL_TLS_REQUIRE_CLIENT_AUTH"])
	assert.NotContains(t, temporal.Environment, "PPROF_PORT")
	require.Len(t, temporal.Configs, 1)
	assert.Equal(t, temporal.Configs[0].Target, temporal.Environment["DYNAMIC_CONFIG_FILE_PATH"])
	assert.YAMLEq(t, "{system.enableRingpopTLS: [{value: true}], frontend.enableServerVersionCheck: [{value: false}]}",
		c.Configs[temporal.Configs[0].Source].Content)
}

func TestComposeStartsNothingWithoutAPassword(t *testing.T) {
	dir := setUp(t, openFolder(t))
	require.NoError(t, os.Remove(dir+"/.env"))
	output, err := composeConfig(t, dir, "POSTGRES_PASSWORD=postgres").CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "run ./setup.sh first")
}

// The server ignores a variable that it does not know, so a renamed one would open a port without a word.
func TestComposeSetsOnlyWhatItsTemporalReads(t *testing.T) {
	version, dir := temporalModule(t)
	services := compose(t, setUp(t, openFolder(t))).Services
	for name, s := range services {
		if image, tag, _ := strings.Cut(s.Image, ":"); strings.HasPrefix(image, "temporalio/") {
			assert.Equal(t, strings.TrimPrefix(version, "v"), tag, "%s runs the version in go.mod", name)
		}
	}
	source := read(t, dir+"/common/config/config_template_embedded.yaml") + read(t, dir+"/common/config/loader.go")
	for name := range services["temporal"].Environment {
		assert.True(t, name == "USER" || strings.Contains(source, `"`+name+`"`), name)
	}
}

// awkwardToken has what Compose would expand, unquote or cut off in an ordinary env_file.
const awkwardToken = `"pa$word ${HOME} \n' # =`

func TestComposeGivesCredentialsAsWrittenAndToTheWorkerOnly(t *testing.T) {
	dir := setUp(t, openFolder(t))
	require.NoError(t, os.WriteFile(dir+"/worker.env", []byte(read(t, dir+"/worker.env")+"TF_VAR_token="+awkwardToken+"\n"), 0o600))
	got := map[string]string{}
	for name, s := range compose(t, dir).Services {
		if token, has := s.Environment["TF_VAR_token"]; has {
			got[name] = token
		}
	}
	assert.Equal(t, map[string]string{"worker": awkwardToken}, got)
}

func TestTheCertificatesAdmitTheWorkerAndTheClientOnly(t *testing.T) {
	dir, another := setUp(t, openFolder(t)), setUp(t, openFolder(t))
	services := compose(t, dir).Services
	load := func(s service, cert, key, ca string) *tls.Config {
		pair, err := tls.LoadX509KeyPair(s.file(t, cert), s.file(t, key))
		require.NoError(t, err)
		pool := x509.NewCertPool()
		require.True(t, pool.AppendCertsFromPEM([]byte(read(t, s.file(t, ca)))))
		return &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: pool, ClientCAs: pool, ClientAuth: tls.RequireAndVerifyClientCert}
	}
	clientOf := func(dir string) *tls.Config {
		t.Setenv("TEMPORAL_CONFIG_FILE", filepath.Join(dir, "tls/client.toml"))
		options, err := profile.Load("")
		require.NoError(t, err)
		require.Equal(t, "127.0.0.1:7233", options.HostPort)
		return options.ConnectionOptions.TLS
	}

	temporal := services["temporal"]
	frontend := load(temporal, "TEMPORAL_TLS_FRONTEND_CERT", "TEMPORAL_TLS_FRONTEND_KEY", "TEMPORAL_TLS_CLIENT1_CA_CERT")
	internode := load(temporal, "TEMPORAL_TLS_SERVER_CERT", "TEMPORAL_TLS_SERVER_KEY", "TEMPORAL_TLS_SERVER_CA_CERT")
	internode.ServerName = temporal.Environment["TEMPORAL_TLS_INTERNODE_SERVER_NAME"]
	worker := load(services["worker"], "TEMPORAL_TLS_CLIENT_CERT_PATH", "TEMPORAL_TLS_CLIENT_KEY_PATH", "TEMPORAL_TLS_SERVER_CA_CERT_PATH")
	worker.ServerName, _, _ = strings.Cut(services["worker"].Environment["TEMPORAL_ADDRESS"], ":")
	stranger := clientOf(another)
	stranger.RootCAs = worker.RootCAs

	assert.NoError(t, handshake(t, frontend, worker))
	assert.NoError(t, handshake(t, frontend, clientOf(dir)))
	assert.NoError(t, handshake(t, internode, internode))
	assert.ErrorContains(t, handshake(t, frontend, stranger), "unknown authority")
	assert.ErrorContains(t, handshake(t, internode, stranger), "unknown authority")
}

// handshake returns the server's verdict.
func handshake(t *testing.T, server, client *tls.Config) error {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	near, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	defer near.Close()
	far, err := listener.Accept()
	require.NoError(t, err)
	defer far.Close()
	go func() { _ = tls.Client(near, client).Handshake() }()
	return tls.Server(far, server).Handshake()
}

func TestSetupOpensSecretsToTheContainersOnly(t *testing.T) {
	dir, outside := openFolder(t), t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	require.NoError(t, os.Mkdir(at("secrets"), 0o700))
	require.NoError(t, os.Mkdir(at("secrets/aws"), 0o744))
	require.NoError(t, os.WriteFile(at(".env"), []byte("POSTGRES_PASSWORD=old\n#SUNDOWN_DATABASE_PASSWORD=old"), 0o644))
	for _, file := range []string{at("secrets/token"), outside + "/symlink", outside + "/hard-link"} {
		require.NoError(t, os.WriteFile(file, nil, 0o600))
	}
	require.NoError(t, os.Symlink(outside+"/symlink", at("secrets/symlink")))
	require.NoError(t, os.Link(outside+"/hard-link", at("secrets/hard-link")))

	setUp(t, dir)

	for name, want := range map[string]fs.FileMode{
		".": 0o700, ".env": 0o600, "worker.env": 0o600, "tls": 0o700, "tls/client.toml": 0o600,
		"tls/server": 0o755, "tls/server/key.pem": 0o644, "tls/worker": 0o755, "tls/worker/key.pem": 0o644,
		"secrets": 0o755, "secrets/aws": 0o755, "secrets/token": 0o644, "secrets/symlink": 0o600, "secrets/hard-link": 0o600,
	} {
		info, err := os.Stat(at(name))
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().Perm(), name)
	}
	assert.Regexp(t, `(?m)^SUNDOWN_DATABASE_PASSWORD=[0-9a-f]{32}$`, read(t, at(".env")))
	assert.Equal(t, []string{at("tls/server/key.pem"), at("tls/worker/key.pem")}, files(t, at("tls/*/key.pem")), "the CA's key is gone")
	for _, name := range []string{"/.env", "/worker.env", "/tls/", "/secrets/"} {
		assert.Contains(t, strings.Fields(read(t, ".gitignore")), name)
	}
}

func TestSetupKeepsWhatItMadeBefore(t *testing.T) {
	dir := setUp(t, openFolder(t))
	require.NoError(t, os.WriteFile(dir+"/worker.env", []byte("TF_VAR_token=mine\n"), 0o600))
	made := func() []string {
		return []string{read(t, dir+"/.env"), read(t, dir+"/worker.env"), read(t, dir+"/tls/client.toml"), read(t, dir+"/tls/server/key.pem")}
	}
	before := made()
	setUp(t, dir)
	assert.Equal(t, before, made())
}
