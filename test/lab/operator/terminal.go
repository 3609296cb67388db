package operator

import (
	"io"
	"os"
	"os/exec"
	"syscall"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
)

// Terminal is a process with a terminal. All that it shows counts as its stderr.
type Terminal struct {
	*Process
	Keyboard *os.File
	closed   chan struct{}
}

// StartOnTerminal starts sundown on a terminal of its own.
func (s *Shell) StartOnTerminal(args ...string) *Terminal {
	s.T.Helper()
	return s.SpawnOnTerminal(exec.Command(Program("sundown"), args...))
}

// SpawnOnTerminal starts any program on a terminal of its own.
func (s *Shell) SpawnOnTerminal(cmd *exec.Cmd) *Terminal {
	s.T.Helper()
	keyboard, tty, err := pty.Open()
	require.NoError(s.T, err)
	defer tty.Close()
	s.T.Cleanup(func() { keyboard.Close() })
	require.NoError(s.T, pty.Setsize(keyboard, &pty.Winsize{Rows: 40, Cols: 160}))

	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = tty, tty, tty, []string{"TERM=xterm"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	t := &Terminal{s.Spawn(cmd), keyboard, make(chan struct{})}
	go func() {
		_, _ = io.Copy(&t.Stderr, keyboard) // it ends with EIO, when the process does
		close(t.closed)
	}()
	return t
}

// TypeLine types the text, and Enter.
func (t *Terminal) TypeLine(text string) {
	t.T.Helper()
	_, err := t.Keyboard.WriteString(text + "\n")
	require.NoError(t.T, err)
}

// Wait also waits for the last of the output.
func (t *Terminal) Wait() Result {
	t.T.Helper()
	t.Process.Wait()
	<-t.closed
	return t.Process.Wait()
}
