package operator

import (
	"bytes"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Process is a program that a shell started.
type Process struct {
	T              testing.TB
	Cmd            *exec.Cmd
	Stdout, Stderr output
	patience       time.Duration
	exited         chan struct{}
}

// Kill is kill -9.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal syscall.Signal) {
	_ = p.Cmd.Process.Signal(signal) // it may have ended
}

// Running reports whether the process has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Await waits until the process has written text to stderr.
func (p *Process) Await(text string) {
	p.T.Helper()
	p.Until("the text "+text, func() bool { return strings.Contains(p.Stderr.String(), text) })
}

// Until waits for something that the process is to bring about, and fails at once if it ends first.
func (p *Process) Until(what string, happened func() bool) {
	p.T.Helper()
	eventually(p.T, p.patience, what, func() bool {
		alive := p.Running()
		ok := happened()
		require.True(p.T, ok || alive, "the process ended before %s", what)
		return ok
	})
}

// Wait waits for the process to end.
func (p *Process) Wait() Result {
	p.T.Helper()
	select {
	case <-p.exited:
	case <-time.After(p.patience):
		p.T.Fatalf("%v did not end", p.Cmd.Args)
	}
	return Result{p.T, p.Cmd.ProcessState.ExitCode(), p.Stdout.String(), p.Stderr.String()}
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

// Eventually polls on the test's own goroutine, where the lab's helpers may fail it.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	eventually(t, Patience, what, happened)
}

func eventually(t testing.TB, timeout time.Duration, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(timeout); !happened(); time.Sleep(50 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "waited in vain for %s", what)
	}
}
