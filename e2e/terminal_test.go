package e2e_test

import (
	"io"
	"os"
	"os/exec"
	"syscall"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
)

// terminal is a process with a terminal. All that it shows counts as its stderr.
type terminal struct {
	*process
	keyboard *os.File
	closed   chan struct{}
}

func (s *shell) startOnTerminal(args ...string) *terminal {
	s.t.Helper()
	keyboard, tty, err := pty.Open()
	require.NoError(s.t, err)
	defer tty.Close()
	s.t.Cleanup(func() { keyboard.Close() })
	require.NoError(s.t, pty.Setsize(keyboard, &pty.Winsize{Rows: 40, Cols: 160}))

	cmd := exec.Command(program("sundown"), args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = tty, tty, tty, []string{"TERM=xterm"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	t := &terminal{s.spawn(cmd), keyboard, make(chan struct{})}
	go func() {
		_, _ = io.Copy(&t.stderr, keyboard) // it ends with EIO, when the process does
		close(t.closed)
	}()
	return t
}

func (t *terminal) typeLine(text string) {
	t.t.Helper()
	_, err := t.keyboard.WriteString(text + "\n")
	require.NoError(t.t, err)
}

// wait also waits for the last of the output.
func (t *terminal) wait() result {
	t.t.Helper()
	t.process.wait()
	<-t.closed
	return t.process.wait()
}
