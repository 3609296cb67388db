package operator

import (
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tools"
)

// Team is a Temporal server of its own, as a team would run one, and a shell that points at it.
type Team struct {
	*Shell
	Server  *Process
	Address string
	// Specs is the workers' spec folder.
	Specs string

	serverFlags []string
}

// NewTeam starts the server, with any further flags, and no worker yet. It creates the folder specs.
func NewTeam(s *Shell, specs string, serverFlags ...string) *Team {
	s.T.Helper()
	require.NoError(s.T, os.MkdirAll(specs, 0o700))
	port := FreePort(s.T)
	m := &Team{Shell: s, Address: "127.0.0.1:" + port, Specs: specs, serverFlags: append([]string{"--port", port}, serverFlags...)}
	m.StartServer()
	s.Vars = append(s.Vars, "TEMPORAL_ADDRESS="+m.Address)
	return m
}

// StartServer starts the server again after its end. It remembers its runs only if it has a --db-filename.
func (m *Team) StartServer() {
	m.T.Helper()
	m.Server = m.Spawn(exec.Command(tools.Need(m.T, tools.Temporal), append([]string{"server", "start-dev", "--headless",
		"--ip", "127.0.0.1", "--log-level", "error", "--dynamic-config-value", "frontend.enableServerVersionCheck=false"}, m.serverFlags...)...))
	m.Server.Until("the server's start", func() bool { return m.Server.Stdout.String() != "" })
}

// Worker starts sundown-worker on the spec folder, and waits until it is ready.
func (m *Team) Worker(args ...string) *Process {
	m.T.Helper()
	return m.WorkerWith(nil, args...)
}

// WorkerWith is Worker, with variables that only the worker has.
func (m *Team) WorkerWith(env []string, args ...string) *Process {
	m.T.Helper()
	p := m.SpawnWorker(env, args...)
	p.Await("the worker is ready")
	return p
}

// SpawnWorker is WorkerWith, and does not wait.
func (m *Team) SpawnWorker(env []string, args ...string) *Process {
	m.T.Helper()
	cmd := exec.Command(Program("sundown-worker"), slices.Concat([]string{"--specs", m.Specs, "--listen", "127.0.0.1:0"}, args)...)
	cmd.Env = env
	return m.Spawn(cmd)
}

// Put writes a spec into the workers' folder in one step.
func (m *Team) Put(name string, s spec.Spec) {
	m.T.Helper()
	text, err := json.Marshal(s)
	require.NoError(m.T, err)
	m.Write("draft", string(text))
	require.NoError(m.T, os.Rename(filepath.Join(m.Home, "draft"), filepath.Join(m.Specs, name+".yaml")))
}

// Temporal runs the real temporal CLI to its end.
func (s *Shell) Temporal(args ...string) Result {
	s.T.Helper()
	return s.Spawn(exec.Command(tools.Need(s.T, tools.Temporal), args...)).Wait()
}

// FreePort returns a port that Linux will not hand to anyone else for a minute,
// because a connection to it is left in TIME_WAIT.
func FreePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	dialled, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	accepted, err := listener.Accept()
	require.NoError(t, err)
	require.NoError(t, accepted.Close())
	require.NoError(t, dialled.Close())
	require.NoError(t, listener.Close())
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}
