package e2e_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/lab"
	"github.com/sundown/sundown/internal/lab/tools"
)

// team is a Temporal server of its own, as a team would run one, and a shell that points at it.
type team struct {
	*shell
	server  *process
	address string
	// specs is the workers' spec folder.
	specs string
}

// newTeam starts the server, and no worker yet. It creates the folder specs.
func newTeam(s *shell, specs string) *team {
	s.t.Helper()
	require.NoError(s.t, os.MkdirAll(specs, 0o700))
	port := freePort(s.t)
	m := &team{shell: s, address: "127.0.0.1:" + port, specs: specs}
	m.server = s.spawn(exec.Command(tools.Need(s.t, tools.Temporal), "server", "start-dev", "--headless",
		"--ip", "127.0.0.1", "--port", port, "--log-level", "error",
		"--dynamic-config-value", "frontend.enableServerVersionCheck=false"))
	s.env = append(s.env, "TEMPORAL_ADDRESS="+m.address)
	m.server.until("the server's start", func() bool { return m.server.stdout.String() != "" })
	return m
}

// team is newTeam with the world's own spec moved into the folder, as staging.yaml. Edit the spec first.
func (w *world) team() *team {
	w.t.Helper()
	m := newTeam(w.shell, filepath.Join(w.dir, "specs"))
	specFile := filepath.Join(m.specs, lab.ClusterName+".yaml")
	require.NoError(w.t, os.Rename(w.SpecFile, specFile))
	w.SpecFile = specFile
	return m
}

// worker starts sundown-worker on the spec folder, and waits until it is ready.
func (m *team) worker(args ...string) *process {
	m.t.Helper()
	return m.workerWith(nil, args...)
}

// workerWith is worker, with variables that only the worker has.
func (m *team) workerWith(env []string, args ...string) *process {
	m.t.Helper()
	cmd := exec.Command(program("sundown-worker"), slices.Concat([]string{"--specs", m.specs, "--listen", "127.0.0.1:0"}, args)...)
	cmd.Env = env
	p := m.spawn(cmd)
	p.await("the worker is ready")
	return p
}

// temporal runs the real temporal CLI to its end.
func (s *shell) temporal(args ...string) result {
	s.t.Helper()
	return s.spawn(exec.Command(tools.Need(s.t, tools.Temporal), args...)).wait()
}

// freePort returns a port that Linux will not hand to anyone else for a minute,
// because a connection to it is left in TIME_WAIT.
func freePort(t *testing.T) string {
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
