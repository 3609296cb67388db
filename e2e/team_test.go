package e2e_test

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/lab"
	"github.com/sundown/sundown/internal/lab/tools"
	"github.com/sundown/sundown/spec"
)

// runID is the workflow id of the run of the lab's cluster.
const runID = "sundown/" + lab.ClusterName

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
	p := m.spawnWorker(env, args...)
	p.await("the worker is ready")
	return p
}

func (m *team) spawnWorker(env []string, args ...string) *process {
	m.t.Helper()
	cmd := exec.Command(program("sundown-worker"), slices.Concat([]string{"--specs", m.specs, "--listen", "127.0.0.1:0"}, args)...)
	cmd.Env = env
	return m.spawn(cmd)
}

// temporal runs the real temporal CLI to its end.
func (s *shell) temporal(args ...string) result {
	s.t.Helper()
	return s.spawn(exec.Command(tools.Need(s.t, tools.Temporal), args...)).wait()
}

// freePort returns a port that Linux will not hand to anyone else for a minute,
// because a connection to it is left in TIME_WAIT.
func freePort(t testing.TB) string {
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

// statusOf asks the run of the lab's cluster with the temporal CLI. The status is empty while it cannot say.
func (s *shell) statusOf() spec.Status {
	s.t.Helper()
	return queried(s.temporal("workflow", "query", "-w", runID, "--name", "status", "-o", "json")).Status
}

func (s *shell) awaitStatus(status spec.Status) {
	s.t.Helper()
	eventually(s.t, "the status "+string(status), func() bool {
		now := s.statusOf()
		require.True(s.t, now == status || now == "" || now.Open(), "the run is %s", now)
		return now == status
	})
}

// queried reads the temporal CLI's answer to a status query.
func queried(r result) spec.Report {
	var answer struct{ QueryResult [1]spec.Report }
	_ = json.Unmarshal([]byte(r.stdout), &answer) // no answer leaves the report empty
	return answer.QueryResult[0]
}

// returned reads the report in the temporal CLI's account of a finished workflow.
func returned(r result) spec.Report {
	r.t.Helper()
	var answer struct{ Result spec.Report }
	require.NoError(r.t, json.Unmarshal([]byte(r.exits(0).stdout), &answer))
	return answer.Result
}

// probe gets a path from the address on which a worker says that it listens.
func (p *process) probe(path string) (status int, body string) {
	p.t.Helper()
	response, err := http.Get(regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(p.stderr.String()) + path)
	require.NoError(p.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(p.t, err)
	return response.StatusCode, string(text)
}

// afterTheFirst chooses the removals of containers but the first, so that a purge is held up part-way.
func afterTheFirst() func(*http.Request) bool {
	var removals atomic.Int32
	return func(r *http.Request) bool { return removesContainer(r) && removals.Add(1) > 1 }
}
