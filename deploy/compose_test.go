package deploy_test

import (
	"crypto/tls"
	"crypto/x509"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/sundown/sundown/internal/profile"
)

type composeFile struct {
	Services map[string]service
	Configs  map[string]struct{ Content string }
}

type service struct {
	Image, User string
	NetworkMode string `yaml:"network_mode"`
	Ports       []string
	Environment map[string]string
	EnvFile     []envFile `yaml:"env_file"`
	Volumes     []mount
	Configs     []mount
}

type envFile struct{ Path, Format string }

type mount struct{ Source, Target string }

// UnmarshalYAML reads both of Compose's ways to write a mount.
func (m *mount) UnmarshalYAML(node *yaml.Node) error {
	if parts := strings.Split(node.Value, ":"); len(parts) > 1 {
		*m = mount{parts[0], parts[1]}
		return nil
	}
	type long mount
	return node.Decode((*long)(m))
}

// file is the file below dir that the container finds at the path in one of its variables.
func (s service) file(t *testing.T, dir, variable string) string {
	t.Helper()
	folder, name := path.Split(s.Environment[variable])
	i := slices.IndexFunc(s.Volumes, func(m mount) bool { return m.Target+"/" == folder })
	require.NotEqual(t, -1, i, "%s names no mounted file", variable)
	return filepath.Join(dir, s.Volumes[i].Source, name)
}

func compose(t *testing.T) composeFile {
	t.Helper()
	var c composeFile
	require.NoError(t, yaml.Unmarshal([]byte(read(t, "compose.yaml")), &c))
	return c
}

// openFolder has setup.sh in a folder that everyone can read, as a fresh clone does.
func openFolder(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "a folder")
	require.NoError(t, os.Mkdir(dir, 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "setup.sh"), []byte(read(t, "setup.sh")), 0o644))
	return dir
}

func setUp(t *testing.T, dir string) string {
	t.Helper()
	output, err := exec.Command("sh", filepath.Join(dir, "setup.sh")).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return dir
}

func TestComposeHasNoWayInWithoutACredential(t *testing.T) {
	c := compose(t)
	require.ElementsMatch(t, []string{"postgres", "schema", "temporal", "namespace", "worker"}, slices.Collect(maps.Keys(c.Services)),
		"every local user can reach a new service at its container's address: show here that it lets none of them in")
	var published []string
	for name, s := range c.Services {
		published = append(published, s.Ports...)
		assert.Empty(t, s.NetworkMode, name)
		if strings.HasPrefix(s.Image, "temporalio/") {
			assert.Equal(t, "10002:10002", s.User, name)
		}
	}
	assert.Equal(t, []string{"127.0.0.1:7233:7233"}, published)

	postgres, temporal := c.Services["postgres"], c.Services["temporal"]
	assert.Regexp(t, `^\$\{POSTGRES_PASSWORD:\?`, postgres.Environment["POSTGRES_PASSWORD"], "the password has no default")
	assert.NotContains(t, postgres.Environment, "POSTGRES_HOST_AUTH_METHOD")

	assert.Equal(t, "true", temporal.Environment["TEMPORAL_TLS_REQUIRE_CLIENT_AUTH"])
	assert.NotContains(t, temporal.Environment, "PPROF_PORT")
	require.Len(t, temporal.Configs, 1)
	assert.Equal(t, temporal.Configs[0].Target, temporal.Environment["DYNAMIC_CONFIG_FILE_PATH"])
	assert.YAMLEq(t, "system.enableRingpopTLS: [{value: true}]", c.Configs[temporal.Configs[0].Source].Content)
}

// The server ignores a variable that it does not know, so a renamed one would open a port without a word.
func TestComposeSetsOnlyWhatItsTemporalReads(t *testing.T) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Version}} {{.Dir}}", "go.temporal.io/server").Output()
	require.NoError(t, err)
	version, dir, _ := strings.Cut(strings.TrimSpace(string(module)), " ")
	for name, s := range compose(t).Services {
		if image, tag, _ := strings.Cut(s.Image, ":"); strings.HasPrefix(image, "temporalio/") {
			assert.Equal(t, "${TEMPORAL_TAG:-"+strings.TrimPrefix(version, "v")+"}", tag, "%s runs the version in go.mod", name)
		}
	}
	source := read(t, dir+"/common/config/config_template_embedded.yaml") + read(t, dir+"/common/config/loader.go")
	for name := range compose(t).Services["temporal"].Environment {
		assert.True(t, name == "USER" || strings.Contains(source, `"`+name+`"`), name)
	}
}

func TestComposeGivesTheWorkerItsCredentialsAsWritten(t *testing.T) {
	assert.Equal(t, []envFile{{Path: "./worker.env", Format: "raw"}}, compose(t).Services["worker"].EnvFile)
}

func TestTheCertificatesAdmitTheWorkerAndTheClientOnly(t *testing.T) {
	dir, another := setUp(t, openFolder(t)), setUp(t, openFolder(t))
	services := compose(t).Services
	load := func(s service, cert, key, ca string) *tls.Config {
		pair, err := tls.LoadX509KeyPair(s.file(t, dir, cert), s.file(t, dir, key))
		require.NoError(t, err)
		pool := x509.NewCertPool()
		require.True(t, pool.AppendCertsFromPEM([]byte(read(t, s.file(t, dir, ca)))))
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
	require.NoError(t, os.WriteFile(at(".env"), []byte("#POSTGRES_PASSWORD=old"), 0o644))
	for _, file := range []string{at("secrets/token"), outside + "/symlink", outside + "/hard-link"} {
		require.NoError(t, os.WriteFile(file, nil, 0o600))
	}
	require.NoError(t, os.Symlink(outside+"/symlink", at("secrets/symlink")))
	require.NoError(t, os.Link(outside+"/hard-link", at("secrets/hard-link")))

	setUp(t, dir)

	for name, want := range map[string]fs.FileMode{
		".": 0o700, ".env": 0o600, "worker.env": 0o600, "tls": 0o700, "tls/client.toml": 0o600,
		"tls/server": 0o755, "tls/server/key.pem": 0o644, "tls/worker": 0o755, "tls/worker/key.pem": 0o644,
		"secrets": 0o755, "secrets/token": 0o644, "secrets/symlink": 0o600, "secrets/hard-link": 0o600,
	} {
		info, err := os.Stat(at(name))
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().Perm(), name)
	}
	assert.Regexp(t, `(?m)^POSTGRES_PASSWORD=[0-9a-f]{32}$`, read(t, at(".env")))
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
