package e2e_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
)

// patience bounds every wait. It is far more than anything needs, and measures nothing.
const patience = 3 * time.Minute

// shell is an operator's folder and environment, with nothing of the machine's own.
type shell struct {
	t   testing.TB
	dir string
	env []string

	mu sync.Mutex
	// started are all the processes so far, whose output must hold no secret.
	started []*process
}

// newShell works in dir, which is also its home. Later variables win.
func newShell(t testing.TB, dir string, env ...string) *shell {
	return &shell{t: t, dir: dir, env: append([]string{
		"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "TMPDIR=" + os.TempDir(), "SUNDOWN_HOME=" + filepath.Join(dir, "home"),
	}, env...)}
}

// run runs sundown to its end.
func (s *shell) run(args ...string) result {
	s.t.Helper()
	return s.start(args...).wait()
}

// start starts sundown.
func (s *shell) start(args ...string) *process {
	s.t.Helper()
	return s.spawn(exec.Command(program("sundown"), args...))
}

// spawn starts any program, and kills it when the test ends.
func (s *shell) spawn(cmd *exec.Cmd) *process {
	s.t.Helper()
	p := &process{t: s.t, cmd: cmd, exited: make(chan struct{})}
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.dir, append(s.env[:len(s.env):len(s.env)], cmd.Env...), time.Second
	if cmd.Stdout == nil {
		cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	}
	require.NoError(s.t, cmd.Start())
	go func() {
		_ = cmd.Wait() // the exit code is in cmd.ProcessState
		close(p.exited)
	}()
	s.t.Cleanup(func() {
		p.kill()
		if s.t.Failed() {
			s.t.Logf("$ %s\n%s%s", strings.Join(cmd.Args, " "), &p.stderr, &p.stdout)
		}
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.started = append(s.started, p)
	return p
}

type process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr output
	exited         chan struct{}
}

// kill is kill -9.
func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.exited
}

func (p *process) signal(signal syscall.Signal) {
	_ = p.cmd.Process.Signal(signal) // it may have ended
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// await waits until the process has written text to stderr.
func (p *process) await(text string) {
	p.t.Helper()
	p.until("the text "+text, func() bool { return strings.Contains(p.stderr.String(), text) })
}

// until waits for something that the process is to bring about, and fails at once if it ends first.
func (p *process) until(what string, happened func() bool) {
	p.t.Helper()
	eventually(p.t, what, func() bool {
		alive := p.running()
		ok := happened()
		require.True(p.t, ok || alive, "the process ended before %s", what)
		return ok
	})
}

func (p *process) wait() result {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatalf("%v did not end", p.cmd.Args)
	}
	return result{p.t, p.cmd.ProcessState.ExitCode(), p.stdout.String(), p.stderr.String()}
}

type result struct {
	t              testing.TB
	code           int
	stdout, stderr string
}

// exits ends the test unless the command ended with this code.
func (r result) exits(code int) result {
	r.t.Helper()
	require.Equal(r.t, code, r.code, "exit code")
	return r
}

// report reads what --json printed.
func (r result) report() spec.Report {
	r.t.Helper()
	var report spec.Report
	require.NoError(r.t, json.Unmarshal([]byte(r.stdout), &report))
	return report
}

// problems returns the report's problems as "node code", or "code" for the cluster's own.
func (r result) problems() []string {
	r.t.Helper()
	var problems []string
	for _, p := range r.report().Problems {
		problems = append(problems, strings.TrimSpace(p.Node+" "+string(p.Code)))
	}
	return problems
}

// output is a buffer that can be read while a process writes to it.
type output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}

// eventually polls on the test's own goroutine, where the lab's helpers may fail it.
func eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(50 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "waited in vain for %s", what)
	}
}

// write writes a file in the shell's folder.
func (s *shell) write(name, text string) {
	s.t.Helper()
	require.NoError(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}
